"""Globs, matched many at once in time linear in the name.

They are case-sensitive and match the whole name. `*` and `?` never match `/`, `[a-z]` and `[^a-z]`
are classes, and a backslash escapes.
"""

import re
from collections.abc import Iterable

_WILDCARD = re.compile(r"[*?\[\\]")
_PIECE = re.compile(r"\*+|\?|\[\^?(?:\\.|[^\]\\])*+\]|\\.|.", re.DOTALL)
_RANGE = re.compile(r"(\\.|[^\\-])(?:-(\\.|[^\\-]))?|-", re.DOTALL)


class Globs:
    """A glob also matches the name that is spelt as it is. Raises `ValueError` on a bad one."""

    __slots__ = ("_exact", "_wild", "_wild_positions")

    def __init__(self, globs: Iterable[str] = ()) -> None:
        self._exact: dict[str, list[int]] = {}
        self._wild_positions: list[int] = []
        regexes = []
        for position, glob in enumerate(globs):
            self._exact.setdefault(glob, []).append(position)
            if _WILDCARD.search(glob):
                self._wild_positions.append(position)
                regexes.append(to_regex(glob))
        if regexes:
            import re2

            self._wild = re2.Set.FullMatchSet()
            for regex in regexes:
                self._wild.Add(regex)
            try:
                self._wild.Compile()
            except re2.error:
                raise ValueError("there are too many wildcards. Use fewer globs") from None

    def __bool__(self) -> bool:
        return bool(self._exact)

    def __contains__(self, name: str) -> bool:
        return name in self._exact or bool(self.matching(name))

    def matching(self, name: str) -> set[int]:
        """The positions of the globs that match."""
        found = set(self._exact.get(name, ()))
        if self._wild_positions:
            hits = self._wild.Match(name.encode(errors="replace")) or ()
            found.update(self._wild_positions[hit] for hit in hits)
        return found


def to_regex(glob: str) -> str:
    """In RE2's syntax. Raises `ValueError` with the cause and a remedy."""
    return "".join(_translate(piece, glob) for piece in _PIECE.findall(glob))


def literals_of(glob: str) -> list[str]:
    """The characters that stand for themselves with no backslash or class to say so."""
    return [piece for piece in _PIECE.findall(glob) if not _WILDCARD.match(piece)]


def _translate(piece: str, glob: str) -> str:
    if piece[0] == "*":
        return "[^/]*"
    if piece == "?":
        return "[^/]"
    if piece == "[":
        raise ValueError(f"the glob {glob!r} never closes its `[`. Close it, or write `\\[`")
    if piece == "\\":
        raise ValueError(f"the glob {glob!r} ends in a backslash. Remove it, or double it")
    if piece[0] != "[":
        return _literal(piece)
    opening = "[^" if piece[1] == "^" else "["
    ranges = [(low, high or low) for low, high in _RANGE.findall(piece[len(opening) : -1])]
    if not ranges or not all(low and low[-1] <= high[-1] for low, high in ranges):
        raise ValueError(
            f"the glob {glob!r} has a malformed class. Write it like `[a-z]` or `[^0-9\\-]`"
        )
    return opening + "".join(f"{_literal(low)}-{_literal(high)}" for low, high in ranges) + "]"


def _literal(character: str) -> str:
    """With or without a backslash before it."""
    return f"\\x{{{ord(character[-1]):x}}}"
