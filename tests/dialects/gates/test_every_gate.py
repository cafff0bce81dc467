"""What holds in all three formats, as the official clients see it."""

import json
import random

import pytest

from haltwire.dialects.gates import Allow, Block
from haltwire.kernel.errors import Refused
from haltwire.testing import Reply, ToolCall
from tests.support.gating import STREAM_READERS, data_in, dialect_of, gate_for, gated, spoiled
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire, plain_and_streamed

CALLS = [
    ToolCall("shell", {"command": "SECRET0 北京"}),
    ToolCall("mail", {"to": ["SECRET1"], "urgent": True}),
    ToolCall("clock", {}),
]
STOP = {CHAT: "stop", RESPONSES: "completed", MESSAGES: "end_turn"}
CALLING = {CHAT: "tool_calls", RESPONSES: "completed", MESSAGES: "tool_use"}

every_reader = pytest.mark.parametrize("reader", ["plain", *STREAM_READERS])


def blocking(*names):
    return lambda call: Block("Ask first.") if call.name in names else Allow()


def pairs(calls):
    return [(call.name, call.arguments) for call in calls]


@every_wire
@plain_and_streamed
@pytest.mark.parametrize("count", [0, 1, 3])
def test_an_allowed_reply_arrives_byte_for_byte(stage, wire, stream, count):
    reply = stage.written(wire, Reply("Let me see.", tool_call=CALLS[:count]), stream)

    calls, sent = gated(wire, reply)

    assert pairs(calls) == pairs(CALLS[:count])
    assert len({call.id for call in calls}) == count
    assert sent == (b"".join(reply) if stream else reply)


@every_wire
def test_no_event_of_a_reply_without_calls_is_delayed(stage, wire):
    text = 'On "tool_calls", "tool_use", a "function_call" and \\u0061.'
    events, gate = stage.written(wire, Reply(text), stream=True), gate_for(wire)

    assert [gate.feed(event) for event in events] == events
    assert gate.calls == []


@every_wire
def test_text_goes_at_once_and_nothing_from_the_first_call_on(stage, wire):
    events, gate = stage.written(wire, Reply("One two.", tool_call=CALLS), True), gate_for(wire)
    first = next(place for place, event in enumerate(events) if b"shell" in event)

    passed = [gate.feed(event) for event in events[:-1]]

    assert passed == events[:first] + [b""] * (len(events) - first - 1)
    assert gate.calls == []
    with pytest.raises(ValueError, match="after its end"):
        gate.release([])
    assert (gate.feed(events[-1]), len(gate.calls)) == (b"", 3)
    with pytest.raises(ValueError, match="a decision for each"):
        gate.release([Allow()])


@every_wire
@every_reader
@pytest.mark.parametrize("text", ["Let me see.", ""])
@pytest.mark.parametrize("blocked", ["", "shell", "mail", "shell mail clock"])
def test_a_blocked_call_never_arrives_and_the_reply_says_why(stage, wire, reader, text, blocked):
    names = blocked.split()
    reply = stage.written(wire, Reply(text, tool_call=CALLS), reader != "plain")

    calls, sent = gated(wire, reply, blocking(*names))
    seen = stage.seen(wire, sent, reader)

    notices = [f"haltwire blocked the call to `{name}`: Ask first." for name in names]
    assert seen.text == ("" if wire is MESSAGES else "\n\n").join(filter(None, [text, *notices]))
    assert seen.calls == pairs(call for call in CALLS if call.name not in names)
    assert seen.ending == (CALLING if seen.calls else STOP)[wire]
    assert seen.output_tokens == len(text.split())
    assert [call.name for call in calls if call.id.encode() not in sent] == names


@every_wire
@every_reader
def test_replaced_arguments_are_the_only_ones_sent(stage, wire, reader):
    reply = stage.written(wire, Reply(tool_call=CALLS), reader != "plain")

    _, sent = gated(wire, reply, lambda call: Allow({"to": "é"} if call.name == "mail" else None))

    assert stage.seen(wire, sent, reader).calls == [
        *pairs(CALLS[:1]),
        ("mail", {"to": "é"}),
        ("clock", {}),
    ]
    assert b"SECRET1" not in sent and b"urgent" not in sent


@every_wire
@pytest.mark.parametrize("seed", range(12))
def test_framing_and_grouping_change_nothing(stage, wire, seed):
    chance = random.Random(seed)
    events = stage.written(wire, Reply("One two three.", tool_call=CALLS), stream=True)
    events.insert(chance.randrange(len(events)), b": comment\n\n")
    rest = b"".join(events).replace(b', "', b',\ndata: "', chance.choice([0, 1000]))
    rest = rest.replace(b"data: ", [b"data: ", b"data:"][seed % 2])
    rest = whole = rest.replace(b"\n", [b"\n", b"\r\n", b"\r"][seed % 3])
    request = wire.body(stream_options={"include_usage": True})
    meter, chunks = dialect_of(wire)(json.dumps(request).encode()).meter(), []
    while rest:
        size = chance.choice([1, 7, 300, 3000])
        chunks.append(meter.feed(rest[:size]))
        rest = rest[size:]
    names = chance.sample(["shell", "mail", "clock"], chance.randint(1, 3))

    _, sent = gated(wire, chunks, blocking(*names))

    seen = stage.seen(wire, sent, chance.choice(STREAM_READERS))
    assert seen.calls == pairs(call for call in CALLS if call.name not in names)
    assert seen.text.startswith("One two three.") and seen.text.count("blocked") == len(names)
    assert sorted(gated(wire, chunks)[1].splitlines()) == sorted(whole.splitlines())


@every_wire
@plain_and_streamed
def test_a_reply_of_any_shape_is_refused_or_leaves_no_call_unjudged(stage, wire, stream):
    chance, released = random.Random(1), 0
    reply = stage.written(wire, Reply(tool_call=CALLS), stream)
    value = data_in(b"".join(reply)) if stream else json.loads(reply)

    for _ in range(200):
        if stream:
            odd = [f"data: {json.dumps(spoiled(e, chance, 0.01))}\n\n".encode() for e in value]
        else:
            odd = json.dumps(spoiled(value, chance, 0.05)).encode()
        try:
            gated(wire, odd, lambda _: chance.choice([Allow(), Allow({"a": 1}), Block("No.")]))
            _, sent = gated(wire, odd, lambda _: Block("No."))
            assert gated(wire, [sent] if stream else sent)[0] == []
            released += 1
        except Refused:
            pass

    assert released > 20


@every_wire
@pytest.mark.parametrize("reader", STREAM_READERS)
@pytest.mark.parametrize("text", ["Hello.", ""])
@pytest.mark.parametrize("decision", [Allow(), Block("No.")])
def test_keepalives_change_nothing_for_a_client(stage, wire, reader, text, decision):
    events, gate = stage.written(wire, Reply(text, tool_call=CALLS[0]), True), gate_for(wire)
    before = gate.feed(b"".join(events))
    waiting, after = gate.keepalive() * 2, gate.release([decision])

    assert b"data: {" in waiting
    assert stage.seen(wire, before + waiting + after, reader) == stage.seen(
        wire, before + after, reader
    )


@every_wire
@plain_and_streamed
def test_a_call_spelled_with_escapes_is_found(stage, wire, stream):
    reply = stage.written(wire, Reply(tool_call=CALLS[0]), stream)
    whole = b"".join(reply) if stream else reply
    for word in (b"_call", b"_use", b"_start"):
        whole = whole.replace(word, b"\\u005F" + word[1:])

    calls, _ = gated(wire, [whole] if stream else whole)

    assert pairs(calls) == pairs(CALLS[:1])


@every_wire
@pytest.mark.parametrize(
    "spoil",
    [
        lambda event: event.replace(b"}\n", b"\n"),
        lambda event: event.replace(b"data: ", b""),
        lambda event: event.replace(b"data: {", b'data: {"a": 1, "a": 2, '),
        lambda event: event.replace(b"data: {", b'data: {"a": ' + b"[" * 5000),
    ],
    ids=["cut", "no field", "repeated key", "deep"],
)
def test_an_event_that_may_hide_a_call_is_refused(stage, wire, spoil):
    events = stage.written(wire, Reply(tool_call=CALLS[0]), stream=True)

    with pytest.raises(Refused, match="cannot be judged") as raised:
        gated(wire, [spoil(event) if b"shell" in event else event for event in events])
    assert raised.value.code == "provider_error"


@every_wire
@pytest.mark.parametrize("body", [b"", b"[1]", b'{"a": 1, "a": 2}', "{}".encode("utf-16")])
def test_a_body_that_cannot_be_read_is_refused(wire, body):
    with pytest.raises(Refused, match="cannot be judged"):
        gated(wire, body)


@every_wire
def test_a_call_that_breaks_off_is_unreadable(stage, wire):
    events = stage.written(wire, Reply(tool_call=CALLS[0]), stream=True)
    first = next(place for place, event in enumerate(events) if b"shell" in event)

    (call,), sent = gated(wire, events[: first + 3], blocking("shell"))

    assert (call.name, call.arguments, call.unreadable) == ("shell", {}, True)
    assert call.id.encode() not in sent


@every_wire
def test_a_call_after_the_end_is_dropped(stage, wire):
    events, gate = stage.written(wire, Reply(tool_call=CALLS[0]), True), gate_for(wire)
    late = b"".join(stage.written(wire, Reply(tool_call=CALLS[1]), True))

    sent = gate.feed(b"".join(events) + late) + gate.release([Allow()]) + gate.feed(late)

    assert b"shell" in sent and b"mail" not in sent


@every_wire
def test_what_is_held_has_a_limit(stage, wire, monkeypatch):
    monkeypatch.setattr("haltwire.dialects.gates.gate.MAX_HELD_BYTES", 5000)

    gated(wire, stage.written(wire, Reply(output_tokens=100, tool_call=CALLS[0]), True))
    with pytest.raises(Refused, match="too much to hold back"):
        gated(wire, stage.written(wire, Reply(tool_call=ToolCall("w", {"a": "a" * 900})), True))
