"""Tells which pieces of JSON are worth decoding, by searching them as they are written.

It has no shapes of its own. It takes the scanner's, and lets each character in them be spelled as
JSON would, in a string or in a string within one. So what it passes over has nothing to mask.
"""

import re
from collections.abc import Sequence

from msgspec import Raw

from haltwire.kernel.patterns import Search, compiled, search_for
from haltwire.kernel.scouting import MEMORY_BYTES, first_matches

_ESCAPES = {b'"': '"', b"\\": r"\\", b"\b": "b", b"\f": "f", b"\n": "n", b"\r": "r", b"\t": "t"}
_OTHER_ESCAPES = r"\\/|\\u[0-9a-fA-F]{4}"
"""These can stand for any character, so whatever holds one is decoded."""
_MEDIA = r'base64[,"]|"(?:image|audio|blob)"'
"""So is this, since a decoder gets past base64 several times faster than a search."""

_ATOM = re.compile(
    r"""\[\^?\]?(?:\\.|[^\]\\])*\]  # A class
    | \\(?:[xpP]\{[^}]*\}|x..|[pP].|[0-7]{1,3}|.)
    | [.^$"\b-\r]""",
    re.VERBOSE | re.DOTALL,
)
"""Whatever in RE2's syntax is an anchor, or could match a character that JSON escapes."""
_NO_ATOMS = re.compile(r"\\Q|\[:\^?[a-z]+:\]")
"""The two kinds of syntax in which `_ATOM` would lose its way."""
_OPENING = re.compile(r"(?:\(\?i\))?\\b(?![*+?{])|")
_ANCHORS = ("^", "$", r"\A", r"\z", r"\b", r"\B")


class Sifter:
    def __init__(self, hints: Sequence[str], patterns: Sequence[str]) -> None:
        """`patterns` are the user's. Unless they are all plain, everything is suspect.

        A hint has no anchor, but for `\\b` where a match begins or after a word. Without those,
        RE2 would need hundreds of times as many states.
        """
        self._searches: list[Search] = []
        if all(map(_is_plain, patterns)):
            self._searches.append(_search(hints, _OTHER_ESCAPES, _MEDIA))
            self._searches += [_search(patterns)] if patterns else []

    def suspects(self, documents: Sequence[bytes | Raw]) -> list[int]:
        if not (self._searches and _are_utf8(documents)):
            return list(range(len(documents)))
        found = (first_matches(search, documents) for search in self._searches)
        return sorted({index for matches in found for index, _ in matches})


def _are_utf8(documents: Sequence[bytes | Raw]) -> bool:
    """A letter in another encoding would break up a match, and a decoder refuses it."""
    try:
        for document in documents:
            str(document, "utf-8")
    except UnicodeDecodeError:
        return False
    return True


def _is_plain(pattern: str) -> bool:
    """Whether JSON writes all that it matches as it is, and it has no anchor but `\\b` at its ends.

    Any other would have to be loosened, which can make it a thousand times slower.
    """
    if _NO_ATOMS.search(pattern):
        return False
    atoms = _ATOM.finditer(rest := _OPENING.sub("", pattern, count=1))
    return not any(
        atom[0] in _ANCHORS or _escapes_for(atom[0])
        for atom in atoms
        if (atom[0], atom.end()) != (r"\b", len(rest))
    )


def _search(patterns: Sequence[str], *as_they_are: str) -> Search:
    respelled = (f"(?:{_ATOM.sub(_or_escaped, pattern)})" for pattern in patterns)
    return search_for("|".join([*as_they_are, *respelled]), MEMORY_BYTES)


def _or_escaped(atom: re.Match[str]) -> str:
    if atom[0] == r"\b":
        return r"(?:\b|\\[bfnrt])"  # The `n` of `\n` is no part of the next word.
    letters = _escapes_for(atom[0])
    return rf"(?:{atom[0]}|\\+[{letters}])" if letters else atom[0]


def _escapes_for(atom: str) -> str:
    """What follows the backslash, for each character that it matches and JSON escapes."""
    matches = compiled(atom).fullmatch
    return "".join(letter for character, letter in _ESCAPES.items() if matches(character))
