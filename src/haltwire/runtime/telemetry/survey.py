"""Read all that a scrape shows, from the ledger alone."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from haltwire.kernel.accounts import MICROS_PER_SECOND, UNLIMITED
from haltwire.kernel.counting import COUNTS, Counts
from haltwire.kernel.periods import MICROS_PER_DAY
from haltwire.kernel.standing import Status
from haltwire.store import census, listings, queries
from haltwire.store.connection import Connection, Row
from haltwire.store.summaries import Sums
from haltwire.store.tables import COUNT_ROWS

MAX_MODELS = 200
"""Agents choose the names. The oldest keep a label, so that no series ever loses a part."""
OTHER = ("other", "other")
LATE_CLOCK_US = 3600 * MICROS_PER_SECOND
"""How long into a new day another machine may still write to the old one."""

ByModel = dict[tuple[str, str], Sums]


class Survey(NamedTuple):
    runs: Counter[tuple[Status, str]]
    spend: ByModel
    holds: int
    held_nanos: int
    pending_approvals: int
    is_stopped: bool
    counts: Counter[str]


class _Past(NamedTuple):
    imported_charges: int
    end_day: int
    spend: ByModel


class Surveyor:
    """It remembers the days that are over, so a scrape costs no more as the ledger grows."""

    def __init__(self) -> None:
        self._past = _Past(0, 0, {})

    def survey(self, db: Connection, now_us: int) -> Survey:
        is_stopped = queries.control(db).stopped_us > 0
        return Survey(
            census.standings(db, now_us, all_stopped=is_stopped),
            self._spend(db, (now_us - LATE_CLOCK_US) // MICROS_PER_DAY),
            *census.open_holds(db),
            listings.count_pending(db),
            is_stopped,
            (COUNT_ROWS.get(db, COUNTS) or Counts()).totals,
        )

    def _spend(self, db: Connection, today: int) -> ByModel:
        past, imported = self._past, census.imported_charges(db)
        if past.imported_charges != imported:
            past = _Past(imported, 0, {})
        if past.end_day < today:
            spend = _added(past.spend, census.spend_by_model(db, past.end_day, today))
            self._past = past = _Past(imported, today, spend)
        return _added(past.spend, census.spend_by_model(db, past.end_day, UNLIMITED))


def _added(earlier: ByModel, rows: Iterable[Row]) -> ByModel:
    sums = dict(earlier)
    for row in rows:
        labels = row[:2] if row[:2] in sums or len(sums) < MAX_MODELS else OTHER
        sums[labels] = sums.get(labels, Sums()).plus(row[2:])
    return sums
