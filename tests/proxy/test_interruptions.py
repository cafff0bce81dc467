"""Calls that do not end well. K4 and K5 are faults of other gateways."""

import asyncio
import json

import pytest

from haltwire.kernel.events import Event
from haltwire.store.tables import EVENTS
from haltwire.testing import RawReply, Reply
from tests.support.books import connect
from tests.support.client import until
from tests.support.wires import CHAT, MESSAGES, RESPONSES, event, every_wire, reply_with, usage

pytestmark = pytest.mark.once_on_postgres

ENDLESS = Reply(output_tokens=16_000, input_tokens=10, gap_s=0.02)


async def read_words(reply, count):
    seen = b""
    while seen.count(b"word ") < count:
        seen += await reply.content.readany()


@every_wire
async def test_k4_a_client_that_hangs_up_is_charged_a_fair_estimate(haltwire, provider, wire):
    provider.script = ENDLESS
    run = await haltwire.new_run()

    async with haltwire.stream(wire, run, limit=16_000) as reply:
        await read_words(reply, 50)

    (row,) = await until(lambda: haltwire.ledger(run))
    await until(lambda: not provider.calls[0].is_open)
    assert (row["outcome"], row["estimated"]) == ("disconnected", True)
    assert wire.cost(10, 50) <= provider.bill <= row["dollars"] < row["heldDollars"] / 2


@every_wire
async def test_k4_a_hang_up_during_silence_also_closes_the_upstream(haltwire, provider, wire):
    provider.script = Reply(delay_s=600)
    run = await haltwire.new_run()
    call = asyncio.create_task(haltwire.call(wire, run, stream=True))
    await until(lambda: provider.calls)

    call.cancel()

    await until(lambda: not provider.calls[0].is_open)
    (row,) = await until(lambda: haltwire.ledger(run))
    assert provider.bill <= row["dollars"] <= row["heldDollars"]


@every_wire
async def test_k4_a_plain_call_is_left_to_finish_and_charged_exactly(haltwire, provider, wire):
    provider.script = Reply(output_tokens=200, input_tokens=10, delay_s=0.5)
    run = await haltwire.new_run()
    call = asyncio.create_task(haltwire.call(wire, run))
    await until(lambda: provider.calls)

    call.cancel()

    (row,) = await until(lambda: haltwire.ledger(run))
    assert (row["dollars"], row["estimated"]) == (wire.cost(10, 200), False)


@every_wire
async def test_k5_a_stream_that_breaks_ends_in_an_error(haltwire, provider, wire):
    provider.script = Reply(output_tokens=100, break_after=40)
    run = await haltwire.new_run()

    answer = await haltwire.call(wire, run, stream=True)

    *events, last, _ = answer.body.split(b"\n\n")
    assert b"".join(events).count(b"word ") == 40
    assert b'"error"' in last and b"ended before its reply did" in last
    assert b'"stop"' not in answer.body and b"[DONE]" not in answer.body
    (row,) = await haltwire.ledger(run)
    assert (row["outcome"], row["estimated"]) == ("failed", True)
    assert provider.bill <= row["dollars"] <= row["heldDollars"]


async def test_half_an_event_is_not_passed_on_to_garble_the_error(haltwire, provider):
    whole = event({"choices": [{"delta": {"content": "one"}}]})
    provider.script = RawReply([whole, b'data: {"choices": [{"del'])

    answer = await haltwire.call(CHAT, stream=True)

    assert answer.body.startswith(whole + b'data: {"error":')


@pytest.mark.parametrize(
    ("wire", "events"),
    [
        (CHAT, [{"error": {"message": "busy"}}]),
        (MESSAGES, [{"type": "error", "error": {"type": "overloaded_error"}}]),
        (
            RESPONSES,
            [{"type": f"response.{kind}", "response": {}} for kind in ("created", "failed")],
        ),
    ],
)
async def test_a_refusal_sent_as_a_stream_is_relayed_and_free(haltwire, provider, wire, events):
    provider.script = RawReply([event(data) for data in events])

    answer = await haltwire.call(wire, "run", stream=True)

    assert answer.body == b"".join(provider.script.body)
    assert [(row["outcome"], row["dollars"]) for row in await haltwire.ledger("run")] == [
        ("rejected", 0)
    ]


async def test_a_cut_stream_on_a_long_history_is_charged_its_known_input(haltwire, provider):
    turns = [{"role": "user", "content": "A long file. " * 10_000}]
    run = await haltwire.new_run(dollars=50)
    await haltwire.call(CHAT, run, prompt=turns)
    provider.script = Reply(output_tokens=100, break_after=5)

    await haltwire.call(CHAT, run, prompt=[*turns, {"role": "user", "content": "?"}], stream=True)

    _, cut = await haltwire.ledger(run)
    assert 0 <= cut["promptTokens"] - provider.calls[1].input_tokens < 300


async def test_a_cut_stream_on_a_stored_file_is_counted_and_not_charged_a_whole_context(
    haltwire, provider
):
    provider.script = Reply(output_tokens=100, break_after=5)
    run = await haltwire.new_run(dollars=50)
    turns = [{"role": "user", "content": [{"type": "input_file", "file_id": "file_1"}]}]

    await haltwire.call(RESPONSES, run, prompt=turns, stream=True)

    (row,) = await haltwire.ledger(run)
    assert provider.bill <= row["dollars"] < row["heldDollars"] / 10


@every_wire
async def test_a_cancel_ends_streams_plain_calls_and_waiters(haltwire, provider, wire):
    provider.script = [ENDLESS, Reply(delay_s=600)]
    run = await haltwire.new_run(dollars=0.3)
    async with haltwire.stream(wire, run, limit=16_000) as reply:
        await read_words(reply, 3)
        plain = asyncio.create_task(haltwire.call(wire, run))
        await until(lambda: len(provider.calls) == 2)
        waiter = asyncio.create_task(haltwire.call(wire, run, limit=16_000))
        await until(lambda: len(haltwire.governor.flights) == 3)

        assert (await haltwire.cancel(run)).json["status"] == "cancelled"

        assert b"it was cancelled" in await reply.read()
    assert [(await task).code for task in (plain, waiter)] == ["cancelled"] * 2
    stream_row, plain_row = sorted(await haltwire.ledger(run), key=lambda row: row["stepIndex"])
    assert stream_row["dollars"] < stream_row["heldDollars"]
    assert (plain_row["dollars"], plain_row["estimated"]) == (plain_row["heldDollars"], True)
    assert len(provider.calls) == 2


@every_wire
async def test_a_deadline_ends_a_stream_and_halts_the_run(haltwire, provider, clock, wire):
    provider.script = ENDLESS
    run = await haltwire.new_run(seconds=3600)
    async with haltwire.stream(wire, run) as reply:
        await read_words(reply, 3)

        clock.advance(3600)

        assert b"its time is up" in await reply.read()
    assert (await haltwire.ledger(run))[0]["outcome"] == "deadline"
    assert (await haltwire.call(wire, run)).code == "time_budget_exceeded"


async def test_a_halt_lets_a_call_finish_but_a_later_cancel_still_ends_it(haltwire, provider):
    provider.script = ENDLESS
    run = await haltwire.new_run(loops=1)
    async with haltwire.stream(CHAT, run) as reply:
        assert (await haltwire.call(CHAT, run)).code == "loop_budget_exceeded"
        await read_words(reply, 10)

        shown = (await haltwire.cancel(run)).json

        assert b"it was cancelled" in await reply.read()
    assert (shown["status"], shown["haltReason"]) == ("halted", "loop_budget_exceeded")


async def test_a_plain_call_that_times_out_costs_its_whole_hold(start, provider):
    provider.script = Reply(delay_s=600)
    haltwire = await start(HALTWIRE_SILENCE_SECONDS="1")

    answer = await haltwire.call(CHAT, "run")

    assert (answer.status, answer.code) == (504, "provider_timeout")
    (row,) = await haltwire.ledger("run")
    assert (row["dollars"], row["outcome"]) == (row["heldDollars"], "timed_out")


async def test_a_provider_that_cannot_be_reached_costs_nothing(start, closed_port):
    address = f"http://127.0.0.1:{closed_port}"
    haltwire = await start(HALTWIRE_OPENAI_BASE_URL=address)

    answers = [await haltwire.call(CHAT, "run"), await haltwire.request("GET", "/v1/models")]

    assert all(answer.status == 502 and address in answer.message for answer in answers)
    assert [(row["outcome"], row["dollars"]) for row in await haltwire.ledger("run")] == [
        ("unsent", 0)
    ]


async def test_a_client_that_leaves_at_the_finish_reason_is_charged_exactly(haltwire, provider):
    provider.script = RawReply(reply_with(CHAT, usage(CHAT, 10, 5), stream=True), gap_s=0.3)

    async with haltwire.stream(CHAT, "run") as reply:
        await reply.content.readuntil(b"\n\n")

    (row,) = await until(lambda: haltwire.ledger("run"))
    assert (row["dollars"], row["estimated"]) == (CHAT.cost(10, 5), False)


async def test_a_body_that_cannot_be_taken_apart_spoils_no_other_call(haltwire, provider):
    good = json.dumps(CHAT.body("Long. " * 2000, stream=True)).encode()
    good = good.replace(b'"stream"', b'"stream_options": {"include_usage": true}, "stream"')
    odd = good.replace(b'"model"', b'"caf\xe9": 1, "model"')
    run = await haltwire.new_run(dollars=5)
    provider.script = [
        RawReply(reply_with(CHAT, usage(CHAT, 3000, 5), stream=True)),
        RawReply([event({"choices": [{"delta": {"content": "cut"}}]})]),
    ]

    for body in (odd, odd, odd, good):
        answer = await haltwire.request("POST", f"/r/{run}{CHAT.path}", data=body)
        assert answer.status == 200

    assert [row["outcome"] for row in await haltwire.ledger(run)] == ["ok", "failed"] * 2


async def test_a_charge_that_the_store_rejects_loses_neither_reply_nor_hold(
    haltwire, provider, ledger
):
    provider.script = Reply(delay_s=0.3)
    call = asyncio.create_task(haltwire.call(CHAT, "run"))
    await until(lambda: provider.calls)
    with connect(ledger) as db:  # A row in the place of the charge makes its insert fail.
        EVENTS.save(db, [Event("run", 2, 0, "in the way")])
        assert (await call).status == 200
        db.execute("DELETE FROM events WHERE kind = 'in the way'")

    (row,) = await until(lambda: haltwire.ledger("run"))
    assert row["dollars"] >= provider.bill


async def test_usage_that_follows_the_last_event_is_still_charged(haltwire, provider):
    text, reported, done = reply_with(CHAT, usage(CHAT, 10, 900), stream=True)
    provider.script = RawReply([text, done, reported], gap_s=0.02)

    await haltwire.call(CHAT, "run", stream=True)

    assert (await haltwire.usage("run"))["dollars"] == CHAT.cost(10, 900)
