"""A request in the other format, checked against that format's own client."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from haltwire.dialects.chat import Chat
from haltwire.dialects.messages import Messages
from haltwire.dialects.translation import Target, chat_request, translate
from haltwire.dialects.translation.messages_to_chat import LEFT_BEHIND
from haltwire.kernel.errors import Refused

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
PNG = {"type": "base64", "media_type": "image/png", "data": "AAAA"}
PDF = {"type": "base64", "media_type": "application/pdf", "data": "BBBB"}
PNG_PART = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
PDF_FILE = {"filename": "a.pdf", "file_data": "data:application/pdf;base64,BBBB"}
FUNCTION = {"type": "function", "function": {"name": "f", "description": "F", "parameters": SCHEMA}}
TOOL = {"name": "f", "description": "F", "input_schema": SCHEMA}
WORDS = 'a "quoted" \\ 北京\n'


def text(words):
    return {"type": "text", "text": words}


def user(content):
    return {"role": "user", "content": content}


def call(id, arguments):
    return {"id": id, "type": "function", "function": {"name": "f", "arguments": arguments}}


def use(id, input):
    return {"type": "tool_use", "id": id, "name": "f", "input": input}


def result(id, content, **fields):
    return {"type": "tool_result", "tool_use_id": id, "content": content, **fields}


def sent(dialect, **fields):
    body = json.dumps({"model": "x/m", "messages": [user("hi")]} | fields).encode()
    target = Target("acme", "anthropic" if dialect is Chat else "openai", "m", "", 4000)
    return json.loads(translate(dialect(body), target).sent.body)


def as_read_by(parameters, request):
    """What the type keeps of a request. It drops unknown fields, and checks lists only on use."""

    def whole(value):
        if isinstance(value, dict):
            return {key: whole(each) for key, each in value.items()}
        return list(map(whole, value)) if isinstance(value, list | Iterator) else value

    adapter = TypeAdapter(parameters)
    return whole(adapter.validate_python(request))


def test_a_chat_becomes_messages():
    request = sent(
        Chat,
        messages=[
            {"role": "system", "content": WORDS},
            user([text("Look."), PNG_PART, {"type": "file", "file": PDF_FILE}]),
            {"role": "developer", "content": [text("Be brief.")]},
            {
                "role": "assistant",
                "content": "",
                "tool_calls": [call("a", '{"n": 1}'), call("f:2", "")],
            },
            {"role": "tool", "tool_call_id": "a", "content": "one", "name": "f"},
            {"role": "tool", "tool_call_id": "f:2", "content": ""},
            user([{"type": "image_url", "image_url": {"url": "https://a.test/b.png"}}]),
        ],
        tools=[FUNCTION, {"type": "function", "function": {"name": "g"}}],
        tool_choice="required",
        parallel_tool_calls=False,
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "s", "description": "D", "schema": SCHEMA},
        },
        max_tokens=9000,
        stop="END",
        reasoning_effort="low",
        n=1,
        seed=None,
        user="u",
        frequency_penalty=0.0,
        service_tier="default",
    )

    document = {"type": "document", "source": PDF, "title": "a.pdf"}
    link = {"type": "image", "source": {"type": "url", "url": "https://a.test/b.png"}}
    empty = {"type": "tool_result", "tool_use_id": "f_3a_2"}
    assert request == {
        "model": "m",
        "max_tokens": 4000,
        "system": [text(WORDS), text("Be brief.")],
        "messages": [
            user([text("Look."), {"type": "image", "source": PNG}, document]),
            {"role": "assistant", "content": [use("a", {"n": 1}), use("f_3a_2", {})]},
            user([result("a", [text("one")]), empty, link]),
        ],
        "tools": [TOOL, {"name": "g", "input_schema": {"type": "object", "properties": {}}}],
        "tool_choice": {"type": "any", "disable_parallel_tool_use": True},
        "stop_sequences": ["END"],
        "output_config": {
            "effort": "low",
            "format": {"type": "json_schema", "schema": SCHEMA | {"description": "D"}},
        },
    }
    assert as_read_by(MessageCreateParamsNonStreaming, request) == request


def test_messages_become_a_chat():
    cached = {"cache_control": {"type": "ephemeral"}}
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    request = sent(
        Messages,
        system=[text(WORDS), text("Be brief.") | cached],
        messages=[
            user([text("Look."), {"type": "document", "source": PDF, "title": "a.pdf"}]),
            {"role": "assistant", "content": [thought, use("a", {"n": 1}), use("b", {})]},
            user(
                [result("a", [{"type": "image", "source": PNG}]), result("b", "No.", is_error=True)]
            ),
            {"role": "system", "content": "It is late.", "output_config": {"effort": "low"}},
        ],
        tools=[TOOL | cached],
        tool_choice={"type": "tool", "name": "f", "disable_parallel_tool_use": True},
        output_config={"effort": "high", "format": {"type": "json_schema", "schema": SCHEMA}},
        max_tokens=100,
        stop_sequences=["END"],
        temperature=0,
        metadata={"a": "b"},
    )

    see_below = "The next message holds the files of this result."
    assert request == {
        "model": "m",
        "max_completion_tokens": 100,
        "messages": [
            {"role": "system", "content": f"{WORDS}\n\nBe brief."},
            user([text("Look."), {"type": "file", "file": PDF_FILE}]),
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [call("a", '{"n": 1}'), call("b", "{}")],
            },
            {"role": "tool", "tool_call_id": "a", "content": see_below},
            {"role": "tool", "tool_call_id": "b", "content": "Error:\n\nNo."},
            user([PNG_PART, text("<system-reminder>\nIt is late.\n</system-reminder>")]),
        ],
        "tools": [FUNCTION],
        "tool_choice": {"type": "function", "function": {"name": "f"}},
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "output", "schema": SCHEMA, "strict": True},
        },
        "parallel_tool_calls": False,
        "temperature": 0,
        "stop": ["END"],
        "reasoning_effort": "low",
    }
    assert as_read_by(CompletionCreateParamsNonStreaming, request) == request


def test_what_claude_code_always_sends_asks_nothing_of_a_chat_model():
    request = sent(
        Messages,
        thinking={"type": "adaptive", "display": "omitted"},
        context_management={"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
        output_config={"effort": "high"},
    )

    assert request == {"model": "m", "messages": [user("hi")]}


def test_thinking_and_effort_stand_for_each_other():
    budgets = [{"type": "enabled", "budget_tokens": tokens} for tokens in (1024, 8000, 31_999)]

    efforts = [sent(Messages, thinking=each)["reasoning_effort"] for each in budgets]

    assert efforts == ["low", "medium", "high"]
    assert sent(Chat, reasoning_effort="none")["thinking"] == {"type": "disabled"}


def test_a_deferred_tool_is_offered_once_it_is_loaded():
    tools = [TOOL | {"name": name, "defer_loading": name != "gone"} for name in ("gone", *"abc")]
    changes = [
        {"type": "tool_addition", "tool": {"type": "tool_reference", "name": "b"}},
        {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": TOOL}},
        {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "gone"}},
    ]
    found = user([result("1", [{"type": "tool_reference", "tool_name": "a"}])])

    request = sent(Messages, tools=tools, messages=[found, {"role": "system", "content": changes}])

    assert [tool["function"]["name"] for tool in request["tools"]] == ["a", "b", "f"]


@pytest.mark.parametrize(
    ("dialect", "fields", "name"),
    [
        *((Chat, {name: 2}, name) for name in ("n", "seed", "temperature", "presence_penalty")),
        (Chat, {"unheard_of": 1}, "unheard_of"),
        (Chat, {"service_tier": "flex"}, "service_tier"),
        (Chat, {"response_format": {"type": "json_object"}}, "response_format.type"),
        (Chat, {"tools": [{"type": "custom", "custom": {}}]}, "tools[0].type"),
        (Chat, {"messages": [user("a") | {"name": "Ann"}]}, "messages[0].name"),
        (Chat, {"messages": [user([{"type": "input_audio"}])]}, "messages[0].content[0].type"),
        (Chat, {"messages": [user([text([PNG_PART])])]}, "messages[0].content[0]"),
        (Chat, {"messages": [{"role": "system", "content": [PNG_PART]}]}, "messages[0].content"),
        (
            Chat,
            {"messages": [{"role": "assistant", "tool_calls": [call("a", "{")]}]},
            "messages[0].tool_calls[0].function.arguments",
        ),
        (Messages, {"top_k": 5}, "top_k"),
        (Messages, {"max_tokens": 0}, "max_tokens"),
        (Messages, {"speed": "fast"}, "speed"),
        (
            Messages,
            {"tools": [{"name": "s", "max_uses": 1, "type": "web_search_1"}]},
            "tools[0].type",
        ),
        (
            Messages,
            {"context_management": {"edits": [{"type": "compact_1"}]}},
            "context_management.edits[0].type",
        ),
        (Messages, {"messages": [user("a"), {"role": "assistant", "content": "{"}]}, "messages[1]"),
        (Messages, {"messages": [user([text([PNG_PART])])]}, "messages[0].content[0]"),
        (
            Messages,
            {"messages": [user([result("a", [{"type": "search_result"}])])]},
            "messages[0].content[0].content[0].type",
        ),
    ],
)
def test_a_field_that_cannot_be_carried_is_refused_by_name(dialect, fields, name):
    with pytest.raises(Refused, match=re.escape(f"`{name}` cannot be translated for acme")):
        sent(dialect, **fields)


def test_the_manual_lists_every_field_that_is_left_behind():
    manual = (Path(__file__).parents[2] / "docs/providers.md").read_text()
    _, *sections = (set(re.findall(r"`(\w+)`", part)) for part in manual.split("\n### "))

    assert set(chat_request.LEFT_BEHIND) <= sections[0]
    assert set(LEFT_BEHIND) <= sections[1]
