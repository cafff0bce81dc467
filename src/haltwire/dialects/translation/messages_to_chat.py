"""A client of Anthropic messages, and a provider of chat completions: the request."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct, json

from haltwire.dialects.chat import Chat
from haltwire.dialects.translation.blocks import Tool
from haltwire.dialects.translation.fields import (
    EMPTY,
    HINT,
    Strict,
    Target,
    Uncarried,
    present,
    read,
    read_request,
)
from haltwire.dialects.translation.messages_turns import Effort, Message, Transcriber

LEFT_BEHIND = {
    **dict.fromkeys(("metadata", "cache_control", "diagnostics"), HINT),
    "service_tier": "auto",
    "speed": "standard",
    "mcp_servers": [],
}
_EFFORTS = ((4096, "low"), (16_384, "medium"))
"""The effort that stands for a thinking budget below each size."""


class _Choice(Strict):
    type: Literal["auto", "any", "none", "tool"]
    name: str = ""
    disable_parallel_tool_use: bool = False


class _Thinking(Strict):
    type: Literal["adaptive", "disabled", "enabled"]
    budget_tokens: int = 0
    display: Any = None


class _Format(Strict):
    type: Literal["json_schema"]
    schema: Raw


class _Output(Strict):
    effort: Effort | None = None
    format: _Format | None = None


class _Edit(Struct):
    type: Annotated[str, Meta(pattern="^clear_thinking_")]


class _Context(Strict):
    edits: tuple[_Edit, ...] = ()


class _Request(Strict):
    model: str
    messages: list[Message]
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    system: Raw = EMPTY
    tools: tuple[Raw, ...] = ()
    tool_choice: _Choice | None = None
    stream: bool = False
    temperature: float | None = None
    top_p: float | None = None
    stop_sequences: tuple[str, ...] = ()
    thinking: _Thinking | None = None
    output_config: _Output | None = None
    output_format: _Format | None = None
    context_management: _Context | None = None


class _Kind(Struct, gc=False):
    type: Literal["custom"] | None = None


_REQUEST = json.Decoder(_Request, strict=False)
_KIND = json.Decoder(_Kind)
_TOOL = json.Decoder(Tool)


def messages_to_chat(body: bytes, target: Target) -> Chat:
    request = read_request(_REQUEST, body, LEFT_BEHIND)
    tools = [_read_tool(raw, f"tools[{index}]") for index, raw in enumerate(request.tools)]
    chat = Transcriber(tools, request.system, request.messages)
    output, choice = request.output_config or _Output(), request.tool_choice or _Choice("auto")
    offered = [_function(tool) for tool in chat.offered()]
    fields = present(
        model=target.model,
        messages=chat.messages,
        tools=offered or None,
        tool_choice=_tool_choice(choice, bool(offered)),
        parallel_tool_calls=False if offered and choice.disable_parallel_tool_use else None,
        temperature=request.temperature,
        top_p=request.top_p,
        stop=request.stop_sequences or None,
        reasoning_effort=_effort(chat.effort or output.effort, request.thinking),
        response_format=_response_format(output.format or request.output_format),
        stream=request.stream or None,
        stream_options={"include_usage": True} if request.stream else None,
        **{target.limit_field or Chat.limit_fields[0]: target.limit(request.max_tokens)},
    )
    return Chat(json.encode(fields))


def _read_tool(raw: Raw, at: str) -> Tool:
    try:
        return read(_TOOL, raw, at)
    except Uncarried:
        read(_KIND, raw, at)  # A hosted tool is better named by its type than by its options.
        raise


def _function(tool: Tool) -> dict[str, Any]:
    function = present(
        name=tool.name,
        description=tool.description or None,
        parameters=tool.input_schema,
        strict=tool.strict or None,
    )
    return {"type": "function", "function": function}


def _tool_choice(choice: _Choice, has_tools: bool) -> object:
    if choice.type == "tool":
        return {"type": "function", "function": {"name": choice.name}}
    if choice.type == "any":
        return "required"
    return "none" if choice.type == "none" and has_tools else None


def _effort(effort: Effort | None, thinking: _Thinking | None) -> str | None:
    """High is Anthropic's default. Clients send it unasked, and many models refuse any effort."""
    if effort not in (None, "high"):
        return effort
    if thinking and thinking.type == "enabled":
        return next((name for below, name in _EFFORTS if thinking.budget_tokens < below), "high")
    return None


def _response_format(format: _Format | None) -> dict[str, Any] | None:
    if format is None:
        return None
    schema = {"name": "output", "schema": format.schema, "strict": True}
    return {"type": "json_schema", "json_schema": schema}
