"""The tool results in a request: all of them, since each is sent again on every later turn."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import json

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE, unreadable
from haltwire.dialects.gates.calls import ToolCall
from haltwire.dialects.gates.mending import output_for
from haltwire.dialects.gates.pieces import READERS, Piece, Result, Speaker, text_in
from haltwire.dialects.messages import Messages
from haltwire.dialects.redacting import redact_request
from haltwire.dialects.redacting_json import decode, encode
from haltwire.dialects.responses import Responses
from haltwire.kernel.errors import Refused
from haltwire.kernel.redaction import Redactor


class Returned(NamedTuple):
    call: ToolCall
    """One that neither the request nor `known` has is only an id."""
    text: str
    is_new: bool
    """The model has had no turn since."""


def results_in(dialect: type[Call], body: bytes, known: Iterable[ToolCall] = ()) -> list[Returned]:
    """Oldest first. `known` are calls that the provider remembers, so the request may lack."""
    calls = {call.id: call for call in known}
    found: list[tuple[ToolCall, str]] = []
    answered = 0
    try:
        for piece in _pieces(dialect, json.decode(body)):
            if isinstance(piece, Result):
                call = calls.get(piece.call_id) or ToolCall(piece.call_id, "", {})
                found.append((call, text_in(piece.content)))
            elif piece is not Speaker.USER:
                answered = len(found)
                if isinstance(piece, ToolCall):
                    calls[piece.id] = piece
    except UNREADABLE as error:
        raise unreadable(error) from None
    return [Returned(*pair, place >= answered) for place, pair in enumerate(found)]


def edit_results(
    dialect: type[Call], body: bytes, edits: Mapping[int, str | Redactor]
) -> tuple[bytes, dict[int, Counter[str]]]:
    """By its place in `results_in`, put a text in a result's stead, or mask it.

    Gives the body, and by place how much was masked.
    """
    masked = {}
    try:
        request, _ = decode(body)
        results = [piece for piece in _pieces(dialect, request) if isinstance(piece, Result)]
        for place, edit in edits.items():
            if isinstance(edit, str):
                _replace(dialect, results[place], edit)
            else:
                masked[place] = _mask(dialect, results[place], edit)
        return encode(request), masked
    except (ValueError, RecursionError) as error:
        raise unreadable(error) from None


def _pieces(dialect: type[Call], request: Any) -> Iterator[Piece]:
    items = request.get(dialect.conversation_field) if isinstance(request, dict) else None
    for item in items if isinstance(items, list) and dialect in READERS else ():
        try:
            yield from READERS[dialect](item) if isinstance(item, dict) else ()
        except Refused:
            problem = f"A tool call in `{dialect.conversation_field}` is malformed. Correct it."
            raise Refused("bad_request", problem) from None


def _replace(dialect: type[Call], result: Result, text: str) -> None:
    content: object = text
    if dialect is Responses:
        kind = str(result.holder["type"]).removesuffix("_output")
        content = output_for(ToolCall(result.call_id, "", {}, kind=kind), text).get("output", text)
    result.holder[result.field] = content


def _mask(dialect: type[Call], result: Result, redactor: Redactor) -> Counter[str]:
    """As a request of its own, so that its images and ids are left as they are anywhere else."""
    is_block = dialect is Messages
    item = {"role": "user", "content": [result.holder]} if is_block else result.holder
    alone, counts = redact_request(dialect, encode({dialect.conversation_field: [item]}), redactor)
    if counts:
        (item,) = decode(alone)[0][dialect.conversation_field]
        result.holder.update(item["content"][0] if is_block else item)
    return counts
