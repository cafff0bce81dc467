"""How a detector finds things: RE2 proposes, and a check of the surroundings confirms.

Everything here works on UTF-8 bytes, which RE2 reads without translating offsets.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import re2
from msgspec import Struct

Span = tuple[int, int]
Finding = tuple[int, int, str]
Check = Callable[[bytes, int, int], Iterable[Span]]
"""Given the text and where a candidate lies, says which parts of it to mask."""

ESCAPE = r"\\[nrt]|\\u[0-9a-fA-F]{4}"
START = rf"(?:{ESCAPE}|\b)"
"""Where a word begins. In source code and JSON, the `n` of `\\n` is not part of the next word."""
DISGUISE = r"\\{1,4}(?:/|u00(?:2[0bBdDeEfF]|3[0-9aAdD]|[46][0-9a-fA-F]|[57][0-9aA]|5[fF]))"
"""A JSON escape, in a string or in a string within one, for a character that a match can hold."""

_DISGUISE = re.compile(DISGUISE.encode())
_BACKSLASH = ord("\\")
_MEMORY_BYTES = 8 << 20
_FREE_SEARCHES = 64
_LOOKAHEAD_BYTES = 4096


def whole(text: bytes, start: int, end: int) -> Iterable[Span]:
    return ((start, end),)


class Shape(Struct, frozen=True):
    pattern: str
    check: Check = whole
    hint: str = ""
    """A simpler pattern that every match holds. RE2 builds its states as it meets new text, and
    one pattern that starts at every word multiplies those of all the others."""
    spans_lines: bool = False
    """If so, the hint is a literal, and with none every text is searched."""
    overlaps: bool = False
    """Whether a true match can begin inside a false one. Only for patterns of bounded length."""


def compiled(pattern: str, memory_bytes: int = _MEMORY_BYTES) -> Any:
    """Raises ValueError with RE2's own reason."""
    try:
        return re2.compile(pattern.encode(), _options(memory_bytes))
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None


class Shapes:
    """Named shapes that are looked for together. One pass tells which are worth a search."""

    def __init__(self, shapes: Iterable[tuple[str, Shape]]) -> None:
        self._shapes = [(name, shape, compiled(shape.pattern)) for name, shape in shapes]
        self._sieve = re2.Set.SearchSet(_options(_MEMORY_BYTES))
        try:
            for pattern in (DISGUISE, *(shape.pattern for _, shape, _ in self._shapes)):
                self._sieve.Add(pattern)
            self._sieve.Compile()
        except re2.error:
            raise ValueError("The patterns are too large together. Use fewer repeats.") from None

    def find(self, text: bytes, offset: int = 0) -> list[Finding]:
        present = self._sieve.Match(text)
        if not present:
            return []
        if 0 not in present:
            return self._find(text, present, offset)
        plain, place = _undisguised(text)
        found = self._find(plain, self._sieve.Match(plain) or (), 0)
        return [(offset + place(start), offset + place(end), name) for start, end, name in found]

    def _find(self, text: bytes, present: Iterable[int], offset: int) -> list[Finding]:
        found = []
        for index in filter(None, present):
            name, shape, regex = self._shapes[index - 1]
            for start, end in _spans(shape, regex, text):
                found.append((offset + start, offset + end, name))
        return found


def _undisguised(text: bytes) -> tuple[bytes, Callable[[int], int]]:
    """The text with its needless escapes decoded, and the way from its offsets to the original."""
    places: list[int] = []
    saved = [0]

    def decode(escape: re.Match[bytes]) -> bytes:
        places.append(escape.start() - saved[-1])
        saved.append(saved[-1] + len(escape[0]) - 1)
        return b"/" if escape[0].endswith(b"/") else bytes([int(escape[0][-2:], 16)])

    plain = _DISGUISE.sub(decode, text)
    return plain, lambda offset: offset + saved[bisect_left(places, offset)]


def _options(memory_bytes: int) -> Any:
    options = re2.Options()
    options.max_mem = memory_bytes
    options.log_errors = False
    options.never_capture = True  # Groups would take RE2 off its fast path.
    return options


def _spans(shape: Shape, regex: Any, text: bytes) -> list[Span]:
    spans: list[Span] = []
    is_short = len(text) <= 2 * _LOOKAHEAD_BYTES
    matches = regex.finditer(text) if is_short else _matches_nearby(regex, text)
    while match := next(matches, None):
        start, end = match.span()
        if start == end:
            continue
        if text[start] == _BACKSLASH and shape.pattern.startswith(START):
            start += 6 if text[start + 1] == ord("u") else 2
        count = len(spans)
        spans += shape.check(text, start, end)
        if shape.overlaps and len(spans) == count:
            matches = regex.finditer(text, start + 1)
    return spans


def _matches_nearby(regex: Any, text: bytes) -> Iterator[Any]:
    """One search is linear, but `a(.*z)?` reads to the end for every `a`. These stop early."""
    position = searches = 0
    while position < len(text):
        searches += 1
        reach = len(text) if searches <= _FREE_SEARCHES else 2 * _LOOKAHEAD_BYTES
        while True:
            limit = position + reach
            match = regex.search(text, position, limit)
            if limit >= len(text) or (match and match.end() + _LOOKAHEAD_BYTES <= limit):
                break
            reach *= 4
        if not match:
            return
        yield match
        position = max(match.end(), match.start() + 1)


def before(text: bytes, start: int, count: int) -> bytes:
    """What precedes a candidate on its line, with an escaped line break or tab as a space."""
    lead = text[max(start - count, 0) : start]
    return lead[:-2] + b" " if lead.endswith((b"\\n", b"\\r", b"\\t")) else lead
