"""What only the Claude Agent SDK has: a client that stays connected, and tools of its own."""

import pytest
from claude_agent_sdk import AgentDefinition

from haltwire import Halted
from haltwire.adapters.claude_agent_sdk import ClaudeSDKClient, query
from haltwire.testing import Reply, ToolCall
from tests.adapters.drivers.claude_agent_sdk import options_in
from tests.support.databases import on_sqlite
from tests.support.guarding import govern, results_sent, rule, tool_calls

pytestmark = on_sqlite


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def bash(command):
    return Reply("On it.", tool_call=ToolCall("Bash", {"command": command}))


async def test_a_clients_commands_get_no_other_key_and_a_cancel_ends_its_next_turn(
    client, haltwire, provider, home, monkeypatch
):
    provider.script = [bash("env > seen"), Reply("Done.")]
    options = options_in(home, tools=["Bash"], allowed_tools=["Bash"])
    options.env |= {"HALTWIRE_OPERATOR_TOKEN": "my-secret", "ANTHROPIC_AUTH_TOKEN": "my-secret"}
    options.env["AWS_ACCESS_KEY_ID"] = "meant-for-it"
    for name in ("GROQ_API_KEY", "A_COPY_OF_IT"):
        monkeypatch.setenv(name, "my-secret-for-groq")

    async with client.run(id="job"), ClaudeSDKClient(options) as claude:
        await claude.query("Look around.")
        assert [message async for message in claude.receive_response()][-1].result == "Done."
        await haltwire.cancel("job")
        await claude.query("Go on.")
        with pytest.raises(Halted) as halt:
            [message async for message in claude.receive_response()]

    assert (halt.value.reason, len(provider.calls)) == ("cancelled", 2)
    assert "HALTWIRE_ENCLOSING_RUN=job" in (home / "seen").read_text()
    assert "AWS_ACCESS_KEY_ID=meant-for-it" in (home / "seen").read_text()
    assert "my-secret" not in (home / "seen").read_text()


async def test_a_sub_agents_calls_are_charged_and_its_tools_checked(
    client, haltwire, provider, home
):
    await govern(haltwire, rule("block", tool="Bash", when='args.command.contains("wiped")'))
    task = {"subagent_type": "helper", "description": "Help", "prompt": "Help."}

    def script(sent):
        turn = len(results_sent(sent))
        if b"You are the helper" in sent.body:
            return bash(["touch made", "touch wiped"][min(turn, 1)])
        delegate = ToolCall("Agent", task | {"run_in_background": False})
        return Reply("Done.", tool_call=None if turn else delegate)

    provider.script = script
    helper = AgentDefinition("Helps.", "You are the helper.", tools=["Bash"], model="inherit")
    options = options_in(home, agents={"helper": helper}, allowed_tools=["Agent", "Bash"])

    async with client.run(id="job"):
        async for _ in query(prompt="Delegate.", options=options):
            pass

    assert (home / "made").exists() and not (home / "wiped").exists()
    assert ("Bash", "api") in await tool_calls(haltwire, "job", "tool", "door")
    assert (await haltwire.usage("job"))["dollars"] == provider.bill
