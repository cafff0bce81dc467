"""The geometry of charts, in percent of their box, so that they fit any width with no script."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import count
from typing import NamedTuple

from haltwire.kernel.accounts import Run
from haltwire.kernel.money import usd


class Slice(NamedTuple):
    series: int
    nanos: int
    y: float
    height: float


class Bar(NamedTuple):
    day: date
    nanos: int
    x: float
    slices: list[Slice]


class Bars(NamedTuple):
    bars: list[Bar]
    width: float
    ticks: list[tuple[float, int]]
    """Each gridline's place and amount."""


class Burn(NamedTuple):
    line: str
    """An SVG path of what was left of the dollar limit, or with no limit, of what was spent."""
    y: float
    held_height: float
    ticks: list[tuple[float, int]]
    start_us: int
    end_us: int


def percent(part: float, whole: float) -> float:
    return round(min(max(100 * part / whole, 0), 100), 2) if whole else 0


def bars(stacks: Mapping[date, Sequence[int]]) -> Bars:
    top, ticks = _scale(max(sum(max(nanos, 0) for nanos in each) for each in stacks.values()))
    drawn = []
    for place, (day, stack) in enumerate(stacks.items()):
        slices, below = [], 0
        for series, nanos in enumerate(stack):
            if nanos > 0:  # A correction can make a day's amount negative.
                below += nanos
                slices.append(Slice(series, nanos, percent(top - below, top), percent(nanos, top)))
        drawn.append(Bar(day, sum(stack), percent(place, len(stacks)), slices))
    return Bars(drawn, 100 / len(stacks), ticks)


def burn_down(run: Run, points: Sequence[tuple[int, int]], end_us: int) -> Burn:
    """`points` are times, each with the amount spent by then."""
    start_us, limit = points[0][0], run.limit_nanos
    top, ticks = limit, [(0.0, limit), (50.0, limit // 2), (100.0, 0)]
    if not limit:
        top, ticks = _scale(max(spent for _, spent in points) + run.held_nanos)
    xs = [round(percent(at_us - start_us, end_us - start_us), 1) for at_us, _ in points]
    ys = [percent(spent if limit else top - spent, top) for _, spent in points]
    steps = "".join(f"H{x}V{y}" for x, y in dict(zip(xs, ys, strict=True)).items())
    held = min(percent(run.held_nanos, top), 100 - ys[-1] if limit else ys[-1])
    return Burn(f"M0 {ys[0]}{steps}H100", ys[-1], held, ticks, start_us, end_us)


def _scale(most_nanos: int) -> tuple[int, list[tuple[float, int]]]:
    """A round top, and up to four round steps to it."""
    most_nanos = most_nanos or usd(1)
    steps = (digit * 10**power for power in count(3) for digit in (1, 2, 5))
    step = next(step for step in steps if 4 * step >= most_nanos)
    top = -(-most_nanos // step) * step
    return top, [(percent(top - nanos, top), nanos) for nanos in range(0, top + 1, step)]
