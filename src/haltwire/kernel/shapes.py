"""How a detector finds things: RE2 proposes, and a check of the surroundings confirms.

Everything here works on UTF-8 bytes, which RE2 reads without translating offsets.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from msgspec import Struct

from haltwire.kernel.disguises import Disguise
from haltwire.kernel.patterns import Search, Span, search_for, sieve_for

Finding = tuple[int, int, str]
Check = Callable[[bytes, int, int], Iterable[Span]]
"""Given the text and where a candidate lies, says which parts of it to mask."""
Piece = tuple[bytes, int, int, Callable[[Finding], None]]
"""A text, the start and end of a part that no match reaches out of, and who hears of findings.

A piece that holds a disguise is whole lines, since its checks see only those and the next."""

ESCAPE = r"\\[nrt]|\\u[0-9a-fA-F]{4}"
START = rf"(?:{ESCAPE}|\b)"
"""Where a word begins. In source code and JSON, the `n` of `\\n` is not part of the next word."""

_BACKSLASH = ord("\\")
_FREE_SEARCHES = 64
_LOOKAHEAD_BYTES = 4096
_SHORT_BYTES = 2 * _LOOKAHEAD_BYTES


def whole(text: bytes, start: int, end: int) -> Iterable[Span]:
    return ((start, end),)


class Shape(Struct, frozen=True):
    pattern: str
    check: Check = whole
    hint: str = ""
    """A simpler pattern that every match holds. RE2 builds its states as it meets new text, and
    one pattern that starts at every word multiplies those of all the others."""
    spans_lines: bool = False
    """If not, no match may reach over a line break, nor from one JSON string to the next."""
    cue: bytes = b""
    """For one that spans lines: what the line with its hint holds, even if the hint is disguised.
    With neither, every text is searched."""
    overlaps: bool = False
    """Whether a true match can begin inside a false one. Only for patterns of bounded length."""


class Shapes:
    """Named shapes that are looked for together. One pass tells which are worth a search."""

    def __init__(self, shapes: Iterable[tuple[str, Shape]], disguise: Disguise) -> None:
        self._disguise = disguise
        self._shapes = [(name, shape, search_for(shape.pattern)) for name, shape in shapes]
        hints = [shape.hint or shape.pattern for _, shape, _ in self._shapes]
        self._sieve = sieve_for([disguise.pattern, *hints])

    def find(self, text: bytes) -> list[Finding]:
        findings: list[Finding] = []
        self._find_together([(text, 0, len(text), findings.append)], text)
        return findings

    def find_in(self, pieces: Sequence[Piece]) -> None:
        """A call to RE2 costs as much as reading 300 bytes, so short pieces are read as one."""
        short = [each for each in pieces if each[2] - each[1] <= _SHORT_BYTES]
        long = [[each] for each in pieces if each[2] - each[1] > _SHORT_BYTES]
        for group in (short, *long):
            self._find_together(group, _joined(group))

    def _find_together(self, pieces: Sequence[Piece], joined: bytes) -> None:
        present = self._sieve(joined)
        if present and 0 in present:
            pieces = [_undisguised(piece, self._disguise) for piece in pieces]
            present = self._sieve(joined := _joined(pieces))
        if present:
            starts = [0, *accumulate([end - start + 1 for _, start, end, _ in pieces])]
            for index in filter(None, present):
                _find(*self._shapes[index - 1], pieces, joined, starts)


def _joined(pieces: Sequence[Piece]) -> bytes:
    return b"\n".join([text[start:end] for text, start, end, _ in pieces])


def _find(
    name: str,
    shape: Shape,
    search: Search,
    pieces: Sequence[Piece],
    joined: bytes,
    starts: Sequence[int],
) -> None:
    """Searches the pieces joined, and checks each candidate in the text that it came from."""
    position, size = 0, len(joined)
    if len(pieces) == 1 and size > _SHORT_BYTES:
        search = _nearby(search)
    while position < size:
        start, end = search(joined, position, size)[0]
        if start < 0:
            return
        if start == end:
            position = start + 1
            continue
        if joined[start] == _BACKSLASH and shape.pattern.startswith(START):
            start += 6 if joined[start + 1] == ord("u") else 2
        index = bisect_right(starts, start) - 1
        text, origin, _, report = pieces[index]
        shift = origin - starts[index]
        position = start + 1 if shape.overlaps else end
        for first, last in shape.check(text, start + shift, end + shift):
            report((first, last, name))
            position = end


def _undisguised(piece: Piece, disguise: Disguise) -> Piece:
    """Findings are reported where they lie in the original."""
    text, start, end, report = piece
    if not disguise.search(text, start, end):
        return piece
    stop = text.find(b"\n", end + 1)
    plain = disguise.lifted(text[start : stop if stop >= 0 else None])
    size = plain.text.rindex(b"\n") if end < len(text) else len(plain.text)

    def report_as_written(found: Finding) -> None:
        first, last = plain.as_written(found[0], found[1])
        report((start + first, start + last, found[2]))

    return plain.text, 0, size, report_as_written


def _nearby(search: Search) -> Search:
    """One search is linear, but `a(.*z)?` reads to the end for every `a`. These stop early."""
    searches = 0

    def search_nearby(text: bytes, position: int, size: int) -> list[Span]:
        nonlocal searches
        searches += 1
        reach = size if searches <= _FREE_SEARCHES else _SHORT_BYTES
        while (limit := position + reach) < size:
            spans = search(text, position, limit)
            if 0 <= spans[0][1] <= limit - _LOOKAHEAD_BYTES:
                return spans
            reach *= 4
        return search(text, position, size)

    return search_nearby


def before(text: bytes, start: int, count: int) -> bytes:
    """What precedes a candidate on its line, with an escaped line break or tab as a space."""
    lead = text[start - count if start > count else 0 : start].rpartition(b"\n")[2]
    return lead[:-2] + b" " if lead.endswith((b"\\n", b"\\r", b"\\t")) else lead
