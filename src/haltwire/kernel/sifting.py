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
_ANCHORS = ("^", "$", r"\A", r"\z", r"\b", r"\B")


class Sifter:
    def __init__(self, hints: Sequence[str], patterns: Sequence[str]) -> None:
        """`patterns` are the user's. With one that cannot be respelled, everything is suspect.

        A hint has no anchor, but for `\\b` where a match begins or after a word. Without those,
        RE2 would need hundreds of times as many states.
        """
        self._searches = [_search([_OTHER_ESCAPES, _MEDIA, *map(_as_written, hints)])]
        self._gives_up = any(map(_NO_ATOMS.search, patterns))
        if patterns and not self._gives_up:
            try:
                self._searches.append(_search([_as_written(_loosened(p)) for p in patterns]))
            except ValueError:  # They have grown too large.
                self._gives_up = True

    def suspects(self, documents: Sequence[bytes | Raw]) -> list[int]:
        if self._gives_up:
            return list(range(len(documents)))
        found = (first_matches(search, documents) for search in self._searches)
        return sorted({index for matches in found for index, _ in matches})


def _search(patterns: Sequence[str]) -> Search:
    """No JSON string holds a line break, and so no search reads on into the next document."""
    return search_for("|".join(f"(?:{each})" for each in patterns), MEMORY_BYTES, one_line=True)


def _loosened(pattern: str) -> str:
    """With no anchor but an opening `\\b`."""
    opening = r"\b" if re.match(r"\\b[^*+?{]", pattern) else ""
    return opening + _ATOM.sub(lambda atom: "(?:)" if atom[0] in _ANCHORS else atom[0], pattern)


def _as_written(pattern: str) -> str:
    return _ATOM.sub(lambda atom: _or_escaped(atom[0]), pattern)


def _or_escaped(atom: str) -> str:
    if atom == r"\b":
        return r"(?:\b|\\[bfnrt])"  # The `n` of `\n` is no part of the next word.
    matches = compiled(f"(?s){atom}").fullmatch
    letters = "".join(letter for character, letter in _ESCAPES.items() if matches(character))
    return rf"(?:{atom}|\\+[{letters}])" if letters else atom
