"""Chat requests as Converse, their bounds, and Bedrock's frames."""

import json
import struct
from zlib import crc32

import pytest

from haltwire.dialects.chat import Chat
from haltwire.dialects.frames import take_frames
from haltwire.dialects.outline import Pieces
from haltwire.dialects.prompt import ModelLimits
from haltwire.dialects.translation import Target, translate
from haltwire.kernel.errors import Refused
from haltwire.kernel.pricing import Caching, Usage
from haltwire.testing.converse import event, frame
from tests.support.bedrock import PDF, PNG, SONNET, check_against_service_model

LIMITS = ModelLimits(context_tokens=200_000, output_tokens=64_000, image_tokens=5120)
HI = {"role": "user", "content": "hi"}
TOOLS = [{"type": "function", "function": {"name": "look", "description": ""}}]
IMAGE = {"type": "image_url", "image_url": {"url": PNG}}
FILE = {"type": "file", "file": {"file_data": PDF, "filename": "Q3: plan.pdf"}}
CACHED = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}


def translated(*messages, model=SONNET, **fields):
    body = json.dumps({"model": model, "messages": messages or [HI], **fields}).encode()
    translation = translate(Chat(body), Target("bedrock", "bedrock", model, "", 64_000))
    check_against_service_model(model, json.loads(translation.sent.body))
    return translation


def user(*parts):
    return {"role": "user", "content": parts}


def tool_round(result, id="call_1"):
    call = {"id": id, "type": "function", "function": {"name": "look", "arguments": '{"a": 1}'}}
    answer = {"role": "tool", "tool_call_id": id, "content": result}
    return HI, {"role": "assistant", "tool_calls": [call]}, answer


def events_for_client(*chunks):
    translation = translated(stream=True)
    meter = translation.sent.meter()
    back = translation.translator(meter)
    written = b"".join(back.feed(meter.feed(chunk)) for chunk in chunks)
    return meter, written + back.finish(meter.finish())


def test_every_option_has_its_place():
    sent = translated(
        {"role": "system", "content": [{"type": "text", "text": "Be brief.", **CACHED}]},
        user(FILE, FILE, IMAGE),
        tools=[TOOLS[0] | {"cache_control": {"type": "ephemeral"}}],
        tool_choice={"type": "function", "function": {"name": "look"}},
        max_tokens=10**6,
        temperature=0,
        top_p=0.5,
        stop="END",
        reasoning_effort="low",
        response_format={"type": "json_schema", "json_schema": {"schema": {"type": "object"}}},
    ).sent

    pdf = {"format": "pdf", "source": {"bytes": PDF.partition(",")[2]}}
    schema = {"json": {"type": "object", "properties": {}}}
    output = {"jsonSchema": {"name": "output", "schema": '{"type":"object"}'}}
    content = [
        {"document": {"name": "Q3 plan pdf", **pdf}},
        {"document": {"name": "Q3 plan pdf (2)", **pdf}},
        {"image": {"format": "png", "source": {"bytes": PNG.partition(",")[2]}}},
    ]
    assert json.loads(sent.body) == {
        "system": [{"text": "Be brief."}, {"cachePoint": {"type": "default", "ttl": "1h"}}],
        "messages": [{"role": "user", "content": content}],
        "toolConfig": {
            "tools": [
                {"toolSpec": {"name": "look", "inputSchema": schema}},
                {"cachePoint": {"type": "default"}},
            ],
            "toolChoice": {"tool": {"name": "look"}},
        },
        "inferenceConfig": {
            "maxTokens": 64_000,
            "temperature": 0,
            "topP": 0.5,
            "stopSequences": ["END"],
        },
        "outputConfig": {
            "effort": "low",
            "textFormat": {"type": "json_schema", "structure": output},
        },
    }


def test_a_long_id_is_shortened_alike_in_a_call_and_its_result():
    result = [{"type": "text", "text": "12", **CACHED}]
    sent = translated(*tool_round(result, "x" * 99), tools=TOOLS, tool_choice="required").sent

    _, (use,), (answer, point) = (turn["content"] for turn in json.loads(sent.body)["messages"])
    assert use["toolUse"]["input"] == {"a": 1} and "cachePoint" in point
    id = use["toolUse"]["toolUseId"]
    assert answer == {"toolResult": {"toolUseId": id, "content": [{"text": "12"}]}}


def test_tools_and_reasoning_can_be_turned_off():
    body = json.loads(
        translated(tools=TOOLS, tool_choice="none", reasoning_effort="none").sent.body
    )

    assert body.keys() == {"messages", "additionalModelRequestFields"}
    assert body["additionalModelRequestFields"] == {"thinking": {"type": "disabled"}}


@pytest.mark.parametrize(
    ("name", "messages", "fields"),
    [
        ("seed", [], {"seed": 1}),
        ("thinking", [], {"thinking": {"type": "enabled", "budget_tokens": 9000}}),
        ("temperature", [], {"temperature": 1.5}),
        ("parallel_tool_calls", [], {"tools": TOOLS, "parallel_tool_calls": False}),
        ("tool_choice", [], {"tool_choice": "required"}),
        ("tool_choice", tool_round("12"), {"tools": TOOLS, "tool_choice": "none"}),
        ("tool_calls", tool_round("12"), {}),
        ("reasoning_effort", [], {"model": "amazon.nova-pro-v1:0", "reasoning_effort": "none"}),
        ("image_url.url", [user(IMAGE | {"image_url": {"url": "s3://bucket/a.png"}})], {}),
        ("file.file_data", [user(FILE | {"file": {"file_data": PNG}})], {}),
        ("cache_control", [user(IMAGE | {"cache_control": {"type": "forever"}})], {}),
    ],
)
def test_what_converse_cannot_hold_is_refused_by_name(name, messages, fields):
    with pytest.raises(Refused, match=f"`{name}` cannot be translated for bedrock"):
        translated(*messages, **fields)


@pytest.mark.parametrize(("part", "least"), [(IMAGE, 5120), (FILE, 200_000)])
@pytest.mark.parametrize("in_result", [False, True])
def test_media_count_in_full_in_a_request_and_in_what_is_new_in_it(part, least, in_result):
    messages = tool_round([part]) if in_result else (HI, user(part))
    call = translated(*messages, tools=TOOLS).sent
    pieces = Pieces(call)

    new = pieces.beyond(Pieces(translated(tools=TOOLS).sent).outline)

    assert least <= call.prompt.bound(LIMITS) < least + 2000
    assert least <= pieces.prompt_of(new).bound(LIMITS) < least + 2000


def test_an_image_is_not_counted_by_its_bytes():
    large = IMAGE | {"image_url": {"url": PNG + "AAAA" * 20_000}}

    assert translated(user(large)).sent.prompt.bound(LIMITS) < 5500


def test_the_dearest_cache_write_that_can_happen_is_held_for():
    assert translated().sent.prompt.caching is Caching.NONE
    assert translated(model="us.openai.gpt-6-sol").sent.prompt.caching is Caching.SHORT
    assert translated(tools=[TOOLS[0] | CACHED]).sent.prompt.caching is Caching.LONG


@pytest.mark.parametrize(("asked", "sent"), [(None, 300), (900, 300), (200, 200)])
def test_the_limit_is_lowered_beside_the_other_options(asked, sent):
    edited = translated(max_tokens=asked, top_p=0.5).sent.edited(300, 0)

    assert json.loads(edited)["inferenceConfig"] == {"maxTokens": sent, "topP": 0.5}


def test_a_stream_reads_the_same_however_it_is_split():
    usage = {"inputTokens": 5, "outputTokens": 9, "cacheReadInputTokens": 7}
    usage |= {"cacheWriteInputTokens": 30, "cacheDetails": [{"ttl": "1h", "inputTokens": 20}]}
    stream = b"".join(
        [
            event("messageStart", role="assistant", p="padding"),
            event("contentBlockDelta", delta={"reasoningContent": {"text": "Hidden."}}),
            event("contentBlockDelta", contentBlockIndex=1, delta={"text": "Grüß\0"}),
            event("messageStop", stopReason="max_tokens"),
            event("metadata", usage=usage),
        ]
    )

    meter, written = events_for_client(*(bytes([byte]) for byte in stream))

    assert written == events_for_client(stream)[1]
    assert b'"length"' in written and b"Hidden" not in written and written.endswith(b"[DONE]\n\n")
    assert meter.exact and meter.at_limit
    assert meter.usage == Usage(
        input=5, cache_read=7, cache_write=10, cache_write_long=20, output=9
    )


def test_no_damaged_byte_of_a_frame_goes_unnoticed():
    whole = event("metadata", usage={"inputTokens": 5})

    for at in range(len(whole)):
        with pytest.raises(Refused, match="stream cannot be read"):
            events_for_client(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])


def test_headers_that_are_not_text_are_stepped_over():
    block = b"\1a\0" + b"\1b\x08" + bytes(8) + b"\1c\6\0\2\xff\xff" + b"\1d\7\0\2ok"
    lengths = struct.pack(">II", 18 + len(block), len(block))
    message = lengths + crc32(lengths).to_bytes(4) + block + b"{}"

    frames = take_frames(bytearray(message + crc32(message).to_bytes(4)))

    assert list(frames) == [({"d": "ok"}, b"{}")]


def test_an_error_frame_has_its_words_in_its_headers():
    headers = {":message-type": "error", ":error-code": "Internal", ":error-message": "Oops."}

    meter, written = events_for_client(frame(headers))

    error = json.loads(written.removeprefix(b"data: "))["error"]
    assert meter.failed and (error["code"], error["message"]) == ("Internal", "Oops.")


def test_malformed_output_is_charged_and_does_not_pass_for_an_answer():
    stop = event("messageStop", stopReason="malformed_tool_use")

    meter, written = events_for_client(stop, event("metadata", usage={"inputTokens": 5}))

    assert meter.exact and b"malformed_tool_use" in written and b"[DONE]" not in written
