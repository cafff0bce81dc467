"""Runs a set of detectors over text, at a cost that is linear in its length.

One pass of all the built-in patterns together finds the lines worth a closer look. Only those
lines meet the patterns one by one.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import accumulate
from typing import Any

from haltwire.kernel.credentials import NAMES, SECRETS, is_secret_value, names_a_secret
from haltwire.kernel.legibility import QUOTED_ASSIGNMENTS, legible
from haltwire.kernel.memo import Memo, Rounds
from haltwire.kernel.personal import LABELS, PERSONAL
from haltwire.kernel.shapes import DISGUISE, Finding, Shape, Shapes, Span, compiled

BUILT_IN = {**PERSONAL, "secret": SECRETS}
_MAX_ROUNDS = 8
_SCOUT_MEMORY_BYTES = 24 << 20
"""Taken as needed. With too little, RE2 drops its states and builds them again."""
_SHORTEST_REMEMBERED_BYTES = 512
"""A shorter text is searched about as fast as it is looked up, and its digest could be guessed."""

Masked = tuple[str, list[str]]
"""A text, and the detector behind each placeholder that it gained."""


class Scanner:
    def __init__(self, detectors: Iterable[tuple[str, str]], for_approver: bool) -> None:
        chosen = sorted(set(detectors))
        shapes = [
            (name, legible(shape) if for_approver else shape)
            for name, pattern in chosen
            for shape in _shapes(name, pattern)
        ]
        if for_approver:
            shapes.append(("secret", QUOTED_ASSIGNMENTS))
        self._for_approver = for_approver
        self._knows_names = ("secret", "") in chosen
        by_line = [each for each in shapes if not each[1].spans_lines]
        by_text = [each for each in shapes if each[1].spans_lines]
        self._by_line, self._by_text = Shapes(by_line), Shapes(by_text)
        self._cues = {shape.hint.encode() for _, shape in by_text}
        hints = [shape.hint or shape.pattern for _, shape in by_line]
        hints += (shape.hint for _, shape in by_text if shape.hint)
        self._scout = compiled("|".join([DISGUISE, *hints]), _SCOUT_MEMORY_BYTES)
        self._telling_key = compiled(rf"(?im)(?:{NAMES}|{LABELS})$")
        self.memo = Memo()
        self._labels = {name: _label(name) for name in (*BUILT_IN, *dict(chosen))}
        self._any_label = re.compile(b"|".join(map(re.escape, self._labels.values())))

    def labels_among(self, keys: Sequence[str]) -> set[str]:
        """The keys that say what their value is, such as `password` and `phone`."""
        endings = _encoded([key[-32:].rpartition("\n")[2] for key in keys])
        return {keys[index] for index, _ in _first_matches(self._telling_key, endings)}

    def mask_labelled(self, label: str, value: object) -> Masked | None:
        """For a whole value that its key gives away."""
        # A model's tool needs its numbers to stay numbers. The record does not.
        if not (isinstance(value, str) or (self._for_approver and type(value) is int)):
            return None
        name, data = (each.encode(errors="replace") for each in (label[-32:], str(value)))
        if names_a_secret(name):
            kinds = ["secret"] if self._knows_names and is_secret_value(name, data) else []
        else:
            found = self._by_line.find(b"%b: %b" % (name, data), -len(name) - 2)
            kinds = sorted(kind for start, end, kind in found if (start, end) == (0, len(data)))
        return (self._labels[kinds[0]].decode(), kinds[:1]) if kinds else None

    def mask(self, texts: Sequence[str]) -> dict[int, Masked]:
        """The texts that change, by index. Each is judged alone, though read in one pass."""
        encoded = _encoded(texts)
        starts = dict(_first_matches(self._scout, encoded))
        results: dict[int, Masked] = {}
        for index in range(len(encoded)) if b"" in self._cues else starts:
            data, names = self._masked(encoded[index], starts.get(index))
            if names:
                results[index] = data.decode("utf-8", "surrogatepass"), names
        return results

    def _masked(self, data: bytes, first_match: int | None) -> tuple[bytes, list[str]]:
        """Only a suspect text is looked up, since its digest costs as much as the first pass."""
        names: list[str] = []
        digest = sha256(data).digest() if len(data) >= _SHORTEST_REMEMBERED_BYTES else None
        if digest and (rounds := self.memo.get(digest)) is not None:
            for findings in rounds:
                data, _ = self._replaced(data, findings, names)
            return data, names
        data, rounds = self._searched(data, self._suspect_lines(data, first_match), names)
        if digest:
            self.memo.put(digest, rounds)
        return data, names

    def _suspect_lines(self, data: bytes, position: int | None) -> list[Span]:
        """The line at this position, and each later one that the scout stops at."""
        lines = []
        while position is not None:
            lines.append(line := _line_at(data, position))
            match = line[1] < len(data) and self._scout.search(data, line[1])
            position = match.span()[0] if match else None
        return lines

    def _searched(
        self, data: bytes, lines: Sequence[Span], names: list[str]
    ) -> tuple[bytes, Rounds]:
        """A placeholder makes new word boundaries, which can bring another match to light."""
        spans_lines = b"" in self._cues or any(
            data.find(cue, *line) >= 0 for cue in self._cues for line in lines
        )
        rounds: Rounds = []
        while findings := self._findings(data, lines, spans_lines):
            if len(rounds) == _MAX_ROUNDS:  # A chain with no end in sight.
                if self._for_approver:
                    break
                findings = [(0, len(data), names[-1])]
            rounds.append(findings)
            data, places = self._replaced(data, findings, names)
            if len(rounds) > _MAX_ROUNDS:
                break
            is_clean = len(places) > 1 and not self._scout.search(data)
            lines = [] if is_clean else _lines_at(data, places)
        return data, rounds

    def _findings(self, data: bytes, lines: Iterable[Span], spans_lines: bool) -> list[Finding]:
        findings: list[Finding] = []
        for start, end in lines:
            findings += self._by_line.find(data[start:end], start)
        if spans_lines and (wide := self._by_text.find(data)):
            # A pattern like `[A-Z]+` would match the placeholders themselves.
            blanked = self._any_label.sub(lambda label: b"\xff" * len(label[0]), data)
            findings += [each for each in wide if blanked[each[0] : each[1]].strip(b"\xff")]
        return findings

    def _replaced(
        self, data: bytes, findings: list[Finding], names: list[str]
    ) -> tuple[bytes, list[int]]:
        """Findings that overlap become one placeholder, named for the first and longest."""
        result = bytearray()
        places = []
        done = 0
        if len(findings) > 1:
            findings = sorted(findings, key=lambda f: (f[0], -f[1], f[2]))
        for start, end, name in findings:
            if start >= done:
                result += data[done:start]
                places.append(len(result))
                result += self._labels[name]
                names.append(name)
            if end > done:
                done = end
        result += data[done:]
        return bytes(result), places


def _encoded(texts: Iterable[str]) -> list[bytes]:
    return [text.encode("utf-8", "surrogatepass") for text in texts]


def _first_matches(regex: Any, texts: list[bytes]) -> Iterator[tuple[int, int]]:
    """The index of each text that has a match, and where its first begins."""
    joined, offsets, position = b"\n".join(texts), [0], 0
    while position < len(joined) and (match := regex.search(joined, position)):
        if not position:
            offsets += accumulate([len(text) + 1 for text in texts])
        start = match.span()[0]
        index = bisect_right(offsets, start) - 1
        yield index, start - offsets[index]
        position = offsets[index + 1]


def _line_at(data: bytes, position: int) -> Span:
    end = data.find(b"\n", position)
    return data.rfind(b"\n", 0, position) + 1, len(data) if end < 0 else end


def _lines_at(data: bytes, positions: Iterable[int]) -> list[Span]:
    lines: list[Span] = []
    for position in positions:
        if not lines or position >= lines[-1][1]:
            lines.append(_line_at(data, position))
    return lines


def _label(name: str) -> bytes:
    """Holds nothing that needs escaping in JSON."""
    return b"[%b]" % re.sub(r"\W+", "_", name).upper().encode()


def _shapes(name: str, pattern: str) -> tuple[Shape, ...]:
    if not pattern:
        if name not in BUILT_IN:
            raise ValueError(
                f"There is no built-in detector named {name!r}. "
                f"Choose from {', '.join(BUILT_IN)}, or give it a pattern."
            )
        return BUILT_IN[name]
    if not name.strip():
        raise ValueError(f"The pattern {pattern!r} has no name. Give it one for its placeholder.")
    try:
        regex = compiled(pattern)
    except ValueError as error:
        raise ValueError(
            f"The pattern of {name!r} is not valid: {error}. "
            "Use RE2's syntax, which has no lookaround and no backreferences."
        ) from None
    # An empty range inside a word's edges catches patterns such as `\b\d*`.
    if any(regex.match(b"a", at, at) for at in (0, 1)) or regex.match(b""):
        raise ValueError(
            f"The pattern of {name!r} matches the empty string. Make it require a character."
        )
    if r"\C" in pattern.replace("\\\\", ""):
        raise ValueError(
            rf"The pattern of {name!r} has \C, which can split a character. Use a dot."
        )
    return (Shape(pattern, spans_lines=True),)
