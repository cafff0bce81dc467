"""The last rounds of calls and results in a request, decoded from the end as far as needed."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import msgspec

from haltwire.dialects.call import Call
from haltwire.dialects.chat import Chat
from haltwire.dialects.decoding import UNREADABLE, fields_of
from haltwire.dialects.gates import chat_calls, messages, responses_items
from haltwire.dialects.gates.calls import ToolCall
from haltwire.dialects.gates.reading import Json
from haltwire.dialects.messages import Messages
from haltwire.dialects.responses import Responses
from haltwire.kernel.errors import Refused

_ODD = (*UNREADABLE, ValueError, Refused)
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])
_OPEN, _CLOSE = "<system-reminder>", "</system-reminder>"


class _Speaker(Enum):
    USER = "user"
    MODEL = "assistant"


@dataclass(frozen=True)
class _Result:
    call_id: str
    content: object


_Piece = _Speaker | ToolCall | _Result


@dataclass
class _Round:
    """One turn of the model's and what came back, each last first."""

    calls: list[ToolCall] = field(default_factory=list)
    results: list[_Result] = field(default_factory=list)
    has_user: bool = False
    has_model: bool = False

    def pairs(self) -> Iterator[tuple[ToolCall, object]]:
        by_id: dict[str, deque[ToolCall]] = defaultdict(deque)
        for call in self.calls:
            by_id[call.id].appendleft(call)
        for result in reversed(self.results):
            calls = by_id[result.call_id]
            yield calls.popleft() if calls else ToolCall(result.call_id, "", {}), result.content


def trailing_results(dialect: type[Call], body: bytes) -> list[tuple[ToolCall, str]]:
    """The results after the model's last turn. A call that the request lacks has only its id."""
    return [(call, _text(content)) for call, content in next(_rounds(dialect, body)).pairs()]


def repeats(dialect: type[Call], body: bytes) -> int:
    """How many of the last rounds in a row had the same calls with the same results."""
    count, last = 0, None
    for round in _rounds(dialect, body):
        if round.has_user or not (round.calls and round.results):
            break
        try:
            summary = sorted(_summary(call, content) for call, content in round.pairs())
        except RecursionError:
            break
        if count and summary != last:
            break
        count, last = count + 1, summary
    return count


def _rounds(dialect: type[Call], body: bytes) -> Iterator[_Round]:
    round = _Round()
    for piece in _pieces_from_the_end(dialect, body):
        is_models = piece is _Speaker.MODEL or isinstance(piece, ToolCall)
        if round.has_model and not is_models:
            yield round
            round = _Round()
        round.has_model |= is_models
        round.has_user |= piece is _Speaker.USER
        if isinstance(piece, ToolCall):
            round.calls.append(piece)
        elif isinstance(piece, _Result):
            round.results.append(piece)
    yield round


def _pieces_from_the_end(dialect: type[Call], body: bytes) -> Iterator[_Piece]:
    try:
        read, items = _READERS[dialect], _ITEMS.decode(fields_of(body)[dialect.conversation_field])
    except (*_ODD, KeyError):
        return
    for raw in reversed(items):
        pieces: list[_Piece] = []
        with suppress(*_ODD):
            if isinstance(item := json.loads(bytes(raw)), dict):
                pieces.extend(read(item))
        yield from reversed(pieces)


def _chat_pieces(message: Json) -> Iterator[_Piece]:
    yield from _speaker(message.get("role"), message.get("content"))
    if message.get("role") in ("tool", "function"):
        yield _Result(str(message.get("tool_call_id") or ""), message.get("content"))
    elif message.get("role") == "assistant":
        yield from chat_calls.calls_in(message)


def _responses_pieces(item: Json) -> Iterator[_Piece]:
    kind = str(item.get("type"))
    yield from _speaker(item.get("role"), item.get("content"))
    if kind.endswith("_call_output"):
        yield _Result(str(item.get("call_id") or item.get("id") or ""), item.get("output"))
    elif responses_items.is_call(item):
        yield responses_items.call_of(item)
    elif kind == "reasoning":
        yield _Speaker.MODEL


def _messages_pieces(message: Json) -> Iterator[_Piece]:
    others = []
    for block in _parts(message.get("content")):
        if isinstance(block, dict) and block.get("type") == "tool_result":
            yield _Result(str(block.get("tool_use_id") or ""), block.get("content"))
        elif isinstance(block, dict) and messages.is_call(block):
            if message.get("role") == "assistant":
                yield messages.call_of(block)
        else:
            others.append(block)
    yield from _speaker(message.get("role"), others)


_READERS: Mapping[type[Call], Callable[[Json], Iterator[_Piece]]] = {
    Chat: _chat_pieces,
    Responses: _responses_pieces,
    Messages: _messages_pieces,
}


def _speaker(role: object, content: object) -> Iterator[_Speaker]:
    if role == "assistant":
        yield _Speaker.MODEL
    elif role == "user" and (_without_reminders(_text(content)) or _media(content)):
        yield _Speaker.USER


def _parts(content: object) -> list[Any]:
    return content if isinstance(content, list) else [] if content is None else [content]


def _text(content: object) -> str:
    """All the text that a model would read, including that in documents and search results."""
    texts, pending = [], [content]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, list):
            pending += reversed(part)
        elif isinstance(part, dict):
            pending += map(part.get, ("stderr", "stdout", "content", "source", "text"))
            if part.get("type") == "text":
                pending.append(part.get("data"))
    return "\n".join(filter(None, texts))


def _media(content: object) -> list[Json]:
    """The parts that are more than text, so that two screenshots are not the same result."""
    return [
        {key: value for key, value in part.items() if key != "cache_control"}
        for part in _parts(content)
        if isinstance(part, dict) and "text" not in part
    ]


def _without_reminders(text: str) -> str:
    first, *rest = text.split(_OPEN)
    kept = [first, *(after.split(_CLOSE, 1)[-1] for after in rest)]
    return "".join(piece.strip() for piece in kept)


def _summary(call: ToolCall, content: object) -> str:
    result: object = _without_reminders(_text(content))
    with suppress(ValueError):
        result = json.loads(str(result))
    what = call.namespace, call.name, call.arguments, result, _media(content)
    return json.dumps(what, sort_keys=True)
