"""Rules over a request as a whole, and redaction of all that it holds."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.support.databases import on_sqlite
from tests.support.guarding import (
    abandoned,
    conversation,
    decide,
    details,
    govern,
    rule,
    shell,
    waiting,
)
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire, plain_and_streamed

pytestmark = on_sqlite

ON_SALARIES = 'prompt.contains("salaries")'
COUNTS = {MESSAGES: "/v1/messages/count_tokens", RESPONSES: "/v1/responses/input_tokens"}
every_count = pytest.mark.parametrize("wire", COUNTS, ids=lambda wire: wire.name)


@every_wire
@pytest.mark.parametrize(
    ("then", "code", "next_status"),
    [("block", "blocked_by_policy", 200), ("halt", "policy_halt", 402)],
)
async def test_a_refused_prompt_never_leaves(haltwire, provider, wire, then, code, next_status):
    await govern(haltwire, rule(then, when=ON_SALARIES, reason="Not for models."))

    answer = await haltwire.call(wire, "run", prompt="List the salaries.")

    assert answer.code == code and "Not for models." in answer.message
    assert not provider.calls
    assert [d["rule"] for d in await details(haltwire, "run", "verdict")] == [f"{then}-rule"]
    assert (await haltwire.call(wire, "run")).status == next_status


@pytest.mark.parametrize(("decision", "status"), [("approve", 200), ("deny", 400)])
async def test_a_prompt_can_wait_for_a_person(haltwire, provider, decision, status):
    await govern(haltwire, rule("approve", when=ON_SALARIES))
    call, approval = await waiting(haltwire, haltwire.call(CHAT, "run", prompt="salaries"))
    assert (approval["tool"], approval["arguments"]) == (f"prompt to {CHAT.model}", {})
    assert not provider.calls and (await haltwire.usage("run"))["heldDollars"] == 0

    await decide(haltwire, approval, decision)

    assert ((await call).status, len(provider.calls)) == (status, decision == "approve")


async def test_a_retried_prompt_takes_up_its_approval_once(haltwire):
    await govern(haltwire, rule("approve", when=ON_SALARIES))
    await decide(haltwire, await abandoned(haltwire, haltwire.call(CHAT, "run", prompt="salaries")))

    assert (await haltwire.call(CHAT, "run", prompt="salaries")).status == 200
    await abandoned(haltwire, haltwire.call(CHAT, "run", prompt="salaries"))


async def test_a_change_during_the_wait_binds_the_prompt_and_asks_nobody_twice(haltwire, provider):
    await govern(haltwire, asking := rule("approve", when=ON_SALARIES))
    request = haltwire.call(CHAT, "run", prompt="salaries of ann@example.com")
    call, approval = await waiting(haltwire, request)

    await govern(haltwire, asking, redact=["email"])
    await decide(haltwire, approval)

    assert (await asyncio.wait_for(call, 10)).status == 200
    assert b"salaries of [EMAIL]" in provider.calls[0].body


async def test_a_prompt_rule_sees_the_charge_of_the_stream_before_it(haltwire):
    await govern(haltwire, rule("block", stage="prompt", when="run.dollars > 0"))

    async with haltwire.stream(CHAT, "run") as first:
        await first.content.readuntil(b"[DONE]")
        assert (await haltwire.call(CHAT, "run")).code == "blocked_by_policy"


@every_wire
async def test_a_run_that_goes_round_in_circles_is_halted(haltwire, provider, wire):
    await govern(haltwire, repeatLimit=3)
    same, other = (shell("make"), "failed"), (shell("make"), "passed")

    statuses = [
        (await haltwire.call(wire, "run", prompt=conversation(wire, *rounds))).status
        for rounds in ([same] * 2, [same, same, other, same], [other, same, same, same], [])
    ]

    assert statuses == [200, 200, 402, 402] and len(provider.calls) == 2
    assert [d["rule"] for d in await details(haltwire, "run", "verdict")] == ["repeatLimit"]


@every_wire
@plain_and_streamed
async def test_redaction_is_the_same_on_each_turn_and_its_counts_are_on_record(
    haltwire, provider, wire, stream
):
    await govern(haltwire, redact=["email", "card"])
    first = shell("grep ann@example.com"), "card 4111 1111 1111 1111"
    second = shell("ls"), "bob@example.com " * 2000

    for rounds in ([], [first], [first, second]):
        await haltwire.call(wire, "run", stream=stream, prompt=conversation(wire, *rounds))

    _, earlier, later = (call.body for call in provider.calls)
    assert b"example.com" not in later and b"4111" not in later
    assert later.startswith(earlier[: earlier.index(b"card [CARD]") + 11])
    assert [detail["masked"] for detail in await details(haltwire, "run", "verdict")] == [
        {"email": 1, "card": 1},
        {"email": 2001, "card": 1},
    ]


async def test_a_masked_request_is_not_sent_unless_that_is_on_record(haltwire, provider, data_dir):
    await govern(haltwire, redact=["email"])
    with closing(sqlite3.connect(data_dir / "haltwire.db", timeout=30)) as db:
        db.execute(
            "CREATE TRIGGER no_verdicts BEFORE INSERT ON events WHEN new.kind = 'verdict' "
            "BEGIN SELECT raise(ABORT, 'no room'); END"
        )

    masked = await haltwire.call(CHAT, "run", prompt="ann@example.com")
    clean = await haltwire.call(CHAT, "run", prompt="ann")

    assert (masked.status, clean.status, len(provider.calls)) == (500, 200, 1)


async def test_embeddings_are_redacted_and_judged(haltwire, provider):
    await govern(haltwire, rule("block", when=ON_SALARIES), redact=["email"], toolAllowlist=["a"])

    masked = await haltwire.post("/v1/embeddings", model="test-embed", input=["ann@example.com"])
    blocked = await haltwire.post("/v1/embeddings", model="test-embed", input="salaries")

    assert (masked.status, blocked.code) == (200, "blocked_by_policy")
    assert [call.json["input"] for call in provider.calls] == [["[EMAIL]"]]


@every_count
async def test_a_count_is_screened_and_leaves_no_record(haltwire, provider, wire):
    withholding = rule("block", when='result.contains("private")')
    await govern(haltwire, rule("approve", when=ON_SALARIES), withholding, redact=["email"])
    turns = conversation(wire, (shell("finger ann@example.com"), "private"))

    counted = await haltwire.post(f"/r/run{COUNTS[wire]}", **wire.body(turns, limit=None))
    refused = await haltwire.post(f"/r/run{COUNTS[wire]}", **wire.body("salaries", limit=None))

    assert (counted.status, refused.code) == (200, "blocked_by_policy")
    (sent,) = provider.free_requests
    assert b"finger [EMAIL]" in sent.body and b"private" not in sent.body
    assert (await haltwire.get("/v1/runs/run")).status == 404


async def test_k16_redaction_leaves_the_request_valid(haltwire, provider):
    await govern(haltwire, redact=["email", "card"])
    thought = {"type": "thinking", "thinking": "plan", "signature": "Ab/4111111111111111/Cd=="}
    history = [
        {"role": "user", "content": "user@example.com"},
        {"role": "assistant", "content": [thought]},
    ]

    await haltwire.call(CHAT, prompt='to:\nuser@example.com "now"', seed=4111111111111111)
    await haltwire.call(MESSAGES, prompt=history)

    chat, messages = (call.json for call in provider.calls)
    assert (chat["messages"][0]["content"], chat["seed"]) == (
        'to:\n[EMAIL] "now"',
        4111111111111111,
    )
    assert [turn["content"] for turn in messages["messages"]] == ["[EMAIL]", [thought]]
