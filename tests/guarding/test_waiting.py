"""A reply that waits for a person, with its client still there."""

import asyncio

import pytest

from haltwire.server import gated
from haltwire.testing import Reply, ToolCall
from tests.support.client import Answer, until
from tests.support.databases import on_sqlite
from tests.support.guarding import (
    ASK_TO_DEPLOY,
    DEPLOY,
    DEPLOYED,
    SHIPPING,
    decide,
    govern,
    pending,
    rule,
    shell,
    tool_calls,
    waiting,
)
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire, plain_and_streamed

pytestmark = on_sqlite

KEEPALIVES = {CHAT: b'"delta":{}', RESPONSES: b"event: keepalive", MESSAGES: b"event: ping"}


@pytest.fixture
async def haltwire(haltwire, provider):
    await govern(haltwire, **ASK_TO_DEPLOY)
    provider.script = SHIPPING
    return haltwire


async def two_keepalives(response, wire):
    """All of a stream up to there."""
    heard = b""
    while heard.count(KEEPALIVES[wire]) < 2:
        chunk = await response.content.readany()
        assert chunk, heard
        heard += chunk
    return heard


@every_wire
@plain_and_streamed
async def test_a_call_waits_with_its_money_settled_and_arrives_once_approved(
    haltwire, provider, seen, wire, stream
):
    call, approval = await waiting(haltwire, haltwire.call(wire, "run", stream=stream))
    usage = await haltwire.usage("run")
    assert (usage["heldDollars"], usage["dollars"], call.done()) == (0, provider.bill, False)
    assert (approval["tool"], approval["arguments"]) == DEPLOYED[0]

    await decide(haltwire, approval)

    reply = seen(wire, await call)
    assert (reply.text, reply.calls) == ("Shipping.", DEPLOYED)
    assert await tool_calls(haltwire, "run", "status") == [("approved",)]


@every_wire
@plain_and_streamed
async def test_several_calls_are_asked_at_once_and_decided_each_by_itself(
    haltwire, provider, seen, wire, stream
):
    staging = ToolCall("deploy", {"to": "staging"})
    provider.script = Reply(tool_call=[DEPLOY, shell("pwd"), staging])
    call = asyncio.create_task(haltwire.call(wire, "run", stream=stream))
    asked = {each["arguments"]["to"]: each for each in await pending(haltwire, 2)}

    await decide(haltwire, asked["staging"])
    await decide(haltwire, asked["prod"], "deny", reason="Not on a Friday.")

    reply = seen(wire, await call)
    assert reply.calls == [("shell", {"command": "pwd"}), ("deploy", {"to": "staging"})]
    assert "A person denied it: Not on a Friday." in reply.text


async def test_one_approval_lets_one_of_two_identical_calls_through(haltwire, provider, seen):
    provider.script = Reply(tool_call=[DEPLOY, DEPLOY])
    call, approval = await waiting(haltwire, haltwire.call(CHAT, "run"))

    await decide(haltwire, approval)

    assert seen(CHAT, await call).calls == DEPLOYED


async def test_an_approved_call_is_masked_if_its_rule_says_so(haltwire, provider, seen):
    await govern(haltwire, rule("approve", tool="shell", redact=["email"]))
    provider.script = Reply(tool_call=shell("mail ann@example.com"))
    call, approval = await waiting(haltwire, haltwire.call(CHAT, "run"))

    await decide(haltwire, approval)

    assert seen(CHAT, await call).calls == [("shell", {"command": "mail [EMAIL]"})]


@every_wire
async def test_text_and_keepalives_flow_while_a_person_decides(haltwire, seen, wire, monkeypatch):
    monkeypatch.setattr(gated, "KEEPALIVE_S", 0.05)
    async with haltwire.stream(wire, "run") as response:
        early = await two_keepalives(response, wire)
        assert b"Shipping." in early and b"deploy" not in early

        await decide(haltwire, *await pending(haltwire))
        answer = Answer(200, response.headers, early + await response.read())

    assert seen(wire, answer).calls == DEPLOYED


@every_wire
async def test_keepalives_flow_while_a_model_writes_a_long_call(
    haltwire, provider, wire, monkeypatch
):
    monkeypatch.setattr(gated, "KEEPALIVE_S", 0.02)
    provider.script = Reply(tool_call=shell("x" * 8000), gap_s=0.01)

    async with haltwire.stream(wire, "run") as response:
        early = await two_keepalives(response, wire)
        assert provider.calls[0].is_open and b"shell" not in early

    await until(lambda: not haltwire.governor.guarded)


@plain_and_streamed
async def test_a_call_that_nobody_decides_in_time_is_blocked(haltwire, clock, seen, stream):
    run = await haltwire.new_run(dollars=1)
    call, _ = await waiting(haltwire, haltwire.call(CHAT, run, stream=stream))

    clock.advance(86_401)
    await haltwire.governor.approvals.lapse_due()

    reply = seen(CHAT, await call)
    assert reply.calls == [] and "expired" in reply.text
    assert await tool_calls(haltwire, run, "status") == [("timeout",)]


@plain_and_streamed
async def test_a_cancel_ends_the_wait_and_blocks_the_allowed_calls_too(
    haltwire, provider, seen, stream
):
    provider.script = Reply(tool_call=[shell("pwd"), DEPLOY])
    call, _ = await waiting(haltwire, haltwire.call(MESSAGES, "run", stream=stream))

    await haltwire.cancel("run")

    reply = seen(MESSAGES, await call)
    assert reply.calls == [] and "cancelled" in reply.text


@plain_and_streamed
async def test_an_approved_call_waits_out_the_global_stop(haltwire, seen, stream):
    call, approval = await waiting(haltwire, haltwire.call(CHAT, "run", stream=stream))
    await haltwire.operator.post("/v1/stop")
    await decide(haltwire, approval)
    done, _ = await asyncio.wait([call], timeout=0.3)
    assert not done

    await haltwire.operator.request("DELETE", "/v1/stop")

    assert seen(CHAT, await call).calls == DEPLOYED


@plain_and_streamed
async def test_a_key_revoked_during_the_wait_gets_no_call(haltwire, stream):
    agent = await haltwire.new_key("agent")
    call, approval = await waiting(haltwire, agent.call(CHAT, "run", stream=stream))

    await haltwire.operator.request("DELETE", "/v1/keys/agent")
    await decide(haltwire, approval)

    answer = await call
    assert b"unauthorized" in answer.body and b"deploy" not in answer.body
    assert "usedAt" not in (await haltwire.operator.get(f"/v1/approvals/{approval['id']}")).json


async def test_waiting_calls_count_against_the_daemons_capacity(haltwire, start):
    small = await start(HALTWIRE_MAX_CALLS="1")
    call, approval = await waiting(small, small.call(CHAT, "run"))

    assert (await small.call(CHAT, "other")).code == "overloaded"

    await decide(small, approval)
    assert (await call).status == 200
