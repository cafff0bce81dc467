"""LlamaIndex's messages as a hold reads them, and the counts in its replies."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from llama_index.core.base.llms.types import (
    CachePoint,
    ChatMessage,
    ChatResponse,
    CitableBlock,
    CompletionResponse,
    ImageBlock,
    TextBlock,
    ToolCallBlock,
)

from haltwire.adapters.counts import fields_of, used_in
from haltwire.adapters.reading import Reading, Role, edited
from haltwire.wire.gate import Used

Prompt = str | Sequence[ChatMessage]
Reply = ChatResponse | CompletionResponse

_ROLES: Mapping[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "chatbot": "assistant",
    "model": "assistant",
}
_MEDIA = ("audio", "video", "document")


def copied(prompt: Prompt, reading: Reading) -> Prompt:
    if isinstance(prompt, str):
        return reading.said(prompt)
    return [_message(message, reading) for message in prompt]


def _message(message: ChatMessage, reading: Reading) -> ChatMessage:
    more = message.additional_kwargs
    if more:
        reading.extra.append(more)
    if message.role.value in ("tool", "function"):
        read = reading.result_of(more.get("tool_call_id"), more.get("name", ""))
    else:
        read = reading.speech_of(_ROLES.get(message.role.value, "user"))
    return edited(message, "blocks", [_block(b, reading, read) for b in message.blocks])


def _block(block: Any, reading: Reading, read: Callable[[str], str]) -> Any:
    match block:
        case TextBlock():
            return edited(block, "text", read(block.text))
        case CitableBlock():
            reading.extra.append((block.title, block.source))
            content = [_block(each, reading, read) for each in block.content]
            return edited(block, "content", content)
        case ToolCallBlock():
            reading.called(block.tool_call_id, block.tool_name, block.tool_kwargs)
        case ImageBlock():
            reading.images += 1
        case CachePoint():
            reading.long_cache |= block.cache_control.ttl == "1h"
        case _ if block.block_type in _MEDIA:
            reading.opaque = True
        case _:
            reading.extra.append(block)
    return block


class Counts:
    """Gathered from a reply, or from each piece of one, as OpenAI and Anthropic write them."""

    def __init__(self) -> None:
        self._usage: dict[str, Any] = {}
        self._about: dict[str, str] = {}

    def read(self, reply: Reply) -> None:
        raw = fields_of(reply.raw)
        for body in (raw, fields_of(raw.get("message")), fields_of(raw.get("response"))):
            if usage := fields_of(body.get("usage")):
                self._usage |= {name: count for name, count in usage.items() if count is not None}
                for name in ("id", "model", "service_tier"):
                    self._about[name] = body.get(name) or self._about.get(name, "")
        if raw.get("type") == "message_delta" and "cache_read_input_tokens" not in self._usage:
            self._usage.clear()  # The cache's counts were in an event that LlamaIndex dropped.
        if "prompt_tokens" in reply.additional_kwargs and not self._about:
            self._usage |= reply.additional_kwargs  # Where other providers' classes put them.

    @property
    def used(self) -> Used | None:
        return used_in({**self._about, "usage": self._usage})
