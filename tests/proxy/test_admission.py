"""Holds, waiting and lowered limits, seen from outside. K1 to K3 are faults of other gateways."""

import asyncio
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from haltwire.testing import RawReply, Reply
from tests.support.books import connect
from tests.support.client import until
from tests.support.wires import CHAT, MESSAGES, every_wire, plain_and_streamed

pytestmark = pytest.mark.once_on_postgres

GREEDY = Reply(output_tokens=20_000, input_tokens=10)
"""A model that uses all of any limit that these tests allow."""


def flat_price(wire):
    return {wire.model: {"inputPerM": 2, "outputPerM": 10}}


@every_wire
@plain_and_streamed
async def test_k1_parallel_calls_cannot_share_one_remainder(start, provider, wire, stream):
    provider.script = Reply(output_tokens=1000, input_tokens=10, delay_s=0.2)
    first, second = await start(flat_price(wire)), await start()
    run = await first.new_run(dollars=0.035)

    calls = [daemon.call(wire, run, stream=stream) for daemon in [first, second] * 10]
    answers = await asyncio.gather(*calls)

    assert [call.output_limit == 1000 for call in provider.calls] == [True, True, True, False]
    assert sorted(answer.status for answer in answers) == [200] * 4 + [402] * 16
    await until(lambda: not (first.governor.flights or second.governor.flights))
    assert (await second.usage(run))["dollars"] == provider.bill <= Decimal("0.035")


@every_wire
@plain_and_streamed
async def test_k2_a_refused_call_releases_its_hold(start, provider, wire, stream):
    error = b'{"error":{"message":"bad","type":"invalid_request_error"}}'
    provider.script = [RawReply(error, 400), Reply(output_tokens=5, input_tokens=10)]
    haltwire = await start(flat_price(wire))
    run = await haltwire.new_run(dollars=0.05)

    answers = [await haltwire.call(wire, run, stream=stream) for _ in range(20)]

    assert [answer.status for answer in answers] == [400, 200] * 10
    assert answers[0].body == error
    usage = await haltwire.usage(run)
    assert (usage["dollars"], usage["heldDollars"]) == (Decimal("0.0007"), 0)


@every_wire
async def test_k3_the_daily_ceiling_starts_again_at_midnight(start, provider, clock, ledger, wire):
    provider.script = GREEDY
    settings = {"HALTWIRE_DAILY_DOLLARS": "0.011"}
    haltwire = await start(flat_price(wire), **settings)
    clock.move_to(datetime(2031, 5, 1, 23, 59, tzinfo=UTC))
    run = await haltwire.new_run(dollars=1)
    assert (await haltwire.call(wire, run)).status == 200

    refused = await haltwire.call(wire, "a-new-id-buys-no-new-money")
    assert (refused.status, refused.code) == (402, "daily_budget_exceeded")
    assert (await haltwire.call(wire, run)).status == 402
    assert (await haltwire.run(run))["status"] == "running"

    clock.advance(120)
    assert (await haltwire.call(wire, run)).status == 200
    await haltwire.stop()
    haltwire = await start(**settings)
    assert (await haltwire.call(wire, run)).status == 402
    clock.advance(86_400)
    assert (await haltwire.call(wire, run)).status == 200

    assert [call.output_limit for call in provider.calls] == [1000] * 3
    with connect(ledger) as db:
        *days, month = db.execute("SELECT id, spent_nanos FROM periods ORDER BY id")
    assert month == ("month:2031-05:local", 3 * 10_020_000)
    assert days == [(f"day:2031-05-0{day}:local", 10_020_000) for day in (1, 2, 3)]


async def test_k3_a_raised_ceiling_applies_to_the_next_call(start, provider):
    provider.script = GREEDY
    low = await start(HALTWIRE_DAILY_DOLLARS="0.011")
    assert [(await low.call(CHAT)).status for _ in range(2)] == [200, 402]

    raised = await start(HALTWIRE_DAILY_DOLLARS="1")

    assert (await raised.call(CHAT)).status == 200


@every_wire
async def test_64_parallel_callers_use_the_cap_and_never_pass_it(haltwire, provider, wire):
    provider.script = Reply(output_tokens=3000, delay_s=0.02)
    run = await haltwire.new_run(dollars=1)

    async def caller():
        while (answer := await haltwire.call(wire, run, limit=None)).status == 200:
            pass
        return answer.code

    assert set(await asyncio.gather(*(caller() for _ in range(64)))) == {"dollar_budget_exceeded"}
    assert Decimal("0.95") <= provider.bill <= 1
    shown = await haltwire.run(run)
    assert (shown["status"], shown["usage"]["dollars"]) == ("halted", provider.bill)


@every_wire
async def test_a_conversation_that_grows_to_200_kb_uses_the_cap(haltwire, provider, wire):
    provider.script = Reply(output_tokens=500)
    cap = Decimal("3.5") * wire.input_per_m
    run = await haltwire.new_run(dollars=float(cap))
    turns = []
    while True:
        turns.append({"role": "user", "content": f"Step {len(turns)}. " + "More output. " * 80})
        if (await haltwire.call(wire, run, prompt=turns, limit=None)).status != 200:
            break
        turns.append({"role": "assistant", "content": "Once more. " * 60})

    assert len(provider.calls[-1].body) > 200_000
    assert Decimal("0.95") * cap <= provider.bill <= cap
    assert (await haltwire.run(run))["haltReason"] == "dollar_budget_exceeded"


@every_wire
async def test_50_cheap_calls_that_ask_for_a_large_limit_are_all_served(haltwire, provider, wire):
    provider.script = Reply("A short answer.", delay_s=0.02)
    run = await haltwire.new_run(dollars=1)

    answers = await asyncio.gather(*(haltwire.call(wire, run, limit=64_000) for _ in range(50)))

    assert [answer.status for answer in answers] == [200] * 50
    assert min(call.output_limit for call in provider.calls) == 16_384
    assert not any(row["cutShort"] for row in await haltwire.ledger(run))


async def test_waiters_go_in_order_of_arrival_and_a_small_call_does_not_overtake(
    haltwire, provider
):
    provider.script = [Reply(output_tokens=10_000, gap_s=0.01), *[Reply(delay_s=0.05)] * 4]
    run = await haltwire.new_run(dollars=0.2)
    async with haltwire.stream(CHAT, run, prompt="first", limit=16_000):
        waiting = []
        for name, limit in (("a", 16_000), ("b", 16_000), ("c", 16_000), ("small", 10)):
            waiting.append(asyncio.create_task(haltwire.call(CHAT, run, prompt=name, limit=limit)))
            await until(lambda: len(haltwire.governor.flights) == 1 + len(waiting))
            await haltwire.governor.store.caught_up()
        assert (await haltwire.usage(run))["loops"] == len(provider.calls) == 1

    answers = await asyncio.gather(*waiting)

    assert [answer.headers["X-RiskKernel-Step"] for answer in answers] == ["2", "3", "4", "5"]


async def test_a_wait_that_lasts_too_long_is_a_retryable_503(start, provider):
    provider.script = Reply(output_tokens=10_000, gap_s=0.01)
    haltwire = await start(HALTWIRE_WAIT_SECONDS="1")
    run = await haltwire.new_run(dollars=0.2)

    async with haltwire.stream(CHAT, run, limit=16_000):
        answer = await haltwire.call(CHAT, run, limit=16_000)

    assert (answer.status, answer.code, answer.headers["Retry-After"]) == (503, "budget_busy", "1")
    assert (await haltwire.usage(run))["loops"] == 1


async def test_a_call_that_gets_its_hold_just_as_its_wait_ends_is_served(start, ledger):
    haltwire = await start(HALTWIRE_WAIT_SECONDS="1")

    with connect(ledger) as other_process:
        other_process.begin(["run"])
        call = asyncio.create_task(haltwire.call(CHAT, "run"))
        await until(lambda: any(flight.stop for flight in haltwire.governor.flights))

    assert (await call).status == 200


async def test_a_waiter_whose_client_has_left_is_never_sent(haltwire, provider):
    provider.script = Reply(output_tokens=10_000, gap_s=0.01)
    run = await haltwire.new_run(dollars=0.2)
    async with haltwire.stream(CHAT, run, limit=16_000):
        waiter = asyncio.create_task(haltwire.call(CHAT, run, limit=16_000))
        await until(lambda: len(haltwire.governor.flights) == 2)
        waiter.cancel()
        await until(lambda: len(haltwire.governor.flights) == 1)

    await until(lambda: not haltwire.governor.flights)
    assert len(provider.calls) == 1


@every_wire
async def test_a_limit_is_added_and_reported_when_the_client_sends_none(haltwire, provider, wire):
    run = await haltwire.new_run(dollars=1)

    answer = await haltwire.call(wire, run, limit=None)

    assert provider.calls[0].json == wire.body(limit=None) | {wire.added_limit_field: 16_384}
    assert answer.headers["X-Haltwire-Output-Limit"] == "16384"
    assert (await haltwire.ledger(run))[0]["outputLimit"] == 16_384


@every_wire
@plain_and_streamed
async def test_a_reply_that_a_lowered_limit_cut_short_is_marked(haltwire, provider, wire, stream):
    provider.script = GREEDY
    run = await haltwire.new_run(dollars=0.03)

    await haltwire.call(wire, run, limit=100, stream=stream)
    answer = await haltwire.call(wire, run, limit=5000, stream=stream)

    own_limit, lowered = await haltwire.ledger(run)
    assert (own_limit["outputLimit"], own_limit["cutShort"]) == (None, False)
    assert lowered["cutShort"]
    assert lowered["outputLimit"] == int(answer.headers["X-Haltwire-Output-Limit"]) < 5000
    assert provider.calls[1].json[wire.limit_field] == lowered["completionTokens"]


async def test_a_limit_is_never_above_what_the_model_accepts(haltwire, provider):
    run = await haltwire.new_run(dollars=50)

    await haltwire.call(CHAT, run, model="gpt-3.5-turbo", limit=None)
    await haltwire.call(MESSAGES, run, model="claude-haiku-4-5", limit=10**8)
    await haltwire.call(CHAT, run, model="gpt-4", limit=None)

    # gpt-4 shares 8,192 tokens between input and output, so any limit of ours could be too high.
    assert [call.output_limit for call in provider.calls] == [4096, 64_000, None]


async def test_a_server_that_knows_only_max_tokens_can_be_sent_that(start, provider):
    haltwire = await start(HALTWIRE_OPENAI_LIMIT_FIELD="max_tokens")

    await haltwire.call(CHAT, limit=None)

    await haltwire.call(CHAT, limit=None, max_completion_tokens=500)
    await haltwire.call(CHAT, limit=600)

    assert provider.calls[0].json == CHAT.body(limit=16_384)
    assert [call.json["max_tokens"] for call in provider.calls[1:]] == [500, 600]


@every_wire
async def test_one_oversized_call_is_refused_without_stopping_its_siblings(
    haltwire, provider, wire
):
    run = await haltwire.new_run(dollars=0.05)

    refused = await haltwire.call(wire, run, prompt="x" * 400_000)

    assert (refused.status, refused.code) == (402, "dollar_budget_exceeded")
    assert "$0.05 left of $0.05" in refused.message
    assert not provider.calls
    assert (await haltwire.call(wire, run)).status == 200
    assert (await haltwire.usage(run))["loops"] == 1


@every_wire
async def test_a_token_budget_is_as_hard_as_a_dollar_one(haltwire, provider, wire):
    provider.script = Reply(output_tokens=700, delay_s=0.02)
    run = await haltwire.new_run(tokens=10_000)

    answers = await asyncio.gather(*(haltwire.call(wire, run) for _ in range(30)))

    assert {answer.code for answer in answers if answer.status != 200} == {"token_budget_exceeded"}
    assert 9500 <= (await haltwire.usage(run))["tokens"] <= 10_000


@every_wire
async def test_a_loop_budget_admits_exactly_that_many_calls(haltwire, provider, wire):
    run = await haltwire.new_run(loops=5)

    answers = await asyncio.gather(*(haltwire.call(wire, run) for _ in range(12)))

    assert len(provider.calls) == 5
    refused = next(answer for answer in answers if answer.status == 402)
    assert refused.json["message"] == "run halted: loop_budget_exceeded"
    assert refused.headers["X-Should-Retry"] == "false"


async def test_a_provider_that_ignores_its_limit_is_charged_in_full_and_halts_the_run(
    haltwire, provider
):
    provider.script = RawReply(b'{"usage":{"prompt_tokens":10,"completion_tokens":9000}}')
    run = await haltwire.new_run(dollars=0.05)

    answer = await haltwire.call(CHAT, run)

    assert (answer.status, answer.headers["X-RiskKernel-Cost-Usd"]) == (200, "0.090020")
    assert answer.headers["X-RiskKernel-Halt-Reason"] == "dollar_budget_exceeded"
    assert (await haltwire.call(CHAT, run)).status == 402
