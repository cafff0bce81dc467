"""A rule's `when`: CEL, checked when it is loaded, whose cost no input can blow up."""

import math
import re
import sys
from collections.abc import Collection, Mapping
from types import ModuleType
from typing import Any

from msgspec import Struct, structs

from haltwire.kernel.disguises import unescaped
from haltwire.kernel.expressions import MATCHER, Read, survey
from haltwire.kernel.verdicts import Action, Io, Situation, Stage

MAX_STEPS = 20_000
"""A step is one value, or a thousand characters, visited once."""
MAX_STEPS_PER_CALL = 200_000
"""Over all rules. A tool call is judged inside a transaction, for which others wait."""
CHARACTERS_PER_STEP = 1000
MAX_DEPTH = 64
"""The evaluator recurses on the machine's stack, and would crash on a deep enough value."""

_SYNTAX_ERROR = re.compile(r"ERROR: <input>:(\d+):(\d+): (?:Syntax error: )?(.*?)(?: expecting|\n)")


class Undecided(Exception):
    """A condition has no answer. The message holds nothing of the input, since it is recorded."""


class _Input(Struct):
    context: Any
    steps: int
    longest_list: int


class Facts:
    """One action as conditions see it. Only the fields that they name are converted, once."""

    def __init__(self, action: Action, situation: Situation) -> None:
        is_awaited = action.stage in (Stage.CALL, Stage.IO)
        self.steps_left = MAX_STEPS_PER_CALL if is_awaited else math.inf
        self._inputs: dict[frozenset[Read], _Input] = {}
        self._values: dict[str, Any] = {
            "tool": action.tool,
            "args": action.arguments,
            "sideEffect": action.side_effect,
            "model": action.model,
            "prompt": action.prompt,
            "result": action.result,
            "io": action.io,
            "run": situation,
        }

    def input(self, reads: frozenset[Read]) -> _Input:
        return self._inputs.get(reads) or self._inputs.setdefault(reads, self._convert(reads))

    def _convert(self, reads: frozenset[Read]) -> _Input:
        values: dict[str, Any] = {}
        for variable, field in reads:
            value = self._values[variable]
            if isinstance(value, Situation):
                value = structs.asdict(value) | {"marks": sorted(value.marks)}
            elif isinstance(value, Io):
                value = structs.asdict(value)
            elif variable in ("prompt", "result"):  # Many tools write JSON in nothing but ASCII.
                value = unescaped(value)
            if (variable, "") in reads:
                values[variable] = value
            else:
                fields = values.setdefault(variable, {})
                if field in value:
                    fields[field] = value[field]
        steps, longest_list = _measure(values)
        return _Input(_cel().Context(values), steps, longest_list)


class Condition:
    """Raises `ValueError`, with the cause and a remedy, for an expression that cannot work."""

    __slots__ = ("_degree", "_patterns", "_program", "reads", "variables")

    def __init__(self, source: str) -> None:
        _parse(source)
        found = survey(source)
        self._program = _parse(found.source)
        self.reads = found.reads
        self._degree = found.degree
        self._patterns = [_regex(_cel().evaluate(literal)) for literal in found.patterns]
        self.variables = frozenset(read.variable for read in found.reads)
        self._rehearse()

    def holds(self, facts: Facts) -> bool:
        """Raises `Undecided`, and nothing else."""
        try:
            answer = self._evaluate(facts)
        except (Undecided, KeyboardInterrupt, SystemExit):
            raise
        except LookupError:
            raise Undecided("it reads a field that is not there") from None
        except BaseException:  # A panic in the evaluator is not an `Exception`.
            raise Undecided("a value is not of the kind that it expects") from None
        if not isinstance(answer, bool):
            raise Undecided("its answer is neither true nor false")
        return answer

    def _evaluate(self, facts: Facts) -> object:
        given = facts.input(self.reads)
        if (steps := given.steps * given.longest_list**self._degree) > MAX_STEPS:
            raise Undecided("a list is too long for it")
        facts.steps_left -= steps
        if facts.steps_left < 0:
            raise Undecided("the input is too large for so many rules")
        if self._patterns:
            given.context.add_function(MATCHER, self._matches)
        return self._program.execute(given.context)

    def _matches(self, text: object, index: int) -> list[bool] | None:
        """The caller takes `[0]`, which fails on None. An exception would be logged each time."""
        if not isinstance(text, str):
            return None
        return [self._patterns[index].search(text.encode()) is not None]

    def _rehearse(self) -> None:
        """With no arguments every value has a fixed type, so a type error here is the rule's."""
        try:
            answer = self._evaluate(Facts(Action(), Situation()))
        except TypeError:
            raise ValueError(
                "an operator is given the wrong types. Compare like with like, and multiply or "
                "divide `run.dollars` by 2.0, not 2"
            ) from None
        except (LookupError, ArithmeticError, ValueError, RuntimeError) as error:
            if str(error).startswith("Undefined"):
                raise ValueError(
                    "a function is used on the wrong type. To look in a list or a map, write "
                    '`"NAME" in run.marks`'
                ) from None
            return
        if not isinstance(answer, bool):
            raise ValueError("the answer is neither true nor false. Compare it with something")


def _cel() -> Any:
    # The package imports its interactive shell, which takes many times longer than the rest.
    sys.modules.setdefault("cel.cli", ModuleType("cel.cli"))
    import cel

    return cel


def _parse(source: str) -> Any:
    try:
        return _cel().compile(source)
    except ValueError as error:
        found = _SYNTAX_ERROR.search(f"{error}\n")
        cause = f" at {found[1]}:{found[2]} ({found[3]})" if found else ""
        remedy = 'Write a pattern as r"\\d+"' if "\\" in cause else "Correct the expression"
        raise ValueError(f"the CEL does not parse{cause}. {remedy}") from None


def _regex(pattern: str) -> Any:
    from haltwire.kernel.patterns import compiled

    try:
        return compiled(pattern)
    except ValueError as cause:
        raise ValueError(
            f"the pattern {pattern!r} is not valid ({cause}). Write it in RE2's syntax, which has "
            "no lookaround and no backreferences"
        ) from None


def _measure(values: dict[str, Any]) -> tuple[int, int]:
    """The steps in one pass over the values, and the length of their longest list or map."""
    steps, longest = 0, 1
    level: list[Any] = list(values.values())
    for _ in range(MAX_DEPTH):
        below: list[Any] = []
        for value in level:
            if isinstance(value, str):
                steps += len(value) // CHARACTERS_PER_STEP
            elif isinstance(value, Collection):
                steps += len(value)
                longest = max(longest, len(value))
                if steps <= MAX_STEPS:
                    below += [*value, *value.values()] if isinstance(value, Mapping) else value
        if steps > MAX_STEPS:
            raise Undecided("the input is too large for it")
        if not below:
            return steps, longest
        level = below
    raise Undecided("the input is nested too deeply for it")
