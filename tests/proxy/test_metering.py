"""What a call is charged. K6 to K14 are faults of other gateways, told in every format."""

import gzip
from decimal import Decimal

import pytest

from haltwire.testing import RawReply, Reply
from tests.support.wires import (
    CHAT,
    DONE,
    MESSAGES,
    RESPONSES,
    event,
    every_wire,
    plain_and_streamed,
    reply_with,
    usage,
)

pytestmark = pytest.mark.once_on_postgres

openai_wires = pytest.mark.parametrize("wire", [CHAT, RESPONSES], ids=lambda wire: wire.name)


@pytest.fixture
def charge(haltwire, provider):
    """Make one call that gets these bytes, and give its ledger row and what the client got."""

    async def charge(wire, reply, headers=None, **fields):
        provider.script = RawReply(reply, headers=headers or {})
        run = await haltwire.new_run(dollars=50)
        answer = await haltwire.call(wire, run, stream=isinstance(reply, list), **fields)
        assert answer.status == 200, answer.body
        (row,) = await haltwire.ledger(run)
        return row, answer

    return charge


@every_wire
async def test_k6_a_stream_is_relayed_unchanged_and_charged_like_a_plain_call(charge, wire):
    events = reply_with(wire, usage(wire, 100, 20), stream=True)
    asks_for_usage = {"stream_options": {"include_usage": True}} if wire is CHAT else {}

    streamed, answer = await charge(wire, events, **asks_for_usage)
    plain, _ = await charge(wire, reply_with(wire, usage(wire, 100, 20)))

    assert answer.body == b"".join(events)
    assert streamed["dollars"] == plain["dollars"] == wire.cost(100, 20)
    assert not streamed["estimated"]


@every_wire
async def test_k7_a_model_with_no_price_is_refused_and_the_run_lives_on(haltwire, provider, wire):
    run = await haltwire.new_run(dollars=0.1)

    answer = await haltwire.call(wire, run, model="brand new; 1")

    assert (answer.status, answer.code) == (400, "unpriced_model")
    assert "haltwire prices set 'brand new; 1' --input" in answer.message
    assert not provider.calls
    assert (await haltwire.call(wire, run)).status == 200


async def test_k7_the_daily_ceiling_alone_is_enough_to_need_a_price(haltwire):
    assert (await haltwire.call(CHAT, model="brand-new-1")).code == "unpriced_model"


async def test_k7_with_no_dollar_limit_an_unpriced_call_is_served_and_marked(start, provider):
    haltwire = await start(HALTWIRE_DAILY_DOLLARS="0")
    run = await haltwire.new_run(loops=5)

    assert (await haltwire.call(CHAT, run, model="brand-new-1", limit=None)).status == 200

    assert provider.calls[0].output_limit is None
    (row,) = await haltwire.ledger(run)
    assert (row["priced"], row["dollars"], row["completionTokens"]) == (False, 0, 1)


@every_wire
async def test_k7_a_spent_budget_does_not_stop_a_model_priced_at_zero(start, provider, wire):
    provider.script = Reply(output_tokens=1000)
    haltwire = await start({"free": {"inputPerM": 0, "outputPerM": 0}})
    run = await haltwire.new_run(dollars=0.01)
    assert [(await haltwire.call(wire, run)).status for _ in range(2)] == [200, 402]

    assert (await haltwire.call(wire, run, model="free")).status == 200

    await haltwire.cancel(run)
    assert (await haltwire.call(wire, run, model="free")).status == 402


@every_wire
async def test_k8_a_date_or_a_prefix_keeps_a_price_and_a_lookalike_does_not(start, provider, wire):
    provider.script = Reply(input_tokens=1000, output_tokens=100)
    haltwire = await start({"test-chat-mini": {"inputPerM": 0.2, "outputPerM": 1}})
    run = await haltwire.new_run()

    for name in ("test-chat-mini-2026-03-17", "openai/test-chat-mini", "TEST-Chat-Mini"):
        await haltwire.call(wire, run, model=name)
    lookalikes = [await haltwire.call(wire, run, model=n) for n in ("test-chat.1", "test-chat-pro")]

    assert [row["dollars"] for row in await haltwire.ledger(run)] == [Decimal("0.0003")] * 3
    assert [answer.code for answer in lookalikes] == ["unpriced_model"] * 2


@plain_and_streamed
async def test_k9_anthropic_counts_cached_tokens_beside_the_input(charge, stream):
    reported = usage(MESSAGES, 4, 20) | {"cache_read_input_tokens": 10_000}

    row, _ = await charge(MESSAGES, reply_with(MESSAGES, reported, stream))

    assert (row["dollars"], row["promptTokens"]) == (Decimal("0.003312"), 10_004)


@openai_wires
@plain_and_streamed
async def test_k9_openai_counts_cached_tokens_within_the_input(charge, wire, stream):
    details = "prompt_tokens_details" if wire is CHAT else "input_tokens_details"
    reported = usage(wire, 10_000, 100) | {details: {"cached_tokens": 8000}}

    row, _ = await charge(wire, reply_with(wire, reported, stream))

    assert (row["dollars"], row["cacheReadTokens"]) == (Decimal("0.009"), 8000)


@every_wire
@plain_and_streamed
async def test_k10_thinking_is_counted_once(charge, wire, stream):
    details = {"reasoning_tokens": 400, "thinking_tokens": 400}
    inside = {"completion_tokens_details": details, "output_tokens_details": details}
    reports = [usage(wire, 20, 600) | inside | {"total_tokens": 620}]
    if wire is not MESSAGES:  # As Gemini reports it, only in the total.
        reports.append(usage(wire, 20, 200) | {"total_tokens": 620})

    for reported in reports:
        row, _ = await charge(wire, reply_with(wire, reported, stream))
        assert (row["completionTokens"], row["dollars"]) == (600, wire.cost(20, 600))


@pytest.mark.parametrize(
    ("start_counts", "last_counts", "dollars"),
    [((25, 1), (25, 15), "0.0003"), ((0, 0), (4000, 5), "0.012075")],
)
async def test_k11_running_totals_replace_each_other(charge, start_counts, last_counts, dollars):
    last = {"delta": {"stop_reason": "end_turn"}, "usage": usage(MESSAGES, *last_counts)}
    events = [
        event({"type": "message_start", "message": {"usage": usage(MESSAGES, *start_counts)}}),
        event({"type": "message_delta", **last}),
        event({"type": "message_stop"}),
    ]

    row, _ = await charge(MESSAGES, events)

    assert row["dollars"] == Decimal(dollars)


@openai_wires
async def test_k11_the_last_of_several_usage_reports_wins(charge, wire):
    early = {"usage": usage(wire, 25, 1)}
    running = {"choices": [{"delta": {"content": "a"}}], **early}
    running = running if wire is CHAT else {"type": "response.in_progress", "response": early}

    row, _ = await charge(wire, [event(running), *reply_with(wire, usage(wire, 25, 15), True)])

    assert row["dollars"] == wire.cost(25, 15)


async def test_k12_only_the_usage_chunk_that_haltwire_asked_for_is_dropped(charge, provider):
    reported = usage(CHAT, 1000, 50) | {"prompt_tokens_details": {"cached_tokens": 800}}
    last = {"index": 0, "delta": {"content": "!"}, "finish_reason": "stop"}
    events = [
        event({"id": "", "model": "", "choices": [], "prompt_filter_results": []}),
        event({"choices": [{"index": 0, "delta": {"role": "assistant", "content": "ok"}}]}),
        event({"choices": [last], "usage": reported}),
        DONE,
    ]

    row, answer = await charge(CHAT, events)
    assert provider.calls[0].json["stream_options"] == {"include_usage": True}
    assert answer.body == b"".join(events)
    assert (row["dollars"], row["model"]) == (Decimal("0.0013"), "test-chat")

    text, usage_chunk, done = reply_with(CHAT, reported, stream=True)
    row, answer = await charge(CHAT, [text + usage_chunk + done])
    assert (answer.body, row["dollars"]) == (text + done, Decimal("0.0013"))


FRAMINGS = {
    "crlf": lambda stream: [stream.replace(b"\n", b"\r\n")],
    "no space": lambda stream: [stream.replace(b"data: ", b"data:")],
    "byte by byte": lambda stream: [bytes([byte]) for byte in stream],
}


@every_wire
@pytest.mark.parametrize("framing", FRAMINGS)
async def test_k13_every_valid_framing_is_metered(charge, wire, framing):
    chunks = FRAMINGS[framing](b"".join(reply_with(wire, usage(wire, 100, 20), True, "北京")))

    row, answer = await charge(wire, chunks, stream_options={"include_usage": True})

    assert answer.body == b"".join(chunks)
    assert (row["dollars"], row["estimated"]) == (wire.cost(100, 20), False)


@every_wire
async def test_k13_an_event_is_passed_on_before_the_next_exists(haltwire, provider, wire):
    first, *rest = reply_with(wire, usage(wire, 100, 20), stream=True)
    provider.script = RawReply([first.replace(b"\n", b"\r\n"), *rest], gap_s=600)

    async with haltwire.stream(wire, "run") as reply:
        assert await reply.content.readuntil(b"\r\n\r\n") == first.replace(b"\n", b"\r\n")


@every_wire
@plain_and_streamed
async def test_k14_a_gzipped_reply_is_decoded_once(charge, wire, stream):
    reply = reply_with(wire, usage(wire, 100, 20), stream)
    whole = b"".join(reply) if stream else reply
    zipped = [gzip.compress(whole)] if stream else gzip.compress(whole)

    row, answer = await charge(
        wire, zipped, {"Content-Encoding": "gzip"}, stream_options={"include_usage": True}
    )

    assert answer.body == whole
    assert "Content-Encoding" not in answer.headers
    assert answer.headers.get("Content-Length") == (None if stream else str(len(whole)))
    assert row["dollars"] == wire.cost(100, 20)


@every_wire
@pytest.mark.parametrize(
    "reported", [None, {}, {"input_tokens": -5, "prompt_tokens": -5}, {"total_tokens": 0}, "many"]
)
async def test_a_reply_without_believable_usage_costs_its_whole_hold(charge, wire, reported):
    row, _ = await charge(wire, reply_with(wire, reported))

    assert row["estimated"]
    assert row["dollars"] == row["heldDollars"] > wire.cost(0, 1000)


async def test_a_reply_is_priced_by_the_model_that_it_names_if_that_is_known(charge):
    known, _ = await charge(CHAT, reply_with(CHAT, usage(CHAT, 10**4, 0), model="test-msg"))
    unknown, _ = await charge(CHAT, reply_with(CHAT, usage(CHAT, 10**4, 0), model="a.gguf"))

    assert (known["model"], known["dollars"]) == ("test-msg", Decimal("0.03"))
    assert (unknown["model"], unknown["dollars"]) == ("test-chat", Decimal("0.02"))


async def test_embeddings_are_held_for_and_charged_by_their_input(haltwire, provider):
    run = await haltwire.new_run(dollars=0.001)

    async def embed(texts):
        body = {"model": "test-embed", "input": texts}
        return await haltwire.request("POST", f"/r/{run}/v1/embeddings", json=body)

    assert (await embed(["a few words"] * 100)).status == 200
    assert (await embed(["a few words"] * 10_000)).status == 402
    assert provider.calls[0].json.keys() == {"model", "input"}
    assert (await haltwire.usage(run))["dollars"] == provider.bill > 0
