"""Redaction of whole bodies: a request to a model, and an MCP tool's arguments and result.

A body with nothing to mask comes back as the same bytes. Any other is written anew, with each
number spelled as it was. It must be JSON, and is decoded only if it may hold a match. If that
fails, these raise `Refused`.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from msgspec import Raw

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import unreadable
from haltwire.dialects.redacting_json import decode, encode
from haltwire.dialects.redacting_layouts import (
    JSON_TEXT,
    KEEP,
    LAYOUTS,
    NAME,
    SIGNATURES,
    SIGNED,
    TEXT,
    UNREAD,
)
from haltwire.kernel.redaction import Redactor

Redacted = tuple[bytes, Counter[str]]
"""The body, and how many of each kind were masked."""
Place = tuple[Any, Any, Any, str]
"""Holder, key, value and kind. With no key, the value is some of the holder's members."""

_is_name = re.compile(r"[\w.:/-]*").fullmatch
_HAS_TEXT = frozenset({str, list, dict})


def redact_request(dialect: type[Call], body: bytes, redactor: Redactor) -> Redacted:
    """For the dialect's count endpoint too."""
    return _redact(body, dialect.path, redactor)


def redact_json(raw: bytes, redactor: Redactor) -> Redacted:
    """For JSON that is text throughout, such as a tool's arguments or a JSON-RPC `error`."""
    return _redact(raw, TEXT, redactor)


def redact_mcp_result(raw: bytes, redactor: Redactor) -> Redacted:
    """For the `result` of a tool call, or of reading a resource or a prompt."""
    return _redact(raw, "mcp", redactor)


def redact_each(
    bodies: Sequence[bytes | Raw], layouts: Sequence[str], redactor: Redactor
) -> dict[int, tuple[bytes, list[str]]]:
    """By index: each body that changes, and the detector behind each of its placeholders.

    Each is judged alone, though all are read together.
    """
    if not (suspects := redactor.worth_decoding(bodies)):
        return {}
    try:
        documents = [_Document(bytes(bodies[index]), layouts[index]) for index in suspects]
        places = [place for document in documents for place in document.places]
        ends = list(accumulate(len(document.places) for document in documents))
        values = ["" if kind is SIGNED else value for _, _, value, kind in places]
        for index, (new, names) in redactor.changed(values).items():
            documents[bisect_right(ends, index)].replace(places[index], new, names)
        # Parsers differ on which of two equal keys wins, so only the one judged is sent on.
        return {
            index: (encode(document.root[0]), document.names)
            for index, document in zip(suspects, documents, strict=True)
            if document.names or document.has_duplicates
        }
    except (ValueError, RecursionError) as error:
        raise unreadable(error) from None


def prompt_text(dialect: type[Call], body: bytes) -> str:
    """All that a model would read in the request, a piece to a line."""
    return _text(body, dialect.path)


def mcp_result_text(raw: bytes) -> str:
    """The same for a tool's `result` or `error`."""
    return _text(raw, "mcp")


def _text(body: bytes, layout: str) -> str:
    try:
        places = _Document(body, layout).places
        text = "\n".join(_strings([value for _, _, value, kind in places if kind != UNREAD]))
    except (ValueError, RecursionError) as error:
        raise unreadable(error) from None
    return text.encode(errors="replace").decode()


def _redact(body: bytes, layout: str, redactor: Redactor) -> Redacted:
    redacted, names = redact_each([body], [layout], redactor).get(0, (body, []))
    return redacted, Counter(names)


class _Document:
    """A decoded body, and the places in it that hold text."""

    def __init__(self, body: bytes, layout: str) -> None:
        value, self.has_duplicates = decode(body)
        self.names: list[str] = []
        self.root = [value]
        self.places: list[Place] = []
        self._visit(self.root, 0, value, layout)

    def replace(self, place: Place, new: Any, names: list[str]) -> None:
        holder, key, old, kind = place
        self.names += names
        if key is not None:
            holder[key] = encode(new).decode() if kind == JSON_TEXT else new
        else:
            for name in old.keys() - new.keys():
                del holder[name]
            holder.update(new)

    def _visit(self, holder: Any, key: Any, value: Any, kind: str) -> None:
        if kind in LAYOUTS:
            if type(value) is dict:
                return self._visit_members(value, kind)
            if type(value) is list:
                for index, item in enumerate(value):
                    if type(item) is dict:
                        self._visit_members(item, kind)
                    else:
                        self._visit(value, index, item, kind)
                return None
        elif kind is JSON_TEXT:
            value, kind = self._unwrapped(holder, key)
        elif kind is SIGNED and not any(map(holder.get, SIGNATURES)):
            kind = TEXT
        if type(value) in _HAS_TEXT:
            self.places.append((holder, key, value, kind))

    def _visit_members(self, members: dict[str, Any], name: str) -> None:
        """Runs for every message, so the commonest members are dealt with here."""
        layout = LAYOUTS[name]
        if "type" in members and type(kind := members["type"]) is str:
            layout = LAYOUTS.get(f"{name}:{kind}", layout)
        unlisted = {}
        for key, value in members.items():
            kind = layout.get(key) or layout.get("*")
            if kind is None:
                if type(value) in _HAS_TEXT or not key.isidentifier():
                    unlisted[key] = value
            elif kind is KEEP:
                continue
            elif type(value) is not str or kind is JSON_TEXT or kind is SIGNED:
                self._visit(members, key, value, kind)
            elif kind is not NAME or not (value.isidentifier() or _is_name(value)):
                self.places.append((members, key, value, kind))
        if unlisted:
            self.places.append((members, None, unlisted, TEXT))

    def _unwrapped(self, holder: dict[str, Any], key: str) -> tuple[Any, str]:
        """Arguments that a model cut short or garbled are plain text."""
        if type(value := holder[key]) is not str:
            return value, TEXT
        try:
            inner, has_duplicates = decode(value.encode())
        except (ValueError, RecursionError):
            return value, TEXT
        if has_duplicates:
            self.has_duplicates = True
            holder[key] = encode(inner).decode()
        return inner, JSON_TEXT


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, list):
            pending += reversed(item)
        elif isinstance(item, dict):
            for key, member in reversed(item.items()):
                pending += (member, key)
