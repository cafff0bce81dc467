"""Finds the few parts of a text that may hold a match, in one pass of all the patterns together."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from msgspec import Raw

from haltwire.kernel.patterns import Search, Span, search_for

MEMORY_BYTES = 24 << 20
"""Taken as needed. With too little, RE2 drops its states and builds them again."""
_NEAR_BYTES = 200
_LONGEST_RUN_BYTES = 4096
_LONG_LINE_BYTES = 400
_SEAMS = (b'","', b'", ')
"""What follows a string in JSON, which tools often return as one line. No match reaches over it."""


class Scout:
    def __init__(self, hints: Iterable[str], disguise: str) -> None:
        self.search = search_for("|".join([disguise, *hints]), MEMORY_BYTES)
        self._disguise = search_for(disguise)
        self._seam = search_for(b"|".join(_SEAMS).decode())

    def suspects(self, text: bytes, first_match: int) -> list[Span]:
        """In order, from the line at `first_match` on. That is -1 for a text with none."""
        spans: list[Span] = []
        position, size = first_match, len(text)
        while position >= 0:
            end = self._add(text, position, spans)
            position = self.search(text, end, size)[0][0] if end < size else -1
        return spans

    def suspects_at(self, text: bytes, positions: Iterable[int]) -> list[Span]:
        """Only on the lines at these positions, which are in order."""
        spans: list[Span] = []
        end = 0
        for position in positions:
            if position >= end:
                end = self._add(text, position, spans)
        return spans

    def _add(self, text: bytes, position: int, spans: list[Span]) -> int:
        """Adds what is suspect from the line at this position, and gives the last line's end."""
        start = text.rfind(b"\n", 0, position) + 1
        if spans and start - spans[-1][1] < _NEAR_BYTES:
            # Where matches crowd, ever longer runs of lines cost less than a stop at each.
            limit = start + min(4 * (spans[-1][1] - spans[-1][0]), _LONGEST_RUN_BYTES)
            end = len(text) if limit >= len(text) else text.rfind(b"\n", position, limit)
            if end >= 0:
                spans.append((start, end))
                return end
        if (end := text.find(b"\n", position)) < 0:
            end = len(text)
        if end - start < _LONG_LINE_BYTES or self._disguise(text, start, end)[0][0] >= 0:
            spans.append((start, end))
        else:
            spans += self._between_seams(text, start, end)
        return end

    def _between_seams(self, text: bytes, start: int, end: int) -> Iterator[Span]:
        """The suspect parts of a line. Cuts fall after a comma, so each string keeps its quotes."""
        while start < end and (position := self.search(text, start, end)[0][0]) >= 0:
            before = max([text.rfind(seam, start, position + 1) for seam in _SEAMS])
            after = self._seam(text, position, end)[0][0]
            cut = after + 2 if after >= 0 else end
            yield before + 2 if before >= 0 else start, cut
            start = cut


def first_matches(search: Search, texts: Sequence[bytes | Raw]) -> Iterator[tuple[int, int]]:
    """The index of each text that has a match, and where its first begins."""
    joined, offsets, position = b"\n".join(texts), [0], 0
    while position < len(joined) and (start := search(joined, position, len(joined))[0][0]) >= 0:
        if not position:
            offsets += accumulate([len(text) + 1 for text in texts])
        index = bisect_right(offsets, start) - 1
        yield index, start - offsets[index]
        position = offsets[index + 1]
