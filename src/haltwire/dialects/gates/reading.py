"""JSON and events, read so that no client can find in them what the gate did not."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from haltwire.kernel.errors import Refused

Json = dict[str, Any]

_OTHER_LINES = (b"event:", b"id:", b"retry:", b":")


@dataclass(frozen=True)
class _Ambiguous:
    """An object that repeats a key. Parsers differ on which one counts, so it is no dict."""

    members: Json


def _object(pairs: list[tuple[str, Any]]) -> Json | _Ambiguous:
    members = dict(pairs)
    return members if len(members) == len(pairs) else _Ambiguous(members)


parse = json.JSONDecoder(object_pairs_hook=_object).decode
dump = json.JSONEncoder(separators=(",", ":"), default=lambda twice: twice.members).encode


def garbled(what: str) -> Refused:
    return Refused(
        "provider_error",
        f"The provider's reply has {what}, so its tool calls cannot be judged. Try again.",
    )


@contextmanager
def refusing_depth() -> Iterator[None]:
    """What was only just shallow enough to read can be too deep to compare or to write again."""
    try:
        yield
    except RecursionError:
        raise garbled("JSON that is nested too deeply") from None


def object_of(value: object) -> Json:
    """Here and in `objects_of`, null is the same as empty."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise garbled("a repeated key, or another value where an object belongs")
    return value


def objects_of(value: object) -> list[Json]:
    if not isinstance(value, list | None):
        raise garbled("another value where a list belongs")
    return [object_of(item) for item in value or ()]


def text_of(value: object) -> str:
    if not isinstance(value, str | None):
        raise garbled("another value where text belongs")
    return value or ""


def index_of(value: object) -> int | None:
    if value is None or (type(value) is int and value >= 0):
        return value
    raise garbled("an index that is no whole number")


def decode(data: bytes) -> Json:
    try:
        return object_of(parse(data.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        raise garbled("JSON that cannot be read") from None


def split_events(events: bytes) -> Iterator[bytes]:
    lines: list[bytes] = []
    for line in events.splitlines(keepends=True):
        lines.append(line)
        if line[0] in b"\r\n":
            yield b"".join(lines)
            lines = []
    if lines:
        yield b"".join(lines)


def data_of(event: bytes) -> bytes:
    data = []
    for line in event.removeprefix(BOM_UTF8).splitlines():
        if line.startswith(b"data:"):
            data.append(line[5:])
        elif line.strip() and not line.startswith(_OTHER_LINES):
            raise garbled("a line that is no part of an event")
    return b"\n".join(data).strip()


def untyped_event(data: Json) -> bytes:
    return f"data: {dump(data)}\n\n".encode()


def typed_event(data: Json) -> bytes:
    kind = text_of(data.get("type"))
    name = f"event: {kind}\n" if kind and kind.isprintable() else ""
    return name.encode() + untyped_event(data)
