"""Chat requests as Converse, and their bounds."""

import json

import pytest

from haltwire.dialects.chat import Chat
from haltwire.dialects.outline import Pieces
from haltwire.dialects.prompt import ModelLimits
from haltwire.dialects.translation import Target, translate
from haltwire.kernel.errors import Refused
from haltwire.kernel.pricing import Caching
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
