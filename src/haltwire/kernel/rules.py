"""A bundle's rules, compiled and indexed by tool."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from haltwire.kernel.conditions import Condition
from haltwire.kernel.globs import Globs
from haltwire.kernel.redaction import Detector
from haltwire.kernel.verdicts import Effect


class Rule(Struct, frozen=True, kw_only=True):
    name: str
    tools: tuple[str, ...]
    """Globs, or none for every tool."""
    condition: Condition | None
    effect: Effect
    reason: str
    marks: tuple[str, ...]
    redact: frozenset[Detector]


class Rules:
    """The rules of one stage. Those for other tools cost a call nothing."""

    __slots__ = ("_general", "_globs", "_rules", "_specific")

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = tuple(rules)
        self._general = [index for index, rule in enumerate(self._rules) if not rule.tools]
        self._specific = [index for index, rule in enumerate(self._rules) for _ in rule.tools]
        self._globs = Globs(glob for rule in self._rules for glob in rule.tools)

    def __bool__(self) -> bool:
        return bool(self._rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def about(self, tool: str) -> list[Rule]:
        """In the order that they were written."""
        matching = {self._specific[position] for position in self._globs.matching(tool)}
        return [self._rules[index] for index in sorted([*self._general, *matching])]
