"""Spending over time, for charts. Each query gives its rows as one value, and reads few."""

from typing import NamedTuple

from msgspec import json

from haltwire.kernel.accounts import Run
from haltwire.store.connection import Connection
from haltwire.store.listings import AT_OR_BELOW
from haltwire.store.tables import marks

MOST_EVENTS = 5000
MOST_RUNS = 250


class DayTotal(NamedTuple):
    day: int
    model: str
    key: str
    team: str
    calls: int
    nanos: int


def day_totals(db: Connection, first_day: int) -> list[DayTotal]:
    rows = db.rows_as_json % "day, model, key, team, calls, nanos"
    ((packed,),) = db.execute(
        f"SELECT {rows} FROM (SELECT day, model, key, team, sum(calls) AS calls, "
        "sum(nanos) AS nanos FROM spend WHERE day >= ? GROUP BY day, model, key, team) AS totals",
        [first_day],
    )
    return json.decode(packed or "[]", type=list[DayTotal])


def spent_over_time(
    db: Connection, run: Run, most_events: int = MOST_EVENTS
) -> list[tuple[int, int]]:
    """Times, each with what the run and those below it had spent by then.

    It is worked back from the run's total, as far as the newest events reach. So it is exact, and
    for a long run it starts late.
    """
    members = db.execute(
        f"SELECT id, updated_us FROM runs WHERE id IN {AT_OR_BELOW} "
        "ORDER BY updated_us DESC LIMIT ?",
        [run.id, MOST_RUNS + 1],
    )
    ids = [id for id, _ in members[:MOST_RUNS]]
    each = most_events // len(ids)
    rows = db.rows_as_json % "e.at_us, e.nanos, e.seq, r.chain_length"
    ((packed,),) = db.execute(
        f"SELECT {rows} FROM runs AS r CROSS JOIN events AS e "
        f"WHERE r.id IN {marks(len(ids))} AND e.run_id = r.id AND e.seq > r.chain_length - ?",
        [*ids, each],
    )
    events = json.decode(packed or "[]", type=list[tuple[int, int, int, int]])
    unread_until = [at_us for at_us, _, seq, length in events if 1 < seq == length - each + 1]
    start_us = max([run.created_us, *unread_until, *(at_us for _, at_us in members[MOST_RUNS:])])
    points, spent = [], run.spent_nanos
    for at_us, nanos, *_ in sorted(events, reverse=True):
        if nanos and start_us < at_us <= run.updated_us:
            points.append((at_us, spent))
            spent -= nanos
    return [(start_us, spent), *reversed(points)]
