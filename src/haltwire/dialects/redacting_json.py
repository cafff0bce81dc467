"""JSON that is decoded and written again without respelling a number or overlooking a key."""

import json as exact_json
import re
from typing import Any

from msgspec import DecodeError, Raw, json

_DECODER = json.Decoder(float_hook=Raw)
_MINUS_ZERO = re.compile(rb"-0\s*(?:[,\]}]|\Z)")
"""The one number that msgspec would respell."""


def decode(data: bytes) -> tuple[Any, bool]:
    """The value, and whether a member was dropped for having the same key as a later one.

    Raises ValueError or RecursionError.
    """
    try:
        value = _DECODER.decode(data)
    except DecodeError:
        return _decode_slowly(data)
    again = json.encode(value)
    # A member that was dropped took its quotes with it, unless escaped ones make up for them.
    if again == data or (
        again.count(b'"') == data.count(b'"')
        and data.rfind(b"\\u0022") < 0  # Twice as fast as `in`.
        and (not _MINUS_ZERO.search(data) or again.count(b"-0") == data.count(b"-0"))
    ):
        return value, False
    return _decode_slowly(data)


def _decode_slowly(data: bytes) -> tuple[Any, bool]:
    dropped = False

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal dropped
        unique = dict(pairs)
        dropped |= len(unique) != len(pairs)
        return unique

    value = exact_json.loads(
        data.decode("utf-8-sig"),
        object_pairs_hook=members,
        parse_float=Raw,
        parse_int=Raw,
        parse_constant=Raw,
    )
    return value, dropped


def encode(value: Any) -> bytes:
    try:
        return json.encode(value)
    except UnicodeEncodeError:
        return json.encode(_escaped(value))


def _escaped(value: Any) -> Any:
    """Tools cut text in the middle of an emoji, and only an escape can spell the half."""
    if isinstance(value, str):
        return Raw(exact_json.dumps(value))
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    if isinstance(value, dict):
        return {key.encode(errors="replace").decode(): _escaped(v) for key, v in value.items()}
    return value
