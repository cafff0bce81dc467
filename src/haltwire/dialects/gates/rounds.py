"""Whether a request is going round in circles, decoded from its end as far as needed."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE, fields_of
from haltwire.dialects.gates.calls import ToolCall
from haltwire.dialects.gates.pieces import (
    READERS,
    Piece,
    Result,
    Speaker,
    media_in,
    text_in,
    without_reminders,
)
from haltwire.kernel.errors import Refused

_ODD = (*UNREADABLE, ValueError, Refused)
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])


@dataclass
class _Round:
    """One turn of the model's and what came back, each last first."""

    calls: list[ToolCall] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    has_user: bool = False
    has_model: bool = False

    def pairs(self) -> Iterator[tuple[ToolCall, object]]:
        by_id: dict[str, deque[ToolCall]] = defaultdict(deque)
        for call in self.calls:
            by_id[call.id].appendleft(call)
        for result in reversed(self.results):
            calls = by_id[result.call_id]
            yield calls.popleft() if calls else ToolCall(result.call_id, "", {}), result.content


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
        is_models = piece is Speaker.MODEL or isinstance(piece, ToolCall)
        if round.has_model and not is_models:
            yield round
            round = _Round()
        round.has_model |= is_models
        round.has_user |= piece is Speaker.USER
        if isinstance(piece, ToolCall):
            round.calls.append(piece)
        elif isinstance(piece, Result):
            round.results.append(piece)
    yield round


def _pieces_from_the_end(dialect: type[Call], body: bytes) -> Iterator[Piece]:
    try:
        read, items = READERS[dialect], _ITEMS.decode(fields_of(body)[dialect.conversation_field])
    except (*_ODD, KeyError):
        return
    for raw in reversed(items):
        pieces: list[Piece] = []
        with suppress(*_ODD):
            if isinstance(item := json.loads(bytes(raw)), dict):
                pieces.extend(read(item))
        yield from reversed(pieces)


def _summary(call: ToolCall, content: object) -> str:
    result: object = without_reminders(text_in(content))
    with suppress(ValueError):
        result = json.loads(str(result))
    what = call.namespace, call.name, call.arguments, result, media_in(content)
    return json.dumps(what, sort_keys=True)
