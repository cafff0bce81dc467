"""Runs a set of detectors over text, at a cost that is linear in its length.

One pass of all the built-in patterns together finds the lines worth a closer look. Only those
lines meet the patterns one by one.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate

from haltwire.kernel.credentials import SECRETS, is_secret_value, names_a_secret
from haltwire.kernel.legibility import hides_nothing, legible
from haltwire.kernel.personal import PERSONAL
from haltwire.kernel.shapes import Finding, Shape, Shapes, Span, compiled

BUILT_IN = {**PERSONAL, "secret": SECRETS}
_MAX_ROUNDS = 8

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
        self._for_approver = for_approver
        self._knows_names = ("secret", "") in chosen
        self._by_line = Shapes(each for each in shapes if each[1].cue is None)
        self._by_text = Shapes(each for each in shapes if each[1].cue is not None)
        cues = sorted({shape.cue for _, shape in shapes if shape.cue is not None})
        self._cues = [cue.encode() for cue in cues]
        self._scout = compiled("|".join([*self._by_line.patterns, *filter(None, cues)]))
        self._labels = {name: _label(name) for name in (*BUILT_IN, *dict(chosen))}
        self._any_label = re.compile(b"|".join(map(re.escape, self._labels.values())))

    def secret_names(self, keys: Iterable[str]) -> set[str]:
        if not self._knows_names:
            return set()
        return {key for key in keys if names_a_secret(key[-32:].encode(errors="replace"))}

    def mask_whole(self, secret_name: str, text: str) -> Masked | None:
        """For a value that its key gives away."""
        name, value = (each.encode(errors="replace") for each in (secret_name, text))
        if not is_secret_value(name, value) or (self._for_approver and not hides_nothing(value)):
            return None
        return self._labels["secret"].decode(), ["secret"]

    def mask(self, texts: Collection[str]) -> dict[str, Masked]:
        """Those of the texts that change. Each is judged alone, though all are read in one pass."""
        originals = list(texts)
        encoded = [text.encode(errors="surrogatepass") for text in originals]
        suspects = self._suspect_lines(encoded)
        return {
            originals[index]: masked
            for index in (range(len(encoded)) if b"" in self._cues else suspects)
            if (masked := self._mask(encoded[index], suspects.get(index, ())))
        }

    def _suspect_lines(self, texts: list[bytes]) -> dict[int, list[Span]]:
        joined = b"\n".join(texts)
        offsets = [0, *accumulate(len(text) + 1 for text in texts)]
        lines: dict[int, list[Span]] = {}
        end = 0
        while match := self._scout.search(joined, end):
            start, end = _line_at(joined, match.start())
            index = bisect_right(offsets, start) - 1
            lines.setdefault(index, []).append((start - offsets[index], end - offsets[index]))
        return lines

    def _mask(self, data: bytes, lines: Collection[Span]) -> Masked | None:
        spans_lines = b"" in self._cues or any(
            data.find(cue, *line) >= 0 for cue in self._cues for line in lines
        )
        findings = self._findings(data, lines, spans_lines)
        if not findings:
            return None
        names: list[str] = []
        # A placeholder makes new word boundaries, which can bring another match to light.
        for _ in range(_MAX_ROUNDS):
            data, places = self._replaced(data, findings, names)
            if not (findings := self._findings(data, _lines_at(data, places), spans_lines)):
                break
        else:
            if not self._for_approver:  # A chain with no end in sight: give up the whole text.
                data = self._labels[names[-1]]
        return data.decode(errors="surrogatepass"), names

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
        for start, end, name in sorted(findings, key=lambda f: (f[0], -f[1], f[2])):
            if start >= done:
                result += data[done:start]
                places.append(len(result))
                result += self._labels[name]
                names.append(name)
            done = max(done, end)
        return bytes(result + data[done:]), places


def _line_at(data: bytes, position: int) -> Span:
    end = data.find(b"\n", position)
    return data.rfind(b"\n", 0, position) + 1, len(data) if end < 0 else end


def _lines_at(data: bytes, positions: Iterable[int]) -> Iterator[Span]:
    end = 0
    for position in positions:
        if position >= end:
            start, end = _line_at(data, position)
            yield start, end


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
    return (Shape(pattern, cue=""),)
