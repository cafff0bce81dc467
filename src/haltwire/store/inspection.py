"""Reads for sealing and verifying, which take no row's word for what other rows there are."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from msgspec import Struct

from haltwire.kernel.accounts import UNLIMITED, Run
from haltwire.kernel.approvals import Approval
from haltwire.kernel.events import Event
from haltwire.kernel.sealing import Seal
from haltwire.store.connection import Connection
from haltwire.store.queries import IS_OPEN, PAGE
from haltwire.store.tables import APPROVALS, EVENTS, RUNS, SEALS, Table, marks

Value = TypeVar("Value", bound=Struct)


def pages(db: Connection, table: Table[Value]) -> Iterator[list[Value]]:
    page: list[Any] = table.select(db, "ORDER BY id LIMIT ?", PAGE)
    while page:
        yield page
        page = table.select(db, "WHERE id > ? ORDER BY id LIMIT ?", page[-1].id, PAGE)


def due_for_a_seal(db: Connection, after: Run | None, before_us: int, limit: int) -> list[Run]:
    """Unsigned runs that have stopped, or that have waited since before a time. Oldest first."""
    return RUNS.select(
        db,
        "WHERE unsealed_us > 0 AND (unsealed_us, id) > (?, ?) "
        f"AND (unsealed_us < ? OR NOT ({IS_OPEN})) ORDER BY unsealed_us, id LIMIT ?",
        *((after.unsealed_us, after.id) if after else (0, "")),
        before_us,
        limit,
    )


def seals_of(db: Connection, run_ids: Collection[str]) -> dict[str, list[Seal]]:
    found = defaultdict(list)
    clauses = f"WHERE run_id IN {marks(len(run_ids))} ORDER BY first_seq"
    for seal in SEALS.select(db, clauses, *run_ids):
        found[seal.run_id].append(seal)
    return found


def events(
    db: Connection, run_id: str, first: int = -UNLIMITED * 2, last: int = UNLIMITED * 2 - 1
) -> Iterator[Event]:
    """By default every row that names the run, whatever its `seq`."""
    clauses = "WHERE run_id = ? AND seq >= ? AND seq <= ? ORDER BY seq LIMIT ?"
    while True:
        yield from (page := EVENTS.select(db, clauses, run_id, first, last, PAGE))
        if len(page) < PAGE:
            return
        first = page[-1].seq + 1


def approvals(db: Connection, run_id: str) -> Iterator[Approval]:
    """Oldest first."""
    clauses = "WHERE run_id = ? AND (created_us, id) > (?, ?) ORDER BY created_us, id LIMIT ?"
    after = -UNLIMITED * 2, ""
    while page := APPROVALS.select(db, clauses, run_id, *after, PAGE):
        yield from page
        after = page[-1].created_us, page[-1].id


def orphan(db: Connection, table: str) -> str | None:
    """The id of a run that is gone, but that a row of this table names."""
    rows = db.execute(
        f"SELECT run_id FROM {table} AS t "
        "WHERE NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = t.run_id) LIMIT 1"
    )
    return str(rows[0][0]) if rows else None


def count(db: Connection, table: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM {table}")[0][0])
