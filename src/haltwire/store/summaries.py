"""Spending, added up by one label. Whole days come from `spend`, and only part-days from events."""

from collections import defaultdict
from operator import add
from typing import NamedTuple

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.periods import MICROS_PER_DAY
from haltwire.store.connection import Connection, Row

METADATA = "metadata."
_CLOCK_SKEW_US = 600 * MICROS_PER_SECOND
"""A run's times and those of its events can come from different machines."""


class Sums(NamedTuple):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    nanos: int = 0

    def plus(self, other: Row) -> "Sums":
        return Sums(*map(add, self, map(int, other)))


def spending(db: Connection, by: str, since_us: int, until_us: int) -> dict[str | int, Sums]:
    """By label, which is the day's number for `day`, and "" where there is none."""
    first_day, end_day = -(-since_us // MICROS_PER_DAY), until_us // MICROS_PER_DAY
    rows, edges = [], [(since_us, until_us)]
    if first_day <= end_day:
        rows = _of_days(db, by, first_day, end_day)
        edges = [(since_us, first_day * MICROS_PER_DAY), (end_day * MICROS_PER_DAY, until_us)]
    for start_us, end_us in edges:
        if start_us < end_us:
            rows += _of_events(db, by, start_us, end_us)
    sums: defaultdict[str | int, Sums] = defaultdict(Sums)
    for row in rows:
        label = "" if row[0] is None else row[0]
        sums[label] = sums[label].plus(row[1:])
    return sums


def _of_days(db: Connection, by: str, first_day: int, end_day: int) -> list[Row]:
    label, names = _run_label(db, by) or (f"s.{by}", [])
    join = "JOIN runs AS r ON r.id = s.run_id" if label != f"s.{by}" else ""
    return db.execute(
        f"SELECT {label}, sum(s.calls), sum(s.input_tokens), sum(s.output_tokens), sum(s.nanos) "
        f"FROM spend AS s {join} WHERE s.day >= ? AND s.day < ? GROUP BY 1",
        [*names, first_day, end_day],
    )


def _of_events(db: Connection, by: str, start_us: int, end_us: int) -> list[Row]:
    """Events have no index by time, which every call would pay for; their runs narrow them down."""
    labels: dict[str, tuple[str, list[str]]] = {
        "day": (f"e.at_us / {MICROS_PER_DAY}", []),
        "key": ("r.key", []),
        "team": (db.json_member % "e.detail_json", ["team"]),
    }
    label, names = _run_label(db, by) or labels.get(by, (f"e.{by}", []))
    return db.execute(
        f"SELECT {label}, sum(CASE WHEN e.kind = 'charge' THEN 1 ELSE 0 END), "
        "sum(e.input_tokens), sum(e.output_tokens), sum(e.nanos) "
        "FROM runs AS r CROSS JOIN events AS e "  # SQLite keeps this order of tables.
        "WHERE e.run_id = r.id AND r.updated_us >= ? AND r.created_us + 0 < ? "
        "AND e.at_us >= ? AND e.at_us < ? AND e.kind IN ('charge', 'correction') GROUP BY 1",
        [*names, start_us - _CLOCK_SKEW_US, end_us + _CLOCK_SKEW_US, start_us, end_us],
    )


def _run_label(db: Connection, by: str) -> tuple[str, list[str]] | None:
    if by.startswith(METADATA):
        return db.json_member % "r.metadata_json", [by.removeprefix(METADATA)]
    return ("r.name", []) if by == "name" else None
