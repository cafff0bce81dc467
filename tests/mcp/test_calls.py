"""Verdicts, approvals and cancels."""

import asyncio

import pytest
from aiohttp import web

from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.configuring import SetStop
from tests.mcp.peers import STATELESS, Agent, messages_in, said, text
from tests.support.client import until
from tests.support.databases import on_sqlite

LOOK = {"name": "look", "stage": "result", "then": "approve"}
BRIEF = {"HALTWIRE_MCP_APPROVAL_TIMEOUT": "1"}


async def test_a_call_goes_as_it_came_and_is_on_record_with_its_outcome(gateway, upstream):
    agent = await gateway()
    body = b'{"id": 1, "jsonrpc": "2.0", "method": "tools/call",\n"params": {"name": "read"}}'

    reply = await agent.send(data=body, headers={"Content-Type": "text/plain; charset=utf-7"})
    upstream.script["tools/call"] = text("no such file") | {"isError": True}
    await agent.call("read")

    assert said(reply.json) == "done"
    assert (upstream.bodies[0], upstream.headers[0]["Content-Type"]) == (body, "application/json")
    call = (await agent.record("tool_call"))[0]
    assert (call["server"], call["tool"], call["status"]) == ("box", "read", "approved")
    assert await agent.outcomes(2) == ["ok", "error"]


async def test_k18_what_runs_is_what_was_approved_and_it_runs_once(gateway, upstream):
    agent = await gateway(settings=BRIEF)
    one, two = {"message": "one"}, {"message": "two"}

    assert "Send the same request again" in said(await agent.call("record", one))
    await agent.decide()
    other = agent.start("record", two)
    assert (await agent.decide("deny"))["arguments"] == two
    assert "A person denied it" in said(await other)
    twins = await asyncio.gather(agent.call("record", one), agent.call("record", one))
    await agent.haltwire.stop()
    agent = await gateway(settings=BRIEF)
    late = agent.start("record", one, _meta={"progressToken": 1})

    assert [said(reply) for reply in twins].count("done") == 1
    assert "did not run this call" in said(await late)
    assert [call["arguments"] for call in upstream.calls] == [one]


@on_sqlite
async def test_an_approval_is_for_one_server(gateway, upstream):
    agent = await gateway(settings=BRIEF | {"HALTWIRE_MCP_UPSTREAM": upstream.url})
    waiting = [agent.start("write"), Agent(agent.haltwire, "/mcp").start("write")]

    await asyncio.gather(*waiting)

    assert len(await agent.approvals()) == 2


@on_sqlite
async def test_a_waiting_client_is_sent_progress_and_then_its_result(gateway):
    agent = await gateway()
    waiting = asyncio.create_task(
        agent.post("tools/call", name="write", _meta={"progressToken": "p"})
    )

    approval = await agent.decide()

    progress, result = messages_in(await waiting)
    assert progress["params"]["progressToken"] == "p"
    assert approval["id"] in progress["params"]["message"]
    assert said(result) == "done"


@on_sqlite
async def test_the_plain_route_refuses_as_riskkernel_does(gateway, upstream):
    settings = BRIEF | {
        "HALTWIRE_MCP_UPSTREAM": upstream.url + "/",
        "HALTWIRE_MCP_ALLOWLIST": "get_*, write",
        "HALTWIRE_MCP_READONLY": "get_file,drop",
    }
    started = await gateway({"toolAllowlist": ["get_file", "write", "drop"]}, settings)
    agent = Agent(started.haltwire, "/mcp")

    assert said(await agent.call("get_file")) == "done"
    errors = [await agent.call("drop"), await agent.call("get_key")]
    denied = agent.start("write")
    await agent.decide("deny")
    errors += await denied, await agent.call("write")

    assert [
        (error["code"], error["message"].rpartition(": ")[2], error["data"])
        for error in (reply["error"] for reply in errors)
    ] == [
        (code, tool, {"source": "riskkernel"})
        for code, tool in [
            (-32001, "drop"),
            (-32001, "get_key"),
            (-32003, "write"),
            (-32002, "write"),
        ]
    ]
    assert [
        (call["status"], call.get("side_effect")) for call in await agent.record("tool_call")
    ] == [
        ("approved", None),
        ("blocked", None),
        ("blocked", None),
        ("denied", "tool"),
        ("timeout", "tool"),
    ]
    assert len(upstream.calls) == 1


@on_sqlite
async def test_a_server_that_is_down_is_reported_without_its_address(gateway, closed_port):
    url = f"http://127.0.0.1:{closed_port}/made-up-secret"
    settings = {"HALTWIRE_MCP_UPSTREAM": url, "HALTWIRE_MCP_READONLY": "read"}
    agent = await gateway(settings=settings, url=url)

    named, plain = await agent.call("read"), await Agent(agent.haltwire, "/mcp").call("read")

    assert "cannot be reached" in said(named)
    assert (plain["id"], plain["error"]["code"]) == (None, -32603)
    assert "made-up-secret" not in f"{named}{plain}"
    assert await agent.outcomes(2) == ["unsent", "unsent"]


@on_sqlite
async def test_hints_count_only_if_trusted_and_are_learnt_unasked(gateway, upstream):
    def page(message):
        if "cursor" not in message["params"]:
            return {"tools": [{"name": "write"}], "nextCursor": "2"}
        return {"tools": [{"name": "peek", "annotations": {"readOnlyHint": True}}]}

    upstream.script["tools/list"] = page
    wary, trusting = await gateway(), await gateway(trustHints=True)

    assert [said(await trusting.call("peek")) for _ in range(2)] == ["done", "done"]
    assert [message["method"] for message in upstream.seen].count("tools/list") == 2
    for agent, tool in (trusting, "write"), (wary, "peek"):
        waiting = agent.start(tool)
        await agent.decide("deny")
        assert (await waiting)["result"]["isError"]


async def test_a_repeated_call_with_one_result_halts_the_run(gateway, upstream):
    agent = await gateway({"repeatLimit": 3, "unattended": ["poll"]})

    replies = [said(await agent.call("poll")) for _ in range(4)]

    assert replies[:2] == ["done", "done"]
    assert all("a policy halted it" in reply for reply in replies[2:])
    assert len(upstream.calls) == 3


@pytest.mark.parametrize("how", ["cancelled", "stopped", "deadline"])
async def test_stopping_a_run_ends_its_calls_on_another_daemon(gateway, upstream, clock, how):
    upstream.script["tools/call"] = upstream.hang
    agent, other = await gateway(), (await gateway()).haltwire
    running, waiting = agent.start("read", id="slow"), agent.start("write")
    await until(agent.approvals)
    await until(lambda: upstream.calls)

    if how == "cancelled":
        await other.cancel("job")
    elif how == "stopped":
        await other.governor.store.submit(SetStop(OPERATOR, True))
    else:
        clock.advance(3600)

    for reply in await running, await waiting, await agent.call("read"):
        assert "stopped" in said(reply)
    await until(lambda: upstream.seen[-1]["method"] == "notifications/cancelled")
    assert upstream.seen[-1]["params"]["requestId"] == "slow"
    assert (len(upstream.calls), await agent.outcomes()) == (1, [how])


@pytest.mark.parametrize("how", ["notification", "on another daemon", "hanging up"])
async def test_a_cancelled_call_never_runs_and_a_late_yes_serves_its_retry(gateway, upstream, how):
    agent = await gateway()
    meta = STATELESS if how == "hanging up" else {}
    waiting = asyncio.create_task(agent.post("tools/call", id=9, name="write", _meta=meta))
    await until(agent.haltwire.governor.approvals.has_waiters.is_set)
    await agent.haltwire.governor.store.caught_up()

    if how == "hanging up":
        waiting.cancel()
        await until(lambda: _has_status(agent, "timeout"))
    else:
        canceller = agent if how == "notification" else await gateway()
        assert (await canceller.post("notifications/cancelled", requestId=9)).status == 202
    await agent.decide()
    await asyncio.wait([waiting])

    assert upstream.calls == []
    assert said(await agent.call("write")) == "done"


@on_sqlite
async def test_a_result_that_outlasts_the_wait_goes_once_to_the_identical_call(gateway, upstream):
    agent = await gateway({"rules": [LOOK]}, BRIEF)
    for _ in range(2):
        assert "does not run the tool again" in said(await agent.call("read"))
    await agent.decide()

    assert said(await (await gateway({"rules": [LOOK]}, BRIEF)).call("read")) == "done"
    assert len(upstream.calls) == 1

    assert said(await agent.call("read")) != "done"
    assert len(upstream.calls) == 2


async def test_a_result_kept_at_shutdown_and_then_denied_never_arrives(gateway, upstream):
    agent = await gateway({"rules": [LOOK]})
    waiting = agent.start("read")
    await until(agent.approvals)
    await agent.haltwire.stop()
    assert "shutting down" in said(await waiting)
    agent = await gateway({"rules": [LOOK]}, BRIEF)
    await agent.decide("deny")

    assert "A person denied it" in said(await agent.call("read"))
    assert len(upstream.calls) == 1

    await agent.call("read")
    assert len(upstream.calls) == 2


@on_sqlite
async def test_a_result_is_kept_for_a_client_that_cancels_and_for_no_other_call(gateway, upstream):
    agent = await gateway({"rules": [{**LOOK, "when": "!has(args.other)"}]})
    waiting = asyncio.create_task(agent.post("tools/call", id=9, name="read"))
    await until(agent.haltwire.governor.approvals.has_waiters.is_set)
    await agent.post("notifications/cancelled", requestId=9)
    await waiting

    assert said(await agent.call("read", {"other": 1})) == "done"
    again = agent.start("read")
    await until(agent.haltwire.governor.approvals.has_waiters.is_set)
    await agent.decide()

    assert said(await again) == "done"
    assert len(upstream.calls) == 2


@on_sqlite
async def test_after_a_handshake_a_hang_up_is_no_cancel(gateway, upstream):
    release = asyncio.Event()

    async def slowly(message):
        await release.wait()
        return text("done")

    upstream.script["tools/call"] = slowly
    agent = await gateway()
    running, waiting = agent.start("read"), agent.start("write")
    await until(agent.approvals)
    await until(lambda: upstream.calls)

    running.cancel(), waiting.cancel()
    await until(lambda: _has_status(agent, "timeout"))
    release.set()

    assert await agent.outcomes() == ["ok"]
    assert len(await agent.approvals()) == 1


async def test_shutdown_sends_waiters_away_and_cuts_what_does_not_finish(gateway, upstream):
    upstream.script["tools/call"] = upstream.hang
    agent = await gateway(settings={"HALTWIRE_DRAIN_SECONDS": "0"})
    running, waiting = agent.start("read"), agent.start("write")
    await until(agent.approvals)
    await until(lambda: upstream.calls)

    await agent.haltwire.stop()

    assert all("shutting down" in said(reply) for reply in (await running, await waiting))
    agent = await gateway()
    assert (len(await agent.approvals()), await agent.outcomes()) == (1, ["shutdown"])


async def test_a_continuation_needs_no_second_approval_and_cannot_be_forged(gateway, upstream):
    def ask_first(message):
        if "inputResponses" in message["params"]:
            return text("done")
        return {"resultType": "input_required", "requestState": "theirs.1"}

    upstream.script["tools/call"] = ask_first
    agent, other = await gateway(), await gateway()
    answers = {"inputResponses": {"sure": {"action": "accept"}}}
    first = agent.start("write", {"n": 1})
    await agent.decide()
    state = (await first)["result"]["requestState"]

    forged = [
        await agent.call("write", {"n": 1}, **answers),
        await agent.call("write", {"n": 1}, requestState="theirs.1", **answers),
        await agent.call("write", {"n": 2}, requestState=state, **answers),
        await agent.call("erase", {"n": 1}, requestState=state, **answers),
    ]
    twins = await asyncio.gather(
        *(each.call("write", {"n": 1}, requestState=state, **answers) for each in (agent, other))
    )

    assert all("was not issued for this very call" in said(reply) for reply in forged)
    assert [said(reply) for reply in twins].count("done") == 1
    assert [call.get("requestState") for call in upstream.calls] == [None, "theirs.1"]
    assert len(await agent.record("tool_call")) == 1
    assert await agent.outcomes(2) == ["input_required", "ok"]


async def test_k17_a_lost_session_is_404_whoever_lost_it(gateway, upstream):
    agent = await gateway()
    await agent.open()
    upstream.script["tools/call"] = lambda _: web.Response(status=404)

    forgotten = await agent.post("tools/call", name="read")
    agent.headers["Mcp-Session-Id"] = "s1"
    never_issued = await agent.post("tools/list")

    assert (forgotten.status, never_issued.status) == (404, 404)
    assert [message["method"] for message in upstream.seen] == ["initialize", "tools/call"]
    assert await agent.outcomes() == ["failed"]


async def _has_status(agent, status):
    return status in [call["status"] for call in await agent.record("tool_call")]
