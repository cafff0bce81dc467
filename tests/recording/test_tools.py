"""MCP calls are replayed, not repeated."""

import pytest
from aiohttp import web

from tests.mcp.peers import Agent, said, text
from tests.support.client import until
from tests.support.control import open_run
from tests.support.databases import on_sqlite
from tests.support.guarding import govern, rule
from tests.support.recording import resume
from tests.support.wires import CHAT


@pytest.fixture
def recording(start, configure, upstream):
    """A client of `box` in a run that records. Each result says which live call it answers."""
    upstream.script["tools/call"] = lambda message: text(str(len(upstream.calls)))

    async def recording(**policy):
        haltwire = await start(HALTWIRE_POLICY_FILE=configure(policy))
        await govern(haltwire, name="own")
        return Agent(haltwire, run=await open_run(haltwire, record=True, policyRef="own"))

    return recording


async def play(agent, *tools):
    return [said(await agent.call(tool)) for tool in tools]


async def test_an_approved_call_is_answered_under_its_new_id_and_asks_nobody(recording, upstream):
    agent = await recording()
    call = agent.start("write", {"a": 1, "b": 2})
    await agent.decide()
    first = await call
    await resume(agent.haltwire, agent.run)

    second = await agent.call("write", {"b": 2, "a": 1}, id="other", _meta={"progressToken": 7})

    assert second == first | {"id": "other"} and len(upstream.calls) == 1
    again = agent.start("write", {"a": 1, "b": 2})
    await agent.decide()
    assert said(await again) == "2"


@on_sqlite
async def test_a_new_model_call_ends_the_replay_of_tools(recording):
    agent = await recording()
    await play(agent, "read", "read")
    await resume(agent.haltwire, agent.run)

    assert await play(agent, "read") == ["1"]
    await agent.haltwire.call(CHAT, agent.run)
    assert await play(agent, "read") == ["3"]


async def test_a_read_from_before_a_write_is_not_replayed_after_it(recording):
    agent = await recording(unattended=["write"])
    await play(agent, "read", "write", "read", "write")
    await resume(agent.haltwire, agent.run)

    assert await play(agent, "write", "read", "read", "write") == ["2", "3", "5", "4"]


@pytest.mark.parametrize("how", ["hangs", "breaks"])
async def test_a_side_effect_in_doubt_is_reported_before_it_is_repeated(recording, upstream, how):
    agent, working = await recording(unattended=["write"]), upstream.script["tools/call"]
    upstream.script["tools/call"] = upstream.hang if how == "hangs" else lambda _: web.Response()
    call = agent.start("write")
    await (until(lambda: upstream.calls) if how == "hangs" else call)
    upstream.script["tools/call"] = working
    await resume(agent.haltwire, agent.run)
    if how == "breaks":  # The doubt outlasts another path, and another attempt.
        await agent.haltwire.call(CHAT, agent.run)
        await resume(agent.haltwire, agent.run)

    reported = await agent.call("write")

    assert reported["result"]["isError"] and "whether it took effect" in said(reported)
    assert len(upstream.calls) == 1 and await play(agent, "write") == ["2"]
    assert await agent.record("refused") == [{"reason": "outcome_unknown"}]
    await agent.haltwire.cancel(agent.run)
    await call


@on_sqlite
async def test_a_tools_error_is_not_replayed(recording, upstream):
    agent, working = await recording(), upstream.script["tools/call"]
    upstream.script["tools/call"] = text("busy") | {"isError": True}
    await agent.call("read")
    upstream.script["tools/call"] = working
    await resume(agent.haltwire, agent.run)

    assert await play(agent, "read") == ["2"]


@on_sqlite
async def test_todays_rules_judge_a_replay_by_the_run_as_it_was(recording, upstream):
    once = rule("block", tool="write", when='"write" in run.tools')
    agent = await recording(unattended=["write"], rules=[once])
    upstream.script["tools/call"] = text("bob@example.com")
    await play(agent, "write")
    await resume(agent.haltwire, agent.run)

    await govern(agent.haltwire, rule("block", tool="write", reason="Not today."), name="own")
    assert "Not today." in said(await agent.call("write"))
    await govern(agent.haltwire, name="own", redact=["email"])
    masked = await agent.call("write")

    assert "isError" not in masked["result"] and "bob@" not in said(masked)
    assert len(upstream.calls) == 1
