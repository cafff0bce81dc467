"""Runs a set of detectors over text, at a cost that is linear in its length.

One pass of all the built-in patterns together finds the lines worth a closer look. Only those
lines meet the patterns one by one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from haltwire.kernel.credentials import SECRETS, is_secret_member
from haltwire.kernel.personal import PERSONAL
from haltwire.kernel.shapes import Shape, Span, compiled, find, sieve

BUILT_IN = {**PERSONAL, "secret": SECRETS}
_MAX_ROUNDS = 8

Finding = tuple[int, int, str]


class Scanner:
    def __init__(self, detectors: Iterable[tuple[str, str]]) -> None:
        chosen = sorted(set(detectors))
        rules = [
            (name, shape, compiled(shape.pattern))
            for name, pattern in chosen
            for shape in _shapes(name, pattern)
        ]
        self._knows_names = ("secret", "") in chosen
        self._by_line = [rule for rule in rules if rule[1].within_line]
        self._by_text = [rule for rule in rules if not rule[1].within_line]
        patterns = [shape.pattern for _, shape, _ in self._by_line]
        self._scout = compiled("|".join(patterns)) if patterns else None
        self._sieve = sieve(patterns)
        self._labels = {name: _label(name) for name in (*BUILT_IN, *dict(chosen))}
        self._any_label = re.compile(b"|".join(map(re.escape, self._labels.values())))

    def mask_member(self, name: str, text: str, counts: Counter[str]) -> str:
        if self._knows_names and is_secret_member(name, text):
            counts["secret"] += 1
            return self._labels["secret"].decode()
        return self.mask(text, counts)

    def mask(self, text: str, counts: Counter[str]) -> str:
        data = text.encode(errors="surrogatepass")
        findings = self._findings(data, self._suspect_lines(data))
        if not findings:
            return text
        # A placeholder makes new word boundaries, which can bring another match to light.
        for _ in range(_MAX_ROUNDS):
            data, places = self._replaced(data, findings, counts)
            if not (findings := self._findings(data, _lines_at(data, places))):
                return data.decode(errors="surrogatepass")
        return self._labels[findings[0][2]].decode()

    def _suspect_lines(self, data: bytes) -> Iterator[Span]:
        end = 0
        while self._scout and (match := self._scout.search(data, end)):
            start, end = _line_at(data, match.start())
            yield start, end

    def _findings(self, data: bytes, lines: Iterable[Span]) -> list[Finding]:
        findings: list[Finding] = []
        for offset, line_end in lines:
            line = data[offset:line_end]
            for index in self._sieve(line) or ():
                name, shape, regex = self._by_line[index]
                findings += [(offset + s, offset + e, name) for s, e in find(shape, regex, line)]
        for name, shape, regex in self._by_text:
            if spans := list(find(shape, regex, data)):
                findings += [(start, end, name) for start, end in self._unmasked(data, spans)]
        return findings

    def _unmasked(self, data: bytes, spans: list[Span]) -> Iterator[Span]:
        """Leaves out what lies within placeholders, which a pattern like `[A-Z]+` would match."""
        blanked = self._any_label.sub(lambda label: b"\xff" * len(label[0]), data)
        for start, end in spans:
            if blanked[start:end].strip(b"\xff"):
                yield start, end

    def _replaced(
        self, data: bytes, findings: list[Finding], counts: Counter[str]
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
                counts[name] += 1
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
    return (Shape(pattern, within_line=False),)
