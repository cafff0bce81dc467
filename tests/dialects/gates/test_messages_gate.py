import json

import pytest

from haltwire.dialects.gates import Allow, Block, ToolCall
from haltwire.dialects.gates.assembling import assemble_message
from haltwire.kernel.errors import Refused
from tests.support.gating import data_in, gate_for, gated
from tests.support.wires import MESSAGES, event

THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}


def use(name, **input):
    return {"type": "tool_use", "id": f"id_{name}", "name": name, "input": input}


def delta(index, text):
    piece = {"type": "input_json_delta", "partial_json": text}
    return event({"type": "content_block_delta", "index": index, "delta": piece})


def block(index, start, *pieces, **stop):
    return [
        event({"type": "content_block_start", "index": index, "content_block": start}),
        *(delta(index, piece) for piece in pieces),
        event({"type": "content_block_stop", "index": index, **stop}),
    ]


def stream(*blocks, reason="tool_use", content=()):
    usage = {"input_tokens": 1, "output_tokens": 9}
    return [
        event({"type": "message_start", "message": {"content": content, "usage": usage}}),
        *(each for events in blocks for each in events),
        event({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        event({"type": "message_stop"}),
    ]


def blocking_shell(call):
    return Block("No.") if call.name == "shell" else Allow()


@pytest.mark.parametrize("reader", ["plain", "helper"])
def test_thinking_stays_first_and_a_notice_never_follows_a_call(stage, reader):
    content = [THINKING, SEARCH, use("read"), use("shell"), use("list")]
    events = stream(*(block(index, start) for index, start in enumerate(content)))
    reply = json.dumps({"content": content}).encode() if reader == "plain" else events

    calls, sent = gated(MESSAGES, reply, blocking_shell)

    text = {"type": "text", "text": "haltwire blocked the call to `shell`: No."}
    got = [each.to_dict(exclude_none=True) for each in stage.result(MESSAGES, sent, reader).content]
    assert [call.name for call in calls] == ["read", "shell", "list"]
    assert got == [THINKING, SEARCH, text, use("read"), use("list")]


def test_pings_and_an_earlier_blocks_text_pass_a_held_call():
    opening, start, stop, *_ = stream(block(0, {"type": "text", "text": ""}))
    text = {"type": "text_delta", "text": "late"}
    late = event({"type": "content_block_delta", "index": 0, "delta": text}) + stop
    gate = gate_for(MESSAGES)

    assert gate.feed(opening + start + block(1, use("shell"))[0]) == opening + start
    assert gate.feed(late + gate.keepalive()) == late + gate.keepalive()


@pytest.mark.parametrize("reader", ["events", "helper"])
@pytest.mark.parametrize("pieces, judged", [((), {"a": 1}), (("{}",), {})])
def test_input_that_comes_with_the_start_arrives_as_judged(stage, reader, pieces, judged):
    (call,), sent = gated(MESSAGES, stream(block(0, use("f", a=1), *pieces)))

    assert call.arguments == judged
    assert stage.seen(MESSAGES, sent, reader).calls == [("f", judged)]


def test_calls_inside_message_start_are_gated(stage):
    events = stream(block(1, use("read"), '{"a": 1}'), content=[use("shell", command="rm")])

    _, sent = gated(MESSAGES, events, blocking_shell)

    seen = stage.seen(MESSAGES, sent, "helper")
    assert (seen.calls, seen.ending) == ([("read", {"a": 1})], "tool_use")
    assert seen.text == "haltwire blocked the call to `shell`: No."
    assert gated(MESSAGES, events)[1] == b"".join(events)


def test_a_call_cut_by_the_output_limit_is_unreadable_and_the_reason_stays(stage):
    body = {"content": [use("read"), use("shell", command="rm /")], "stop_reason": "max_tokens"}

    plain, _ = gated(MESSAGES, json.dumps(body).encode())
    streamed, sent = gated(
        MESSAGES, stream(block(0, use("shell")), reason="max_tokens"), blocking_shell
    )

    assert [call.unreadable for call in plain + streamed] == [False, True, True]
    assert stage.seen(MESSAGES, sent, "helper").ending == "max_tokens"


def test_a_withdrawn_call_is_unreadable_and_the_block_that_reused_its_index_moves_up():
    events = stream(block(0, use("shell"), "{}", incomplete=True), block(0, {"type": "fallback"}))

    (call,), sent = gated(MESSAGES, events, blocking_shell)

    starts = [data for data in data_in(sent) if "content_block" in data]
    assert call.unreadable
    assert [(s["index"], s["content_block"]["type"]) for s in starts] == [
        (0, "text"),
        (1, "fallback"),
    ]


def test_a_repeated_key_spoils_only_its_own_call():
    body = json.dumps({"content": [use("shell", a=1, b=2), use("read")]}).replace('"b"', '"a"')

    calls, sent = gated(MESSAGES, body.encode(), blocking_shell)

    assert calls == [ToolCall("id_shell", "shell", {}, True), ToolCall("id_read", "read", {})]
    assert json.loads(sent)["content"][1] == use("read")


@pytest.mark.parametrize(
    "events",
    [
        block(1, use("f")),
        [*block(0, use("f")), delta(0, "{}")],
        [block(0, use("f"))[0], delta(1, "{}")],
        [block(0, use("f"))[0], delta(-1, "{}")],
        [event({"index": 0, "content_block": use("f")})],
        [*block(0, use("f")), stream()[0]],
    ],
    ids=["gap", "after its stop", "no start", "negative", "no type", "second message"],
)
def test_input_that_could_reach_another_block_is_refused(events):
    with pytest.raises(Refused, match="cannot be judged"):
        gated(MESSAGES, stream(events))


@pytest.mark.parametrize(
    "data",
    [
        {"type": "message_start", "content_block": use("f")},
        {"type": "ping", "message": {"content": [use("f")]}},
    ],
)
def test_a_call_in_an_event_of_another_type_is_refused(data):
    with pytest.raises(Refused, match="cannot be judged"):
        gated(MESSAGES, [event(data)])


@pytest.mark.parametrize(
    "data",
    [
        {"type": "content_block_start", "index": []},
        {"type": "message_start", "message": {"content": 1}},
    ],
)
def test_a_garbled_stream_is_not_made_a_plain_message(data):
    with pytest.raises(Refused, match="cannot be judged"):
        assemble_message(event(data))
