"""Reads of runs, their events and their holds, outside any transaction."""

from collections.abc import Collection, Iterator, Sequence

from haltwire.kernel.accounts import Hold, Run
from haltwire.kernel.events import Event, Kind
from haltwire.kernel.registry import Control
from haltwire.kernel.standing import family_of
from haltwire.store.connection import Connection
from haltwire.store.tables import EVENTS, HOLDS, RUNS, marks

PAGE = 200
"""An event can hold a megabyte of tool arguments."""
IS_OPEN = "halt_reason = '' AND ending = ''"


def control(db: Connection) -> Control:
    return Control(*db.execute("SELECT version, signals, stopped_us FROM control")[0])


def run(db: Connection, run_id: str) -> Run | None:
    return RUNS.get(db, run_id)


def run_names(db: Connection, run_ids: Collection[str]) -> dict[str, str]:
    return {run.id: run.name for run in RUNS.load(db, run_ids)}


def families(db: Connection, run_ids: Collection[str]) -> dict[str, list[Run]]:
    return families_of(db, RUNS.load(db, run_ids))


def families_of(db: Connection, runs: Sequence[Run]) -> dict[str, list[Run]]:
    """By id, each run followed by those above it."""
    known = {run.id: run for run in runs}
    above = {id for run in runs for id in run.ancestor_ids} - known.keys()
    known |= {run.id: run for run in RUNS.load(db, above)}
    return {run.id: family_of(run, known) for run in runs}


def children(db: Connection, run_id: str) -> list[Run]:
    return RUNS.select(db, "WHERE parent_id = ? AND parent_id <> '' ORDER BY created_us", run_id)


def quiet_run_ids(db: Connection, before_us: int, limit: int) -> list[str]:
    rows = db.execute(
        f"SELECT id FROM runs WHERE {IS_OPEN} AND created_us < ? AND updated_us < ? "
        "AND open_holds = 0 AND pending_approvals = 0 LIMIT ?",
        [before_us, before_us, limit],
    )
    return [run_id for (run_id,) in rows]


def count_open_runs(db: Connection) -> int:
    return int(db.execute(f"SELECT count(*) FROM runs WHERE {IS_OPEN}")[0][0])


def run_ids_starting(db: Connection, prefix: str, limit: int) -> list[str]:
    sql = "SELECT id FROM runs WHERE substr(id, 1, ?) = ? LIMIT ?"
    return [run_id for (run_id,) in db.execute(sql, [len(prefix), prefix, limit])]


def event_page(
    db: Connection, run: Run, after: int, kinds: Sequence[Kind] = (), limit: int = PAGE
) -> list[Event]:
    """The next events of a run, and none later than `run` itself: the two always agree."""
    of_kinds = f"AND kind IN {marks(len(kinds))}" if kinds else ""
    clauses = f"WHERE run_id = ? AND seq > ? AND seq <= ? {of_kinds} ORDER BY seq LIMIT ?"
    return EVENTS.select(db, clauses, run.id, after, run.chain_length, *map(str, kinds), limit)


def events(db: Connection, run: Run, kinds: Sequence[Kind] = ()) -> Iterator[Event]:
    after = 0
    while page := event_page(db, run, after, kinds):
        yield from page
        after = page[-1].seq


def events_since(db: Connection, run: Run, since_us: int) -> Iterator[Event]:
    """Newest first."""
    clauses, before = "WHERE run_id = ? AND seq <= ? ORDER BY seq DESC LIMIT 32", run.chain_length
    while page := [e for e in EVENTS.select(db, clauses, run.id, before) if e.at_us >= since_us]:
        yield from page
        before = page[-1].seq - 1


def signs_of_life(db: Connection) -> dict[str, tuple[int, int]]:
    """For each process with open holds: when it last placed one, and last renewed its lease."""
    rows = db.execute(
        "SELECT holder, max(opened_us), coalesce(max(renewed_us), 0) FROM holds "
        "LEFT JOIN leases ON leases.id = holder WHERE expired = 0 GROUP BY holder"
    )
    return {holder: (opened_us, renewed_us) for holder, opened_us, renewed_us in rows}


def open_holds(db: Connection, holder: str) -> list[Hold]:
    return HOLDS.select(db, "WHERE holder = ? AND expired = 0", holder)
