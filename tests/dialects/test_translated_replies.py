"""The odd replies that real servers send, in the client's format."""

import json

import pytest

from haltwire.dialects.chat import Chat
from haltwire.dialects.gates.assembling import assemble_message
from haltwire.dialects.messages import Messages
from haltwire.dialects.translation import Target, translate
from haltwire.kernel.errors import Refused
from tests.support.wires import DONE, event

HI = {"role": "user", "content": "hi"}


def translation(dialect, **fields):
    body = json.dumps({"model": "m", "messages": [HI]} | fields).encode()
    return translate(
        dialect(body), Target("acme", "anthropic" if dialect is Chat else "openai", "m")
    )


def streamed(dialect, chunks, **fields):
    """What the client is sent for each chunk, and then for the stream's end."""
    carried = translation(dialect, stream=True, **fields)
    back = carried.translator(meter := carried.sent.meter())
    return [*(back.feed(meter.feed(chunk)) for chunk in chunks), back.finish(meter.finish())]


def whole(dialect, reply):
    carried, body = translation(dialect), json.dumps(reply).encode()
    back = carried.translator(meter := carried.sent.meter())
    meter.read(body)
    return json.loads(back.whole(body))


def delta(reason=None, **fields):
    return event({"choices": [{"delta": fields, "finish_reason": reason}]})


def piece(arguments, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def message_of(chunks):
    return json.loads(assemble_message(b"".join(streamed(Messages, chunks))))


def test_each_piece_leaves_as_it_arrives():
    pieces = [delta(content="Hi"), piece('{"a', "f", index=0, id="1"), piece('":1}', index=0)]

    sent = streamed(Messages, [*pieces, piece("{}", "g", index=1, id="2")])

    marks = (b'"Hi"', rb'"{\"a"', rb'"\":1}"', b'"g"')
    assert [mark in events for mark, events in zip(marks, sent, strict=False)] == [True] * 4


def test_interleaved_calls_come_out_one_after_another_however_the_bytes_are_cut():
    chunks = [
        *(piece('{"a":', "f", index=0, id="1"), piece('{"b":', "g", index=1, id="2")),
        *(piece("1}", index=0), delta(content="Späť"), piece("2}", index=1), delta("stop"), DONE),
    ]

    message = message_of(chunks)

    blocks = [block.get("input") or block["text"] for block in message["content"]]
    assert (blocks, message["stop_reason"]) == ([{"a": 1}, {"b": 2}, "Späť"], "tool_use")
    assert message_of([bytes([byte]) for byte in b"".join(chunks)]) == message


def test_geminis_calls_get_ids_and_their_signature_comes_back():
    signed = {"google": {"thought_signature": "c2ln+/=="}}

    message = message_of([piece("{}", "f", extra_content=signed), piece("{}", "g"), delta("stop")])

    first, second = message["content"]
    results = [{"type": "tool_result", "tool_use_id": use["id"]} for use in (first, second)]
    turns = [HI, {"role": "assistant", "content": [first, second]}, HI | {"content": results}]
    _, said, *answers = json.loads(translation(Messages, messages=turns).sent.body)["messages"]
    ids = [call["id"] for call in said["tool_calls"]]
    assert [call.get("extra_content") for call in said["tool_calls"]] == [signed, None]
    assert [answer["tool_call_id"] for answer in answers] == ids and len(set(ids)) == 2


def test_hidden_reasoning_keeps_the_client_waiting_and_is_not_shown():
    thinking = {
        "type": "content_block_delta",
        "delta": {"type": "thinking_delta", "thinking": "Hm"},
    }

    assert b"ping" in streamed(Messages, [delta(role="assistant"), delta(reasoning="Hm")])[1]
    assert streamed(Chat, [event(thinking)]) == [b": ping\n\n", b""]


@pytest.mark.parametrize("asked", [False, True])
def test_a_chat_stream_has_a_usage_chunk_only_if_it_was_asked_for(asked):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 2, "cache_creation_input_tokens": 4}
    events = [
        {"type": "message_start", "message": {"id": "r", "usage": usage}},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "max_tokens"},
            "usage": {"output_tokens": 8},
        },
    ]

    sent = b"".join(streamed(Chat, map(event, events), stream_options={"include_usage": asked}))

    assert b'"finish_reason":"length"' in sent and sent.endswith(DONE)
    assert (b'"prompt_tokens":7,"completion_tokens":8,"total_tokens":15' in sent) == asked
    assert (b'"choices":[]' in sent) == asked


def test_a_call_that_the_limit_cut_off_is_not_passed_on_as_whole():
    said = {
        "content": "So",
        "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{"}}],
    }

    message = whole(Messages, {"choices": [{"message": said, "finish_reason": "length"}]})

    assert message["content"] == [{"type": "text", "text": "So"}]
    assert message["stop_reason"] == "max_tokens"
    with pytest.raises(Refused, match="not a JSON object"):
        whole(Messages, {"choices": [{"message": said, "finish_reason": "tool_calls"}]})


@pytest.mark.parametrize("dialect", [Chat, Messages])
def test_a_reply_in_another_format_is_an_error(dialect):
    with pytest.raises(Refused, match="cannot be translated"):
        whole(dialect, {"output": []})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b'[{"error": {"code": 400, "message": "No."}}]', "No."),
        (b'{"error": "No."}', "No."),
        (b"Bad gateway \xff\n", "Bad gateway \ufffd"),
        (b"", "The provider gave no reason."),
        (
            b'{"error": {"message": "Big.", "code": "context_length_exceeded"}}',
            "prompt is too long: Big.",
        ),
    ],
)
def test_any_error_takes_the_clients_shape(body, message):
    carried = translation(Messages)

    error = json.loads(carried.translator(carried.sent.meter()).error(400, body))

    assert error == {
        "type": "error",
        "error": {"type": "invalid_request_error", "message": message},
    }


def test_null_text_does_not_hide_the_arguments_beside_it():
    start = {"index": 0, "content_block": {"type": "tool_use", "id": "1", "name": "f"}}
    more = {"index": 0, "delta": {"text": None, "partial_json": "[7]"}}

    assert b'"arguments":"[7]"' in streamed(Chat, [event(start), event(more)])[1]


def test_streamed_text_that_is_no_string_is_refused():
    with pytest.raises(Refused, match="not a string"):
        streamed(Chat, [event({"delta": {"text": {"a": 1}}})])
