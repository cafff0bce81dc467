"""Runs a set of detectors over text, at a cost that is linear in its length.

A scout finds the lines worth a closer look, and only those meet the patterns one by one. A
placeholder makes new word boundaries, which can bring another match to light, so a line that
gained one is looked at again.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from haltwire.kernel.credentials import NAMES, SECRETS, is_secret_value, names_a_secret
from haltwire.kernel.disguises import ANY_ESCAPE, NEEDLESS_ESCAPE, TERMINAL_CODE, Disguise
from haltwire.kernel.legibility import QUOTED_ASSIGNMENTS, legible
from haltwire.kernel.patterns import Span, compiled, search_for
from haltwire.kernel.personal import LABELS, PERSONAL
from haltwire.kernel.scouting import Scout, first_matches
from haltwire.kernel.shapes import Finding, Piece, Shape, Shapes
from haltwire.kernel.sifting import Sifter

BUILT_IN = {**PERSONAL, "secret": SECRETS}
_MAX_ROUNDS = 8
_TELLING = f"(?i:{NAMES}|{LABELS})"

Masked = tuple[str, list[str]]
"""A text, and the detector behind each placeholder that it gained."""


class _Draft(Struct, gc=False):
    """A text on its way to being masked."""

    data: bytes
    names: list[str]
    suspects: Sequence[Span]
    rounds: int = 0
    spans_lines: bool = False
    """Whether the shapes that do so are to be looked for."""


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
        unhinted = [each for each in by_text if not each[1].hint]
        # To a shell, the `;` in what passes for a terminal's code ends a command.
        codes = [] if for_approver else [TERMINAL_CODE]
        disguise = Disguise(NEEDLESS_ESCAPE, *codes)
        self._by_line, self._by_text = Shapes(by_line, disguise), Shapes(by_text, disguise)
        self._unescaped = Shapes(unhinted, Disguise(*codes, ANY_ESCAPE))
        self._cues = {shape.cue for _, shape in by_text}
        hints = [shape.hint or shape.pattern for _, shape in by_line]
        hints += (shape.hint for _, shape in by_text if shape.hint)
        self._scout = Scout(hints, disguise.pattern)
        self._telling_key = search_for(rf"(?m){_TELLING}$")
        self._hints = [*hints, *codes]
        self._unhinted = [shape.pattern for _, shape in unhinted]
        self._labels = {name: _label(name) for name in (*BUILT_IN, *dict(chosen))}
        self._any_label = re.compile(b"|".join(map(re.escape, self._labels.values())))

    @cached_property
    def sifter(self) -> Sifter:
        return Sifter([*self._hints, f'{_TELLING}"'], self._unhinted)

    def labels_among(self, keys: Sequence[str]) -> set[str]:
        """The keys that say what their value is, such as `password` and `phone`."""
        endings = _encoded([key[-32:].rpartition("\n")[2] for key in keys])
        return {keys[index] for index, _ in first_matches(self._telling_key, endings)}

    def mask_labelled(self, label: str, value: object) -> Masked | None:
        """For a whole value that its key gives away."""
        # A model's tool needs its numbers to stay numbers. The record does not.
        if not (isinstance(value, str) or (self._for_approver and type(value) is int)):
            return None
        name, data = (each.encode(errors="replace") for each in (label[-32:], str(value)))
        if names_a_secret(name):
            kinds = ["secret"] if self._knows_names and is_secret_value(name, data) else []
        else:
            found = self._by_line.find(member := b"%b: %b" % (name, data))
            whole = len(member) - len(data), len(member)
            kinds = sorted(kind for start, end, kind in found if (start, end) == whole)
        return (self._labels[kinds[0]].decode(), kinds[:1]) if kinds else None

    def mask(self, texts: Sequence[str]) -> dict[int, Masked]:
        """The texts that change, by index. Each is judged alone, though all are read together."""
        encoded = _encoded(texts)
        starts = dict(first_matches(self._scout.search, encoded))
        drafts: dict[int, _Draft] = {}
        for index in range(len(encoded)) if b"" in self._cues else starts:
            suspects = self._scout.suspects(encoded[index], starts.get(index, -1))
            drafts[index] = draft = _Draft(encoded[index], [], suspects)
            draft.spans_lines = self._is_cued(draft)
        pending = list(drafts.values())
        while pending:
            pending = self._search(pending)
        return {
            index: (draft.data.decode("utf-8", "surrogatepass"), draft.names)
            for index, draft in drafts.items()
            if draft.names
        }

    def _is_cued(self, draft: _Draft) -> bool:
        for cue in self._cues:
            for start, end in draft.suspects:
                if draft.data.find(cue, start, end) >= 0:
                    return True
        return b"" in self._cues

    def _search(self, drafts: Sequence[_Draft]) -> list[_Draft]:
        """One round of finding and masking. Gives the drafts that need another."""
        found = [self._across_lines(each.data) if each.spans_lines else [] for each in drafts]
        pieces: list[Piece] = [
            (draft.data, start, end, findings.append)
            for draft, findings in zip(drafts, found, strict=True)
            for start, end in draft.suspects
        ]
        self._by_line.find_in(pieces)
        changed = []
        for draft, findings in zip(drafts, found, strict=True):
            if not findings:
                continue
            if draft.rounds < _MAX_ROUNDS:
                findings.sort(key=_first_and_longest)
                places = self._replace(draft, findings)
                draft.suspects = self._scout.suspects_at(draft.data, places)
                changed.append(draft)
            elif not self._for_approver:  # A chain with no end in sight.
                self._replace(draft, [(0, len(draft.data), draft.names[-1])])
        return changed

    def _across_lines(self, data: bytes) -> list[Finding]:
        findings = self._by_text.find(data)
        if self._unhinted and b"\\" in data:  # A user's pattern knows nothing of escapes.
            findings += self._unescaped.find(data)
        if not findings:
            return findings
        # A pattern like `[A-Z]+` would match the placeholders themselves.
        blanked = self._any_label.sub(lambda label: b"\xff" * len(label[0]), data)
        return [each for each in findings if blanked[each[0] : each[1]].strip(b"\xff")]

    def _replace(self, draft: _Draft, findings: list[Finding]) -> list[int]:
        """Gives where the placeholders lie. Findings that overlap share that of the first."""
        parts: list[bytes] = []
        data, places = draft.data, []
        done = size = 0
        for start, end, name in findings:
            if start >= done:
                label = self._labels[name]
                parts += data[done:start], label
                places.append(place := size + start - done)
                size = place + len(label)
                draft.names.append(name)
            if end > done:
                done = end
        draft.data = b"".join([*parts, data[done:]])
        draft.rounds += 1
        return places


def _first_and_longest(finding: Finding) -> tuple[int, int, str]:
    return finding[0], -finding[1], finding[2]


def _encoded(texts: Iterable[str]) -> list[bytes]:
    return [text.encode("utf-8", "surrogatepass") for text in texts]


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
