"""A client of chat completions, and a provider of Anthropic messages."""

from typing import Any

from msgspec import Raw, Struct, json

from haltwire.dialects.decoding import decode_reply
from haltwire.dialects.messages import Messages
from haltwire.dialects.translation.chat_reply import KEEPALIVE, ChatWriter
from haltwire.dialects.translation.chat_request import NamedChoice, Options, read_chat
from haltwire.dialects.translation.fields import NULL, Target, Uncarried, present

_FINISH_REASONS = {
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


def chat_to_messages(body: bytes, target: Target) -> Messages:
    chat = read_chat(body)
    options, schema = chat.options, chat.options.output_schema
    if (options.temperature or 0) > 1:
        raise Uncarried("temperature", "it takes at most 1")
    thinks = options.reasoning_effort != "none"
    output = present(
        effort=options.reasoning_effort if thinks else None,
        format=None if schema is None else {"type": "json_schema", "schema": schema},
    )
    request = present(
        model=target.model,
        max_tokens=target.limit(options.limit),
        system=chat.system or None,
        tools=chat.tools or None,
        tool_choice=_tool_choice(options),
        messages=chat.turns,
        temperature=options.temperature,
        top_p=options.top_p,
        stop_sequences=options.stops or None,
        thinking=None if thinks else {"type": "disabled"},
        output_config=output or None,
        stream=options.stream or None,
    )
    call = Messages(json.encode(request))
    call.needs_limit = call.limit is None
    return call


def _tool_choice(options: Options) -> dict[str, Any] | None:
    choice = options.tool_choice
    if choice == "none":
        return {"type": "none"} if options.tools else None
    one_at_most = {} if options.parallel_tool_calls else {"disable_parallel_tool_use": True}
    if isinstance(choice, NamedChoice):
        return {"type": "tool", "name": choice.function.name, **one_at_most}
    if choice == "required":
        return {"type": "any", **one_at_most}
    return {"type": "auto", **one_at_most} if options.tools and one_at_most else None


class _Block(Struct, gc=False):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")


class _Message(Struct, gc=False):
    content: list[_Block]
    stop_reason: str | None = None


class _Delta(Struct, gc=False):
    text: Raw = NULL
    partial_json: str | None = None
    stop_reason: str | None = None


class _Event(Struct, gc=False):
    type: str = ""
    index: int = 0
    content_block: _Block | None = None
    delta: _Delta | None = None


_MESSAGE = json.Decoder(_Message)
_EVENT = json.Decoder(_Event)


class ChatFromMessages(ChatWriter):
    def _whole(self, body: bytes) -> object:
        message = decode_reply(_MESSAGE, body)
        self.finish_reason = _FINISH_REASONS.get(message.stop_reason or "", "stop")
        uses = [block for block in message.content if block.type == "tool_use"]
        calls = [(use.id, use.name, bytes(use.input).decode()) for use in uses]
        return self.completion("".join(block.text for block in message.content), calls)

    def _event(self, data: bytes) -> bytes:
        event = decode_reply(_EVENT, data) if data else _Event()
        if delta := event.delta:
            if delta.text != NULL:
                return self.text(delta.text)
            if delta.partial_json is not None:
                return self.arguments(event.index, delta.partial_json)
            if delta.stop_reason:
                self.finish_reason = _FINISH_REASONS.get(delta.stop_reason, "stop")
                return b""
        elif block := event.content_block:
            if block.type != "tool_use":
                return self.text(block.text) if block.text else b""
            begun = self.call(event.index, block.id, block.name)
            given = bytes(block.input).decode() if json.decode(block.input) else ""
            return begun + self.arguments(event.index, given)
        match event.type:
            case "message_start":
                return self.opening()
            case "content_block_stop":
                return self.end_of_block(event.index)
            case "message_stop":
                return self._end()
            case "error":
                return self._failure(data)
        return KEEPALIVE  # A ping, or thinking, which chat has no place for.
