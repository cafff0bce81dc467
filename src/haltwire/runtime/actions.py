"""A tool call's arguments, in the three forms that are needed of them, and excerpts for people."""

import re
from collections.abc import Collection
from hashlib import sha256
from typing import Any, NamedTuple

from msgspec import Raw, json, to_builtins

from haltwire.dialects.decoding import UNREADABLE
from haltwire.kernel.disguises import uncoloured
from haltwire.kernel.errors import Refused
from haltwire.kernel.redaction import Detector, mask_secrets, may_hold_secrets, redactor_for
from haltwire.kernel.verdicts import Io

MAX_DEPTH = 100
EXCERPT_CHARACTERS = 4000

_TOKEN_IN_PATH = re.compile(r"(?<=/)(?=[\w:-]*?[a-z])(?=[\w:-]*?[A-Z])(?=[\w:-]*?\d)[\w:-]{24,}")
"""Webhooks and some APIs take their key as a part of the path, with no name to know it by."""
_PASSWORD_IN_QUERY = re.compile(
    r"""(\b(?:password | identified (?:\s+with\s+\w+)? \s+by) \s+ | \Aauth \s (?:\S+\s)?)
    (?: e?'[^\s;]+' | "[^\s;]+" | (?<=by\s)\w+ | (?<!password\s)\S+\Z )""",
    re.VERBOSE | re.IGNORECASE,
)
"""One word at most, so that it can hide nothing from an approver."""
_EXACT = json.Decoder(float_hook=Raw)
_PLAIN = json.Decoder(float_hook=float)


class Arguments(NamedTuple):
    value: dict[str, object]
    """For rules to read."""
    canonical: bytes
    """The same for the same call, however its keys were ordered and spaced."""
    shown: Raw
    """For the record and for people, with secrets masked."""
    has_secrets: bool

    @classmethod
    def read(cls, text: Raw | bytes) -> "Arguments":
        exact = read_object(text, "arguments")
        canonical = json.encode(exact, order="sorted")
        masked = mask_secrets(exact) if may_hold_secrets(canonical) else exact
        return cls(_PLAIN.decode(text), canonical, Raw(json.encode(masked)), masked is not exact)

    def without(self, names: Collection[str]) -> "Arguments":
        if not names:
            return self
        members = json.decode(self.canonical, type=dict[str, Raw])
        return self.read(json.encode({k: v for k, v in members.items() if k not in names}))

    def digest(self, *context: str) -> str:
        return sha256(json.encode(context) + self.canonical).hexdigest()


def shown_io(io: Io) -> dict[str, str]:
    """For the record. Each field is masked before it is cut, or half a match would show."""
    start = {name: text[: 2 * EXCERPT_CHARACTERS] for name, text in to_builtins(io).items()}
    if io.kind == "http":
        start["path"] = _TOKEN_IN_PATH.sub("[SECRET]", start["path"])
    if io.statement:
        start["statement"] = _PASSWORD_IN_QUERY.sub(r"\1[SECRET]", start["statement"])
    return {name: text[:EXCERPT_CHARACTERS] for name, text in mask_secrets(start).items()}


def shown_result(result: str, redact: frozenset[Detector]) -> dict[str, object]:
    """Its start as the model would read it, likewise masked before it is cut."""
    start: str = mask_secrets(uncoloured(result[: 2 * EXCERPT_CHARACTERS]))
    if redact:
        start = redactor_for(redact).text(start)
    return {"characters": len(result), "start": start[:EXCERPT_CHARACTERS]}


def read_object(text: Raw | bytes, field: str) -> dict[str, object]:
    """A free-form object, with each fraction still as its digits."""
    try:
        value = _EXACT.decode(text)
    except UNREADABLE as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise Refused("bad_request", f"`{field}` cannot be read: {cause}.") from None
    if not isinstance(value, dict):
        raise Refused("bad_request", f"`{field}` must be a JSON object.")
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
        if not level:
            return value
    raise Refused("bad_request", f"`{field}` is nested over {MAX_DEPTH} deep. Flatten it.")
