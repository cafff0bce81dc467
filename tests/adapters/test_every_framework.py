"""What every adapter promises, on the real framework, against the scripted provider."""

import asyncio
from importlib import import_module

import pytest

from haltwire import Halted, NoRun, Unreachable, tool
from haltwire.testing import RawReply, Reply, ToolCall
from tests.adapters.drivers import FRAMEWORKS, Task
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.guarding import decide, govern, pending, rule, tool_calls

pytestmark = on_sqlite

streamed_or_not = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
NO_RM = rule("block", tool="*shell", when='args.command.contains("rm")', reason="Keep the files.")
ASK = rule("approve", tool="*shell")


class Agent:
    """A framework's agent with one tool, whose model's client calls the provider directly."""

    def __init__(self, driver, provider):
        def shell(command: str) -> str:
            """Run a command."""
            self.ran.append(command)
            return self.output

        self._drive = driver.drive
        self._provider = provider
        self.tool = getattr(driver, "TOOL", "shell")
        self.shell = shell
        self.side_effects = {}
        self.retries = 0
        self.ran = []
        self.output = "It worked."

    def __call__(self, prompt="Tidy up.", *, stream=False, proxy=None):
        address, key = self._provider.url, "made-up-key"
        if proxy:
            options = proxy.anthropic_options()
            address, key = options["base_url"], options["api_key"]
        task = Task(address, key, prompt, self.shell, stream, self.side_effects, self.retries)
        return self._drive(task)

    def call(self, command):
        return ToolCall(self.tool, {"command": command})

    def calls_then_done(self, *commands):
        return [Reply("On it.", tool_call=list(map(self.call, commands))), Reply("Done.")]


@pytest.fixture(params=FRAMEWORKS)
def agent(request, provider):
    return Agent(import_module(f"tests.adapters.drivers.{request.param}"), provider)


def in_run(client, agent, stream=False, **terms):
    """The agent at work in a task of its own, in the run "job"."""

    async def work():
        async with client.run(id="job", **terms):
            return await agent(stream=stream)

    return asyncio.create_task(work())


@streamed_or_not
async def test_each_model_call_is_counted_and_charged_as_the_provider_bills_it(
    client, haltwire, agent, provider, stream
):
    provider.script = agent.calls_then_done("ls")

    assert await in_run(client, agent, stream) == "Done."

    usage = await haltwire.usage("job")
    assert (usage["loops"], usage["dollars"], usage["heldDollars"]) == (2, provider.bill, 0)
    assert not any(row["estimated"] for row in await haltwire.ledger("job"))
    assert agent.ran == ["ls"]
    assert await tool_calls(haltwire, "job", "tool") == [(agent.tool,)]


async def test_a_call_that_the_proxy_sees_too_is_charged_counted_and_approved_once(
    client, haltwire, agent, provider
):
    await govern(haltwire, ASK)
    provider.script = agent.calls_then_done("ls")

    async with client.run(id="job", loops=2) as run:
        working = asyncio.create_task(agent(proxy=run))
        await decide(haltwire, *await pending(haltwire))
        assert await working == "Done."

    usage = await haltwire.usage("job")
    assert (usage["loops"], usage["dollars"], agent.ran) == (2, provider.bill, ["ls"])


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"dollars": 0.05}, "dollar_budget_exceeded"),
        ({"tokens": 9000}, "token_budget_exceeded"),
        ({"loops": 2}, "loop_budget_exceeded"),
    ],
    ids=["dollars", "tokens", "loops"],
)
async def test_an_agent_that_loops_is_halted_within_its_budget(
    client, haltwire, agent, provider, limit, reason
):
    provider.script = lambda _: Reply(
        output_tokens=1500, tool_call=agent.call(f"echo {len(provider.calls)}")
    )

    with pytest.raises(Halted) as halt:
        await in_run(client, agent, **limit)

    ((name, most),) = limit.items()
    usage = await haltwire.usage("job")
    assert halt.value.reason == reason
    assert 0 < usage[name] <= most
    assert usage["dollars"] == provider.bill


async def test_an_agent_is_halted_when_its_time_is_up(client, agent, provider, clock):
    def slow(_):
        clock.advance(700)
        return Reply("", tool_call=agent.call("ls"))

    provider.script = slow

    with pytest.raises(Halted) as halt:
        await in_run(client, agent, seconds=600)

    assert (halt.value.reason, len(provider.calls), agent.ran) == ("time_budget_exceeded", 1, [])


@streamed_or_not
async def test_of_parallel_tools_a_blocked_one_never_runs_and_the_model_is_told(
    client, haltwire, agent, provider, stream
):
    await govern(haltwire, NO_RM)
    provider.script = agent.calls_then_done("ls", "rm -rf /", "pwd")

    assert await in_run(client, agent, stream) == "Done."

    assert sorted(agent.ran) == ["ls", "pwd"]
    assert b"Keep the files." in provider.calls[-1].body


async def test_tools_wait_for_a_person_and_only_the_approved_one_runs(
    client, haltwire, agent, provider
):
    await govern(haltwire, ASK)
    provider.script = agent.calls_then_done("make", "deploy")

    working = in_run(client, agent)
    for _ in range(2):  # The daemon shares this event loop, so a wait that blocked it would hang.
        asked = await until(lambda: _any_pending(haltwire))
        assert asked["arguments"]["command"] not in agent.ran
        word = "approve" if asked["arguments"] == {"command": "make"} else "deny"
        await decide(haltwire, asked, word, reason="Not on a Friday.")

    assert await working == "Done."
    assert agent.ran == ["make"]
    assert b"Not on a Friday." in provider.calls[-1].body


async def _any_pending(haltwire):
    return next(iter((await haltwire.operator.get("/v1/approvals", status="pending")).json), None)


async def test_a_halt_at_a_tool_ends_the_agent(client, haltwire, agent, provider):
    await govern(haltwire, rule("halt", tool="*shell"))
    provider.script = agent.calls_then_done("ls")

    with pytest.raises(Halted) as halt:
        await in_run(client, agent)

    assert (halt.value.reason, len(provider.calls), agent.ran) == ("policy_halt", 1, [])


@streamed_or_not
async def test_the_model_reads_neither_a_prompt_nor_a_result_unmasked(
    client, haltwire, agent, provider, stream
):
    await govern(haltwire, redact=["email"])
    provider.script, agent.output = agent.calls_then_done("ls"), "Owner: grace@example.com"

    async with client.run():
        await agent("Write to ada@example.com.", stream=stream)

    sent = b"".join(call.body for call in provider.calls)
    assert b"Write to " in sent and b"Owner: " in sent
    assert b"@example.com" not in sent


async def test_a_cancel_ends_a_stream_and_costs_less_than_its_hold(
    client, haltwire, agent, provider
):
    provider.script = Reply(output_tokens=10_000, gap_s=0.02)

    working = in_run(client, agent, stream=True)
    await until(lambda: provider.calls and provider.calls[0].dollars)
    before = provider.bill
    await until(lambda: provider.bill > before)
    await haltwire.cancel("job")

    with pytest.raises(Halted) as halt:
        await working
    await until(lambda: not provider.calls[0].is_open)
    (row,) = await until(lambda: haltwire.ledger("job"))
    assert halt.value.reason == "cancelled"
    assert provider.bill <= row["dollars"] < row["heldDollars"]


async def test_nothing_goes_ahead_while_the_daemon_is_down(client, haltwire, agent, provider):
    provider.script = agent.calls_then_done("ls")

    with pytest.raises(Unreachable):
        async with client.run():
            await haltwire.stop()
            await agent()

    assert (provider.calls, agent.ran) == ([], [])


async def test_nothing_goes_ahead_outside_a_run(haltwire, agent, provider):
    with pytest.raises(NoRun):
        await agent()

    assert provider.calls == []


async def test_a_declared_side_effect_asks_a_person(client, haltwire, agent, provider):
    provider.script, agent.side_effects = agent.calls_then_done("ls"), {agent.tool: "write"}

    working = in_run(client, agent)
    (asked,) = await pending(haltwire)
    assert (asked["sideEffect"], agent.ran) == ("write", [])
    await decide(haltwire, asked)

    assert (await working, agent.ran) == ("Done.", ["ls"])


async def test_a_haltwire_tool_is_checked_once(client, haltwire, agent, provider):
    provider.script, agent.shell = agent.calls_then_done("ls"), tool(agent.shell)

    working = in_run(client, agent)
    await decide(haltwire, *await pending(haltwire))

    assert (await working, agent.ran) == ("Done.", ["ls"])
    assert (await tool_calls(haltwire, "job", "tool")).count(("shell",)) == 1


async def test_a_result_that_a_rule_withholds_never_reaches_the_model(
    client, haltwire, agent, provider
):
    secret = 'args.command == "cat" && result.contains("payroll")'
    await govern(haltwire, rule("block", tool="*shell", when=secret, reason="That is private."))
    provider.script, agent.output = agent.calls_then_done("cat"), "The payroll."

    assert await in_run(client, agent) == "Done."

    assert b"payroll" not in provider.calls[-1].body
    assert b"That is private." in provider.calls[-1].body


async def test_a_providers_refusal_costs_nothing(client, haltwire, agent, provider):
    provider.script = RawReply(b'{"error": {"message": "No such thing."}}', 400)

    with pytest.raises(Exception, match="No such thing"):
        await in_run(client, agent)

    usage = await haltwire.usage("job")
    assert (usage["dollars"], usage["heldDollars"]) == (0, 0)


@pytest.mark.parametrize("agent", [f for f in FRAMEWORKS if f != "claude_agent_sdk"], indirect=True)
async def test_of_a_clients_own_retries_each_that_may_be_billed_is_paid_for(
    client, haltwire, agent, provider
):
    busy = RawReply(b"{}", 429, {"Retry-After-Ms": "1"})
    provider.script, agent.retries = [Reply(hangs_up=True), busy, Reply("Done.")], 2

    assert await in_run(client, agent) == "Done."

    lost, answered = await haltwire.ledger("job")
    assert lost["dollars"] == lost["heldDollars"] >= provider.calls[0].dollars > 0
    assert answered["dollars"] == provider.calls[2].dollars
