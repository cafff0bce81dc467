"""What the mock answers, known to both the mock and the checker.

A stream's length and pace are written in its prompt, which every proxy passes on unchanged.
"""

import re
from typing import NamedTuple

SIGNATURE = "Signed, zoe@example.com"
MASKED_SIGNATURE = b"Signed, [EMAIL]"

_PLAIN_PARTS = 24
_WORDS = ("The", " parser", " drops", " accents", " in", " “Zoë”", ",", " so", " it", " fails.\n")
_PACE = re.compile(rb"Reply in (\d+) parts, (\d+) ms apart")


class Pace(NamedTuple):
    parts: int
    gap_ms: int

    def instruction(self) -> str:
        return f"Reply in {self.parts} parts, {self.gap_ms} ms apart."


def requested_pace(body: bytes) -> Pace:
    found = _PACE.search(body)
    return Pace(int(found[1]), int(found[2])) if found else Pace(_PLAIN_PARTS, 0)


def plain_parts(is_masked: bool) -> int:
    """One more tells the client that its signature arrived masked."""
    return _PLAIN_PARTS + is_masked


def answer_parts(count: int) -> list[str]:
    """The answer, one output token to a part."""
    return [_WORDS[index % len(_WORDS)] for index in range(count)]


def input_tokens(body_bytes: int) -> int:
    """A token per four bytes, kept inside the smallest context window in use."""
    return min(body_bytes // 4, 120_000)
