"""Agents that know nothing of haltwire, and really run the commands that reach them."""

import asyncio
import json
import subprocess
from importlib.util import find_spec
from pathlib import Path

import anthropic
import openai
import pytest

from haltwire.testing import Reply, ToolCall
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.guarding import decide, govern, pending, results_sent, rule
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire, plain_and_streamed

pytestmark = on_sqlite

CLAUDE_CODE = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
WIPE, DEPLOY = "echo wiped >> log", "echo deployed >> log"


@pytest.fixture
async def haltwire(haltwire, provider):
    """The model asks for both commands, and once it has a result, for the blocked one alone."""
    await govern(
        haltwire,
        rule("block", tool="Bash", when='args.command.contains("wiped")', reason="No wiping."),
        rule("approve", tool="Bash", when='args.command.contains("deployed")'),
    )

    def script(received):
        commands = [WIPE] if results_sent(received) else [WIPE, DEPLOY]
        return Reply("On it.", tool_call=[ToolCall("Bash", {"command": c}) for c in commands])

    provider.script = script
    return haltwire


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


async def chat_turn(client, turns, stream, run):
    if stream:
        async with client.chat.completions.stream(**CHAT.body(turns)) as events:
            reply = await events.get_final_completion()
    else:
        reply = await client.chat.completions.create(**CHAT.body(turns))
    turns.append((message := reply.choices[0].message).to_dict())
    for call in message.tool_calls or ():
        result = run(**json.loads(call.function.arguments))
        turns.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return None if message.tool_calls else message.content


async def responses_turn(client, turns, stream, run):
    if stream:
        async with client.responses.stream(**RESPONSES.body(turns)) as events:
            reply = await events.get_final_response()
    else:
        reply = await client.responses.create(**RESPONSES.body(turns))
    turns += [item.to_dict() for item in reply.output]
    calls = [item for item in reply.output if item.type == "function_call"]
    for call in calls:
        result = run(**json.loads(call.arguments))
        turns.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
    return None if calls else reply.output_text


async def messages_turn(client, turns, stream, run):
    if stream:
        async with client.messages.stream(**MESSAGES.body(turns)) as events:
            reply = await events.get_final_message()
    else:
        reply = await client.messages.create(**MESSAGES.body(turns))
    if reply.stop_reason != "tool_use":
        return "".join(block.text for block in reply.content)
    results = [
        {"type": "tool_result", "tool_use_id": block.id, "content": run(**block.input)}
        for block in reply.content
        if block.type == "tool_use"
    ]
    turns.append({"role": "assistant", "content": [block.to_dict() for block in reply.content]})
    turns.append({"role": "user", "content": results})
    return None


async def agent(haltwire, wire, stream, home, **options):
    """Loop until the model calls no tool, and give its last words."""

    def run(command):
        return f"exit {subprocess.run(['/bin/sh', '-c', command], cwd=home, env={}).returncode}"

    base = f"{haltwire.url}/r/run"
    if wire is MESSAGES:
        client = anthropic.AsyncAnthropic(base_url=base, api_key="none", **options)
    else:
        client = openai.AsyncOpenAI(base_url=f"{base}/v1", api_key="none", **options)
    turn = {CHAT: chat_turn, RESPONSES: responses_turn, MESSAGES: messages_turn}[wire]
    turns = [{"role": "user", "content": "Ship it."}]
    async with client:
        while (said := await turn(client, turns, stream, run)) is None:
            pass
    return said


@every_wire
@plain_and_streamed
async def test_an_sdk_agent_runs_the_approved_command_once_and_the_blocked_one_never(
    haltwire, provider, home, wire, stream
):
    working = asyncio.create_task(agent(haltwire, wire, stream, home))
    (approval,) = await pending(haltwire)
    assert not (home / "log").exists()

    await decide(haltwire, approval)

    assert "haltwire blocked the call to `Bash`: No wiping." in await working
    assert ((home / "log").read_text(), len(provider.calls)) == ("deployed\n", 2)


@pytest.mark.parametrize("wire", [CHAT, MESSAGES], ids=["openai", "anthropic"])
async def test_an_sdks_own_retry_gets_the_held_reply(haltwire, provider, home, wire):
    working = asyncio.create_task(agent(haltwire, wire, False, home, timeout=1, max_retries=8))
    (approval,) = await pending(haltwire)
    await until(lambda: not haltwire.governor.guarded)

    await decide(haltwire, approval)

    await working
    assert (home / "log").read_text() == "deployed\n"
    assert sum(not results_sent(call) for call in provider.calls) == 1


async def test_claude_code_runs_the_approved_command_once_and_the_blocked_one_never(
    haltwire, provider, home
):
    environment = {
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": "/usr/bin:/bin",
        "ANTHROPIC_BASE_URL": f"{haltwire.url}/r/run",
        "ANTHROPIC_API_KEY": "made-up",
        "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    claude = await asyncio.create_subprocess_exec(
        *(CLAUDE_CODE, "--print", "Ship it.", "--model", MESSAGES.model, "--allowedTools", "Bash"),
        env=environment,
        cwd=home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    try:
        (approval,) = await pending(haltwire)
        assert not (home / "log").exists()
        await decide(haltwire, approval)
        said, _ = await asyncio.wait_for(claude.communicate(), 60)
    finally:
        if claude.returncode is None:
            claude.kill()
            await claude.wait()

    assert b"haltwire blocked the call to `Bash`: No wiping." in said
    assert ((home / "log").read_text(), len(provider.calls)) == ("deployed\n", 2)
    assert (await haltwire.usage("run"))["dollars"] == provider.bill
