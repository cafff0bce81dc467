"""Read a chat request as a conversation of alternating turns, for any provider that wants one."""

import re
from typing import Any, Literal

from msgspec import DecodeError, Raw, Struct, json

from haltwire.dialects.prompt import NO_VALUE
from haltwire.dialects.translation.blocks import Document, Image, Text, Tool, ToolUse
from haltwire.dialects.translation.chat_parts import read_parts
from haltwire.dialects.translation.fields import (
    EMPTY,
    HINT,
    NULL,
    Strict,
    Uncarried,
    read_request,
)

LEFT_BEHIND = {
    **dict.fromkeys(("metadata", "user", "safety_identifier", "stream_options"), HINT),
    **dict.fromkeys(("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"), HINT),
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "logit_bias": {},
    "logprobs": False,
    "top_logprobs": 0,
    "n": 1,
    "modalities": ["text"],
    "store": False,
    "verbosity": "medium",
    "temperature": 1,
    "top_p": 1,
    "response_format": {"type": "text"},
}

_NO_PARAMETERS = Raw(b'{"type":"object","properties":{}}')
_NOT_IN_AN_ID = re.compile(r"[^A-Za-z0-9_-]")


class _Called(Strict):
    name: str
    arguments: str
    parsed_arguments: Any = None


class _ToolCall(Strict):
    id: str
    function: _Called
    type: Literal["function"] | None = None
    index: Any = None


class _Message(Strict):
    """Clients send a reply back whole, with the empty fields and copies that they added to it."""

    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Raw = NULL
    refusal: Raw = NULL
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None
    name: str | None = None
    annotations: Any = None
    parsed: Any = None
    audio: None = None
    function_call: None = None


class _Function(Strict):
    name: str
    description: Raw = NULL
    parameters: Raw = NULL
    strict: bool | None = None


class _Tool(Strict):
    type: Literal["function"]
    function: _Function
    cache_control: Any = None


class _Named(Strict):
    name: str


class NamedChoice(Strict):
    type: Literal["function"]
    function: _Named


class _Schema(Strict):
    schema: dict[str, Raw]
    name: str = ""
    description: str | None = None
    strict: bool | None = None


class _Format(Strict):
    type: Literal["json_schema"]
    json_schema: _Schema


class Options(Strict):
    """A direction must carry or refuse each of these but the last, which asks for nothing."""

    model: str
    messages: list[_Message]
    tools: tuple[_Tool, ...] = ()
    tool_choice: Literal["auto", "none", "required"] | NamedChoice = "auto"
    parallel_tool_calls: bool = True
    max_completion_tokens: int | None = None
    max_tokens: int | None = None
    stream: bool = False
    temperature: float | None = None
    top_p: float | None = None
    stop: str | tuple[str, ...] = ()
    reasoning_effort: Literal["none", "low", "medium", "high", "xhigh", "max"] | None = None
    response_format: _Format | None = None
    service_tier: Literal["auto", "default"] = "auto"

    @property
    def limit(self) -> int | None:
        return self.max_completion_tokens or self.max_tokens

    @property
    def stops(self) -> tuple[str, ...]:
        return (self.stop,) if isinstance(self.stop, str) else self.stop

    @property
    def output_schema(self) -> dict[str, Any] | None:
        if self.response_format is None:
            return None
        given = self.response_format.json_schema
        if not given.description:
            return given.schema
        own = json.decode(given.schema.get("description", EMPTY))
        both = dict.fromkeys(filter(None, (given.description, str(own or ""))))
        return {**given.schema, "description": "\n\n".join(both)}


class ToolResult(Strict, tag="tool_result"):
    tool_use_id: str
    content: tuple[Text | Image | Document, ...] = ()


Block = Text | Image | Document | ToolUse | ToolResult


class Turn(Struct, gc=False):
    role: Literal["user", "assistant"]
    content: list[Block]


class Conversation(Struct, gc=False):
    options: Options
    system: list[Text]
    turns: list[Turn]
    tools: list[Tool]


_OPTIONS = json.Decoder(Options, strict=False)
_OBJECT = json.Decoder(dict[str, Raw])


def read_chat(body: bytes) -> Conversation:
    """Raises `Uncarried`."""
    options = read_request(_OPTIONS, body, LEFT_BEHIND)
    chat = Conversation(options, [], [], [_tool(tool) for tool in options.tools])
    for index, message in enumerate(options.messages):
        at = f"messages[{index}]"
        if message.name and message.role != "tool":  # There, it repeats the call's.
            raise Uncarried(f"{at}.name")
        if message.tool_calls and message.role != "assistant":
            raise Uncarried(f"{at}.tool_calls", "only an assistant makes them")
        parts = read_parts(message.content, f"{at}.content") + read_parts(
            message.refusal, f"{at}.refusal"
        )
        if message.role == "tool":
            _add(chat.turns, "user", [ToolResult(_id(message.tool_call_id or ""), tuple(parts))])
        elif message.role in ("user", "assistant"):
            _add(chat.turns, message.role, [*parts, *_uses(message.tool_calls or [], at)])
        elif len(texts := [part for part in parts if isinstance(part, Text)]) == len(parts):
            chat.system += texts
        else:
            raise Uncarried(f"{at}.content", "a system prompt holds only text")
    return chat


def _add(turns: list[Turn], role: Literal["user", "assistant"], blocks: list[Block]) -> None:
    if turns and turns[-1].role == role:
        turns[-1].content += blocks
    elif blocks:
        turns.append(Turn(role, blocks))


def _tool(tool: _Tool) -> Tool:
    function = tool.function
    schema = function.parameters if len(function.parameters) > len(NULL) else _NO_PARAMETERS
    description = NO_VALUE if function.description == NULL else function.description
    return Tool(function.name, schema, description, function.strict or None, tool.cache_control)


def _uses(calls: list[_ToolCall], at: str) -> list[ToolUse]:
    uses = []
    for index, call in enumerate(calls):
        arguments = call.function.arguments.strip() or "{}"
        try:
            _OBJECT.decode(arguments)
        except DecodeError:
            field = f"{at}.tool_calls[{index}].function.arguments"
            raise Uncarried(field, "it is not a JSON object") from None
        uses.append(ToolUse(_id(call.id), call.function.name, Raw(arguments.encode())))
    return uses


def _id(id: str) -> str:
    """Another provider may have made it, earlier in the conversation."""
    return _NOT_IN_AN_ID.sub(lambda found: f"_{ord(found[0]):x}_", id)
