import json
import random

import pytest

from haltwire.kernel.pricing import Usage
from tests.support.gating import dialect_of
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire, reply_with, usage


def meter_for(wire, **fields):
    return dialect_of(wire)(json.dumps(wire.body(**fields)).encode()).meter()


@every_wire
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("seed", range(10))
def test_a_stream_reads_the_same_however_it_is_cut_up(wire, line_end, seed):
    chance = random.Random(seed)
    events = [b": comment\n\n", *reply_with(wire, usage(wire, 100, 20), True, "北京 data: \\n")]
    rest = stream = b"".join(events).replace(b', "', b',\ndata: "', 1).replace(b"\n", line_end)
    meter, passed = meter_for(wire), b""

    while rest:
        size = chance.choice([1, 2, 3, 50, 500])
        passed, rest = passed + meter.feed(rest[:size]), rest[size:]

    assert passed + meter.finish() == stream
    assert (meter.usage, meter.exact, meter.ended) == (Usage(input=100, output=20), True, True)


@every_wire
def test_a_last_event_without_its_blank_line_still_counts(wire):
    stream = b"".join(reply_with(wire, usage(wire, 100, 20), stream=True))
    meter = meter_for(wire)

    passed = meter.feed(stream[:-2]) + meter.finish()

    assert (passed, meter.exact, meter.ended) == (stream, True, True)


@every_wire
@pytest.mark.parametrize("junk", [b"{", b"[]", b"null", b'"\xff"', b'{"x":' + b"[" * 100_000])
def test_an_unreadable_event_passes_and_spoils_nothing(wire, junk):
    events = [b"data: %b\n\n" % junk, *reply_with(wire, usage(wire, 100, 20), stream=True)]
    meter = meter_for(wire)

    assert [meter.feed(event) for event in events] == events
    assert meter.usage == Usage(input=100, output=20)


def test_a_running_total_is_not_the_last_word():
    chunk = {"choices": [{"delta": {"content": "a"}}], "usage": usage(CHAT, 10, 1)}
    chat, messages = meter_for(CHAT), meter_for(MESSAGES)

    chat.feed(b"data: %b\n\n" % json.dumps(chunk).encode())
    messages.feed(reply_with(MESSAGES, usage(MESSAGES, 10, 500), stream=True)[0])

    assert chat.usage == messages.usage == Usage(input=10, output=1)
    assert not (chat.exact or messages.exact)


@pytest.mark.parametrize(
    ("wire", "details", "units"),
    [
        (
            CHAT,
            {
                "prompt_tokens_details": {"cached_tokens": 10, "audio_tokens": 30},
                "completion_tokens_details": {"audio_tokens": 5},
            },
            Usage(input=60, cache_read=10, audio_input=30, output=15, audio_output=5),
        ),
        (CHAT, {"prompt_tokens_details": {"cached_tokens": 999}}, Usage(cache_read=100, output=20)),
        (
            RESPONSES,
            {
                "input_tokens_details": {
                    "cache_write_tokens": 70,
                    "cache_write_tokens_details": {"ttl_12h_tokens": 30, "ttl_30m_tokens": 40},
                }
            },
            Usage(input=30, cache_write=40, cache_write_long=30, output=20),
        ),
        (
            MESSAGES,
            {
                "cache_creation_input_tokens": 70,
                "cache_creation": {"ephemeral_1h_input_tokens": 30},
            },
            Usage(input=100, cache_write=40, cache_write_long=30, output=20),
        ),
        (
            MESSAGES,
            {
                "iterations": [
                    {"type": "compaction", "input_tokens": 5000, "output_tokens": 300},
                    {"type": "message", "input_tokens": 100, "output_tokens": 20},
                ]
            },
            Usage(input=5100, output=320),
        ),
    ],
)
def test_each_unit_is_counted_in_one_place(wire, details, units):
    meter = meter_for(wire)

    meter.read(reply_with(wire, usage(wire, 100, 20) | details))

    assert meter.usage == units


def test_the_reply_names_the_variant_and_silence_keeps_the_requests():
    def variant(**reported):
        meter = meter_for(MESSAGES, speed="fast")
        meter.read(reply_with(MESSAGES, usage(MESSAGES, 1, 1) | reported))
        return meter.variant

    assert variant() == "fast"
    assert variant(inference_geo="us") == "fast+us"
    assert variant(speed="standard", inference_geo="global") == ""


@every_wire
@pytest.mark.parametrize("oddity", [rb'"half \ud83d"', b"-Infinity", b'"caf\xe9"'])
def test_usage_is_read_from_a_reply_that_is_not_quite_json(wire, oddity):
    meter = meter_for(wire)

    meter.read(reply_with(wire, usage(wire, 100, 20), id=7, odd=None).replace(b"null", oddity))

    assert (meter.usage, meter.response_id) == (Usage(input=100, output=20), "7")


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_usage_that_was_not_asked_for_is_hidden_whole_and_alone(line_end):
    said = b'id: 1\ndata: {\ndata: "choices": [{"delta": {"content": "a"}}]}\n\n'
    counted = b'id: 2\ndata: {\ndata: "usage": {"prompt_tokens": 1}}\n\n'
    done = b"data: [DONE]\n\n"

    passed = meter_for(CHAT, stream=True).feed((said + counted + done).replace(b"\n", line_end))

    assert passed == (said + done).replace(b"\n", line_end)


@pytest.mark.parametrize(
    ("wire", "data"),
    [
        (CHAT, {"choices": [{"delta": {"reasoning_content": None, "reasoning": "a" * 100}}]}),
        (MESSAGES, {"delta": {"text": None, "partial_json": "a" * 100}}),
    ],
)
def test_a_null_field_does_not_hide_the_output_beside_it(wire, data):
    meter = meter_for(wire)

    meter.feed(b"data: %b\n\n" % json.dumps(data).encode())

    assert meter.output_bytes >= 100
