"""Count what a process sees, and add it to the ledger's totals every few seconds."""

from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.counting import AddCounts
from haltwire.kernel.events import Kind
from haltwire.runtime.telemetry.verdicts import judged_in, needed_a_person
from haltwire.store.commits import Commit
from haltwire.store.store import Store

FLUSH_S = 5.0
REFUSALS = "refusals"
VERDICTS = "verdicts"
_RULINGS = frozenset({Kind.TOOL_CALL, Kind.VERDICT, Kind.APPROVAL_ASKED})


class Histogram(NamedTuple):
    name: str
    bounds_s: tuple[float, ...]
    buckets: tuple[str, ...]
    """The totals' names. They hold the bounds, so a change of bounds misreads no old count."""
    sum_us: str

    @classmethod
    def of(cls, name: str, *bounds_s: float) -> "Histogram":
        buckets = tuple(f"{name} {bound}" for bound in (*bounds_s, "+Inf"))
        return cls(name, bounds_s, buckets, f"{name} sum_us")


OVERHEAD = Histogram.of("overhead", 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0)
BUDGET_WAIT = Histogram.of("budget_wait", 0.01, 0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 120.0, 240.0)


class Tally:
    """A total's name is a metric and then its labels, with spaces between."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: Counter[str] = Counter()
        store.watchers.append(self._count_rulings)

    def observe(self, histogram: Histogram, seconds: float) -> None:
        self._unsaved[histogram.buckets[bisect_left(histogram.bounds_s, seconds)]] += 1
        self._unsaved[histogram.sum_us] += int(seconds * MICROS_PER_SECOND)

    def count(self, *name: str) -> None:
        self._unsaved[" ".join(name)] += 1

    async def flush(self) -> None:
        """While the ledger is down, the counts wait here."""
        if self._unsaved and not self._store.fault:
            unsaved, self._unsaved = self._unsaved, Counter()
            await self._store.submit(AddCounts(unsaved))

    def _count_rulings(self, commit: Commit, _: object) -> None:
        for event in commit.events:
            if event.kind in _RULINGS:
                call = judged_in(event)
                # A call that needs a person is recorded when it is asked about, and again later.
                if event.kind == Kind.APPROVAL_ASKED or not needed_a_person(call):
                    self.count(VERDICTS, call.stage, call.verdict)
