"""What is AutoGen's own: teams, workbenches, agents as tools, and a bare client."""

import asyncio
from contextlib import aclosing

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_agentchat.tools import AgentTool
from autogen_core import CancellationToken
from autogen_core.models import UserMessage
from autogen_core.tools import FunctionTool, StaticWorkbench
from autogen_ext.models.openai import OpenAIChatCompletionClient
from autogen_ext.models.replay import ReplayChatCompletionClient

from haltwire import Halted, Unreachable
from haltwire.adapters.autogen import GovernedAgent, GovernedClient
from haltwire.testing import Reply, ToolCall
from tests.adapters.drivers.autogen import model
from tests.support.client import until
from tests.support.databases import on_sqlite
from tests.support.guarding import govern, pending, rule, shell, tool_calls

pytestmark = on_sqlite

HELLO = [UserMessage(content="Hello.", source="user")]


def team_of(provider):
    return RoundRobinGroupChat([GovernedAgent(name, model(provider.url)) for name in "ab"])


def echo(command: str) -> str:
    return command


async def test_a_halt_in_a_team_leaves_the_run_as_halted(client, provider):
    with pytest.raises(Halted) as halt:
        async with client.run(loops=3):
            await team_of(provider).run(task="Talk.")

    assert (halt.value.reason, len(provider.calls)) == ("loop_budget_exceeded", 3)


async def test_an_outage_in_a_team_leaves_the_run_as_unreachable(client, haltwire, provider):
    with pytest.raises(Unreachable):
        async with client.run():
            await haltwire.stop()
            await team_of(provider).run(task="Talk.")

    assert provider.calls == []


async def test_a_halt_at_the_last_tool_is_not_given_as_the_answer(client, haltwire, provider):
    await govern(haltwire, rule("halt", tool="shell"))
    provider.script = Reply("", tool_call=shell("ls"))
    bench = StaticWorkbench([FunctionTool(echo, "Echo.", name="shell")])

    async with client.run():
        with pytest.raises(Halted):
            await GovernedAgent("a", model(provider.url), workbench=bench).run(task="Go.")


async def test_an_agent_that_is_a_tool_is_checked_and_charged(client, haltwire, provider):
    bench = StaticWorkbench([FunctionTool(echo, "Echo.", name="shell")])
    inner = GovernedAgent("inner", model(provider.url), workbench=bench)
    outer = GovernedAgent("outer", model(provider.url), tools=[AgentTool(inner)])
    asks = [ToolCall("inner", {"task": "List."}), shell("ls")]
    provider.script = [Reply("", tool_call=call) for call in asks]

    async with client.run(id="job"):
        result = await outer.run(task="Go.")

    assert "ls" in result.messages[-1].content
    assert await tool_calls(haltwire, "job", "tool") == [("inner",), ("shell",)]
    assert (await haltwire.usage("job"))["dollars"] == provider.bill


async def test_autogens_own_cancel_ends_a_wait_for_a_person(client, haltwire, provider):
    provider.script = Reply("", tool_call=ToolCall("echo", {"command": "ls"}))
    agent = GovernedAgent("a", model(provider.url), tools=[echo], side_effects={"echo": "write"})
    token = CancellationToken()

    async with client.run():
        working = asyncio.create_task(agent.run(task="Go.", cancellation_token=token))
        await pending(haltwire)
        token.cancel()
        with pytest.raises(asyncio.CancelledError):
            await working


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
async def test_a_clients_own_limit_is_lowered_and_never_raised(client, provider, name):
    for limit, dollars in ((300, 1), (9000, 0.01)):
        async with client.run(dollars=dollars):
            await GovernedClient(model(provider.url, **{name: limit})).create(HELLO)

    kept, lowered = (call.json[name] for call in provider.calls)
    assert kept == 300 < lowered < 1000


async def test_a_stream_that_its_reader_leaves_is_hung_up(client, provider):
    provider.script = Reply(output_tokens=10_000, gap_s=0.02)

    async with client.run():
        async with aclosing(GovernedClient(model(provider.url)).create_stream(HELLO)) as pieces:
            await anext(pieces)

        await until(lambda: not provider.calls[0].is_open)


def test_a_client_that_cannot_be_limited_is_refused(ledger):
    with pytest.raises(TypeError, match="ReplayChatCompletionClient cannot be limited"):
        GovernedClient(ReplayChatCompletionClient(["Hello."]))


def test_a_client_whose_settings_cannot_be_read_is_refused(ledger, provider):
    class Reworked(OpenAIChatCompletionClient):
        def __init__(self):
            pass

    with pytest.raises(TypeError, match="`Reworked`, which has no `_raw_config`"):
        GovernedClient(Reworked())


async def test_cached_input_is_charged_as_the_provider_bills_it(client, haltwire, provider):
    provider.script = Reply(input_tokens=900, cache_read_tokens=500)

    async with client.run(id="job"):
        await GovernedClient(model(provider.url)).create(HELLO)

    assert (await haltwire.usage("job"))["dollars"] == provider.bill


async def test_an_ungoverned_member_of_a_team_is_charged_and_ends_the_run(
    client, haltwire, provider
):
    members = [GovernedAgent("a", model(provider.url)), AssistantAgent("b", model(provider.url))]

    with pytest.raises(Halted, match="nothing governs") as halt:
        async with client.run(id="job"):
            await RoundRobinGroupChat(members, max_turns=4).run(task="Talk.")

    assert (halt.value.reason, len(provider.calls)) == ("ungoverned", 2)
    assert (await haltwire.usage("job"))["dollars"] == provider.bill


async def test_an_ungoverned_stream_in_a_tool_ends_the_agent_at_its_first_piece(client, provider):
    provider.script = [Reply("", tool_call=ToolCall("ask", {})), Reply(output_tokens=50)]
    pieces = []

    async def ask() -> None:
        async for piece in model(provider.url).create_stream(HELLO):
            pieces.append(piece)

    with pytest.raises(Halted, match="nothing governs"):
        async with client.run():
            await GovernedAgent("a", model(provider.url), tools=[ask]).run(task="Go.")

    assert (pieces, len(provider.calls)) == ([], 2)


async def test_a_client_that_uses_the_proxy_needs_no_governing(client, haltwire, provider):
    GovernedClient(model(provider.url))

    async with client.run(id="job") as run:
        options = run.anthropic_options()
        proxied = model(options["base_url"], options["api_key"])
        await proxied.create(HELLO)
        async with client.run(id="part"):
            pieces = [piece async for piece in proxied.create_stream(HELLO)]

    assert pieces[-1].content == "ok"
    assert len(await haltwire.ledger("job")) == len(provider.calls) == 2
