"""Times calls in short rounds that take turns.

A machine's speed drifts. So things are compared only within a round, and a figure is the median
of those comparisons.
"""

import asyncio
import operator
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple, TypeVar

PAUSE_S = 0.005
"""An agent does not call again at once, and meanwhile a daemon finishes its records."""

_Name = TypeVar("_Name")


@dataclass(frozen=True)
class Plan:
    rounds: int
    round_s: float
    warmup_s: float | None
    """A warm-up, like a round, has at least one call on each connection."""

    @property
    def brief(self) -> "Plan":
        """For the tables that have many cells."""
        return Plan(self.rounds // 3 + 1, self.round_s / 6, self.round_s / 6)

    @property
    def long_rounds(self) -> int:
        """For what takes seconds to do once."""
        return self.rounds // 5 + 1

    def times(self, factor: int) -> "Plan":
        return replace(self, rounds=self.rounds * factor)


class Cost(NamedTuple):
    """Of one call in one round."""

    elapsed_ms: float
    cpu_ms: float
    """The server's."""
    own_cpu_ms: float
    per_second: float


class Costs(NamedTuple):
    """The same, for each round."""

    elapsed_ms: Sequence[float]
    cpu_ms: Sequence[float]
    own_cpu_ms: Sequence[float]
    per_second: Sequence[float]

    @property
    def cpu_us(self) -> list[float]:
        return [1000 * each for each in self.cpu_ms]

    def less(self, base: "Costs") -> "Costs":
        return self._against(base, operator.sub)

    def over(self, base: "Costs") -> "Costs":
        return self._against(base, lambda ours, theirs: ours / theirs if theirs else 0)

    def _against(self, base: "Costs", compare: Callable[[float, float], float]) -> "Costs":
        return Costs(*(list(map(compare, *pair)) for pair in zip(self, base, strict=True)))


Call = Callable[[], Awaitable[object]]
"""Raises `Failure` on a wrong result."""
Turn = Callable[[float], Awaitable[Cost]]
"""Makes calls for about this many seconds, and checks what each gives."""
Clock = Callable[[], float]
"""The seconds of CPU that a server has used."""


async def take_turns(turns: Mapping[_Name, Turn], plan: Plan) -> dict[_Name, Costs]:
    if plan.warmup_s is not None:
        for turn in turns.values():
            await turn(plan.warmup_s)
    rounds: dict[_Name, list[Cost]] = {name: [] for name in turns}
    order = list(turns)
    for _ in range(plan.rounds):
        for name in order:
            rounds[name].append(await turns[name](plan.round_s))
        order.reverse()
    return {name: Costs(*zip(*costs, strict=True)) for name, costs in rounds.items()}


async def cost_of(calls: Awaitable[list[float]], cpu: Clock, aftermath_s: float = 0) -> Cost:
    """`calls` gives each one's seconds. Work that a server puts off until later counts too."""
    cpu_s, own_cpu_s, started = cpu(), time.process_time(), time.perf_counter()
    elapsed_s = await calls
    count, own_cpu_s = len(elapsed_s), time.process_time() - own_cpu_s
    per_second = count / (time.perf_counter() - started)
    await asyncio.sleep(aftermath_s)
    cpu_s = cpu() - cpu_s
    return Cost(
        1000 * median(elapsed_s), 1000 * cpu_s / count, 1000 * own_cpu_s / count, per_second
    )


def one_at_a_time(call: Call, cpu: Clock, steps: int = 1, pause_s: float = PAUSE_S) -> Turn:
    """The cost is that of one of the call's `steps`."""

    async def calls(seconds: float) -> list[float]:
        elapsed_s: list[float] = []
        deadline = time.perf_counter() + seconds
        while (started := time.perf_counter()) < deadline or not elapsed_s:
            await call()
            elapsed_s += [(time.perf_counter() - started) / steps] * steps
            await asyncio.sleep(pause_s)
        return elapsed_s

    return lambda seconds: cost_of(calls(seconds), cpu)
