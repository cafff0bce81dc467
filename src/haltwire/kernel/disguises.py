"""What a reader sees through and a pattern would not: JSON's escapes and a terminal's codes.

The patterns here mean the same to RE2 and to `re`, and none matches more than a few dozen bytes.
"""

import json
import re
from bisect import bisect_left, bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate

_BACKSLASHES = r"\\\\{0,3}"
"""As in a string, or in a string within one."""
_HEX = "[0-9a-fA-F]"
_NUMBERED = rf"u(?:[dD][89abAB]{_HEX}{{2}}{_BACKSLASHES}u[dD][c-fC-F]{_HEX}{{2}}|{_HEX}{{4}})"

NEEDLESS_ESCAPE = (
    rf"{_BACKSLASHES}(?:/|u00(?:2[0bBdDeEfF]|3[0-9aAdD]|[46]{_HEX}|[57][0-9aA]|5[fF]|[aA]0)"
    r"|u20(?:09|1[0-3]|2[fF]))"
)
"""One for a character that a built-in detector can match. Its e-mail pattern knows the letters."""
ANY_ESCAPE = rf'{_BACKSLASHES}(?:["/bfnrt]|{_NUMBERED})'
_SEQUENCE = r"(?:\[[0-9;:?]{0,40}[A-Za-z]|\(B)"
TERMINAL_CODE = rf"\x1b{_SEQUENCE}|{_BACKSLASHES}(?:u001[bB]|x1[bB]){_SEQUENCE}"
"""`re` searches several times faster if each alternative starts with a literal."""

_RUN_OF_BACKSLASHES = re.compile(rb"\\+")
_IN_PLACE = (b"m", b"K", b"(B")
"""How the codes end that leave the cursor where it is. Any other parts two words."""


class Disguise:
    def __init__(self, *patterns: str) -> None:
        self.pattern = "|".join(patterns)
        compiled = re.compile(f"({self.pattern})".encode())
        self.search, self._split = compiled.search, compiled.split

    def lifted(self, text: bytes) -> "Plain":
        return Plain(self._split(text))


class Plain:
    """A text as it reads, and the way back to how it was written."""

    def __init__(self, written: list[bytes]) -> None:
        """Every second one is in disguise."""
        self._written, self._read = written, written.copy()
        self._read[1::2] = map(_reading, written[1::2])
        self.text = b"".join(self._read)

    def as_written(self, start: int, end: int) -> tuple[int, int]:
        """A code at either edge is left outside."""
        read, written = self._offsets
        first, last = bisect_right(read, start) - 1, bisect_left(read, end)
        return written[first] + start - read[first], written[last] + end - read[last]

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int]]:
        return [0, *accumulate(map(len, self._read))], [0, *accumulate(map(len, self._written))]


@lru_cache(maxsize=4096)
def _reading(disguised: bytes) -> bytes:
    if b"[" in disguised or b"(" in disguised:
        return b"" if disguised.endswith(_IN_PLACE) else b" "
    character: str = json.loads(b'"%b"' % _RUN_OF_BACKSLASHES.sub(rb"\\", disguised))
    return character.encode("utf-8", "surrogatepass")


def uncoloured(text: str) -> str:
    return _without(_TERMINAL_CODES, text)


def unescaped(text: str) -> str:
    """With each `\\u` escape as its character."""
    return _without(_NUMBERED_ESCAPES, text) if "\\u" in text else text


def _without(disguise: Disguise, text: str) -> str:
    return disguise.lifted(text.encode(errors="replace")).text.decode(errors="replace")


_TERMINAL_CODES = Disguise(TERMINAL_CODE)
_NUMBERED_ESCAPES = Disguise(_BACKSLASHES + _NUMBERED)
