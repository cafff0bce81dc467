"""How a detector finds things: RE2 proposes, and a check of the surroundings confirms.

Everything here works on UTF-8 bytes, which RE2 reads without translating offsets.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import re2
from msgspec import Struct

Span = tuple[int, int]
Check = Callable[[bytes, int, int], Iterable[Span]]
"""Given the text and where a candidate lies, says which parts of it to mask."""

ESCAPE = r"\\[nrt]|\\u[0-9a-fA-F]{4}"
START = rf"(?:{ESCAPE}|\b)"
"""Where a word begins. In source code and JSON, the `n` of `\\n` is not part of the next word."""

_FREE_SEARCHES = 64
_LOOKAHEAD_BYTES = 4096


def whole(text: bytes, start: int, end: int) -> Iterable[Span]:
    return ((start, end),)


class Shape(Struct, frozen=True):
    pattern: str
    check: Check = whole
    within_line: bool = True
    """Whether the pattern and its check never look past a line break."""
    overlaps: bool = False
    """Whether a true match can begin inside a false one. Only for patterns of bounded length."""


def compiled(pattern: str) -> Any:
    """Raises ValueError with RE2's own reason."""
    try:
        return re2.compile(pattern.encode(), _options())
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None


def sieve(patterns: Iterable[str]) -> Callable[[bytes], list[int] | None]:
    """Tells in one pass which of the patterns occur in a text."""
    together = re2.Set.SearchSet(_options())
    for pattern in patterns:
        together.Add(pattern)
    together.Compile()
    return together.Match  # type: ignore[no-any-return]


def _options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True  # Groups would take RE2 off its fast path.
    return options


def find(shape: Shape, regex: Any, text: bytes) -> Iterator[Span]:
    position = searches = 0
    while position < len(text):
        searches += 1
        if searches > _FREE_SEARCHES:
            match = _search_nearby(regex, text, position)
        else:
            match = regex.search(text, position)
        if not match:
            return
        start, end = match.span()
        if text[start : start + 1] == b"\\" and shape.pattern.startswith(START):
            start += 6 if text[start + 1] == ord("u") else 2
        spans = list(shape.check(text, start, end)) if start < end else []
        yield from spans
        position = start + 1 if start == end or (shape.overlaps and not spans) else end


def _search_nearby(regex: Any, text: bytes, position: int) -> Any:
    """One search is linear, but `a(.*z)?` reads to the end for every `a`. This one stops early."""
    reach = 2 * _LOOKAHEAD_BYTES
    while True:
        limit = position + reach
        match = regex.search(text, position, limit)
        if limit >= len(text) or (match and match.end() + _LOOKAHEAD_BYTES <= limit):
            return match
        reach *= 4


def before(text: bytes, start: int, count: int) -> bytes:
    """What precedes a candidate on its line, with an escaped line break or tab as a space."""
    lead = text[max(start - count, 0) : start]
    return lead[:-2] + b" " if lead.endswith((b"\\n", b"\\r", b"\\t")) else lead
