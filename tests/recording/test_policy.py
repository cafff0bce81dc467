"""A replayed reply meets the policy of today."""

import pytest

from haltwire.testing import Reply
from tests.support.client import until
from tests.support.control import open_run
from tests.support.databases import on_sqlite
from tests.support.guarding import ASK_TO_DEPLOY, SHIPPING, abandoned, decide, govern, rule, waiting
from tests.support.recording import is_replayed, resume, stored
from tests.support.wires import CHAT, every_wire, plain_and_streamed

pytestmark = on_sqlite


@every_wire
@plain_and_streamed
async def test_an_approved_call_needs_a_person_again(haltwire, provider, run, wire, stream):
    await govern(haltwire, **ASK_TO_DEPLOY)
    provider.script, answers = SHIPPING, []

    for decision in ("approve", "deny", "approve"):
        call, approval = await waiting(haltwire, haltwire.call(wire, run, stream=stream))
        await decide(haltwire, approval, decision)
        answers.append((await call).body)
        await resume(haltwire, run)

    assert b"prod" in answers[0] and b"prod" not in answers[1] and answers[2] == answers[0]
    assert len(provider.calls) == 1


@plain_and_streamed
async def test_a_client_that_gives_up_waiting_loses_no_reply(haltwire, provider, run, stream):
    await govern(haltwire, **ASK_TO_DEPLOY)
    provider.script, answers = SHIPPING, []

    for _ in range(2):
        await decide(haltwire, await abandoned(haltwire, haltwire.call(CHAT, run, stream=stream)))
        answers.append((await haltwire.call(CHAT, run, stream=stream)).body)
        await resume(haltwire, run)

    assert b"prod" in answers[0] and answers[1] == answers[0]
    assert (len(provider.calls), await stored(haltwire, run)) == (1, 1)
    assert (await haltwire.get(f"/v1/runs/{run}/receipt")).json["replayedCalls"] == 1


@plain_and_streamed
@pytest.mark.parametrize("blocked_at_first", [True, False])
async def test_a_call_that_was_or_is_blocked_is_not_replayed(
    haltwire, provider, run, stream, blocked_at_first
):
    provider.script, answers = SHIPPING, {}

    for is_blocked in (blocked_at_first, not blocked_at_first):
        await govern(haltwire, *[rule("block", tool="deploy")] * is_blocked)
        answers[is_blocked] = answer = await haltwire.call(CHAT, run, stream=stream)
        await resume(haltwire, run)

    assert is_replayed(answer) and b"prod" not in answer.body
    assert (answers[True].body == answers[False].body) == blocked_at_first


async def test_a_prompt_that_is_blocked_now_keeps_its_recording(haltwire, run):
    await haltwire.call(CHAT, run)
    await resume(haltwire, run)

    await govern(haltwire, rule("block", stage="prompt"))
    assert (await haltwire.call(CHAT, run)).code == "blocked_by_policy"
    await govern(haltwire)
    assert is_replayed(await haltwire.call(CHAT, run))


async def test_a_halted_run_replays_the_calls_that_policy_allows(haltwire, provider):
    await govern(haltwire, rule("block", tool="wipe"))
    provider.script = SHIPPING
    run = await open_run(haltwire, record=True, budget={"loops": 1})
    first = await haltwire.call(CHAT, run)
    assert (await haltwire.call(CHAT, run)).status == 402

    await resume(haltwire, run)

    assert (await haltwire.call(CHAT, run)).body == first.body


async def test_a_reply_whose_client_left_meets_the_gate_when_replayed(haltwire, provider, run):
    await govern(haltwire, rule("block", tool="deploy"))
    provider.script = Reply("Shipping.", tool_call=SHIPPING.tool_call, delay_s=0.3)
    with pytest.raises(TimeoutError):
        await haltwire.request("POST", f"/r/{run}{CHAT.path}", json=CHAT.body(), timeout=0.15)
    await until(lambda: stored(haltwire, run))

    await resume(haltwire, run)

    assert is_replayed(answer := await haltwire.call(CHAT, run)) and b"prod" not in answer.body
