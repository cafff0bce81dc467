"""One item of a request's conversation as who spoke, what was called and what came back."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from haltwire.dialects.call import Call
from haltwire.dialects.chat import Chat
from haltwire.dialects.gates import chat_calls, messages, responses_items
from haltwire.dialects.gates.calls import ToolCall
from haltwire.dialects.gates.reading import Json
from haltwire.dialects.messages import Messages
from haltwire.dialects.responses import Responses

_OPEN, _CLOSE = "<system-reminder>", "</system-reminder>"
_TEXT_FIELDS = ("context", "title", "stderr", "stdout", "content", "source", "text")
"""Last first."""


class Speaker(Enum):
    USER = "user"
    MODEL = "assistant"


@dataclass(frozen=True)
class Result:
    call_id: str
    holder: Json
    field: str

    @property
    def content(self) -> object:
        return self.holder.get(self.field)


Piece = Speaker | ToolCall | Result


def _chat_pieces(message: Json) -> Iterator[Piece]:
    yield from _speaker(message.get("role"), message.get("content"))
    if message.get("role") in ("tool", "function"):
        yield Result(str(message.get("tool_call_id") or ""), message, "content")
    elif message.get("role") == "assistant":
        yield from chat_calls.calls_in(message)


def _responses_pieces(item: Json) -> Iterator[Piece]:
    kind = str(item.get("type"))
    yield from _speaker(item.get("role"), item.get("content"))
    if kind.endswith("_call_output"):
        yield Result(str(item.get("call_id") or item.get("id") or ""), item, "output")
    elif responses_items.is_call(item):
        yield responses_items.call_of(item)
    elif kind == "reasoning":
        yield Speaker.MODEL


def _messages_pieces(message: Json) -> Iterator[Piece]:
    others = []
    for block in _parts(message.get("content")):
        if isinstance(block, dict) and block.get("type") == "tool_result":
            yield Result(str(block.get("tool_use_id") or ""), block, "content")
        elif isinstance(block, dict) and messages.is_call(block):
            if message.get("role") == "assistant":
                yield messages.call_of(block)
        else:
            others.append(block)
    yield from _speaker(message.get("role"), others)


READERS: Mapping[type[Call], Callable[[Json], Iterator[Piece]]] = {
    Chat: _chat_pieces,
    Responses: _responses_pieces,
    Messages: _messages_pieces,
}


def _speaker(role: object, content: object) -> Iterator[Speaker]:
    if role == "assistant":
        yield Speaker.MODEL
    elif role == "user" and (without_reminders(text_in(content)) or media_in(content)):
        yield Speaker.USER


def _parts(content: object) -> list[Any]:
    return content if isinstance(content, list) else [] if content is None else [content]


def text_in(content: object) -> str:
    """All the text that a model would read, including that in documents and search results."""
    texts, pending = [], [content]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, list):
            pending += reversed(part)
        elif isinstance(part, dict):
            pending += map(part.get, _TEXT_FIELDS)
            if part.get("type") == "text":
                pending.append(part.get("data"))
    return "\n".join(filter(None, texts))


def media_in(content: object) -> list[Json]:
    """The parts that are more than text, so that two screenshots are not the same result."""
    return [
        {key: value for key, value in part.items() if key != "cache_control"}
        for part in _parts(content)
        if isinstance(part, dict) and "text" not in part
    ]


def without_reminders(text: str) -> str:
    first, *rest = text.split(_OPEN)
    kept = [first, *(after.split(_CLOSE, 1)[-1] for after in rest)]
    return "".join(piece.strip() for piece in kept)
