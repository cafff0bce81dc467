"""Every read outside a transaction."""

from collections.abc import Iterator

from haltwire.kernel.accounts import Hold, Run
from haltwire.kernel.events import Event
from haltwire.store.connection import Connection
from haltwire.store.tables import EVENTS, HOLDS, RUNS

PAGE = 1000


def run(db: Connection, run_id: str) -> Run | None:
    return next(iter(RUNS.load(db, [run_id])), None)


def newest_runs(db: Connection, limit: int) -> list[Run]:
    return RUNS.select(db, "ORDER BY created_us DESC LIMIT ?", limit)


def run_ids_starting(db: Connection, prefix: str, limit: int) -> list[str]:
    sql = "SELECT id FROM runs WHERE substr(id, 1, ?) = ? LIMIT ?"
    return [run_id for (run_id,) in db.execute(sql, [len(prefix), prefix, limit])]


def event_page(db: Connection, run: Run, after: int) -> list[Event]:
    """The next events of a run, and none later than `run` itself: the two always agree."""
    clauses = "WHERE run_id = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT ?"
    return EVENTS.select(db, clauses, run.id, after, run.chain_length, PAGE)


def events(db: Connection, run: Run) -> Iterator[Event]:
    after = 0
    while page := event_page(db, run, after):
        yield from page
        after = page[-1].seq


def runs_to_interrupt(db: Connection) -> list[str]:
    """Cancelled runs that still have calls in flight, in any process."""
    rows = db.execute("SELECT id FROM runs WHERE cancelled_us > 0 AND open_holds > 0")
    return [run_id for (run_id,) in rows]


def signs_of_life(db: Connection) -> dict[str, tuple[int, int]]:
    """For each process with open holds: when it last placed one, and last renewed its lease."""
    rows = db.execute(
        "SELECT holder, max(opened_us), coalesce(max(renewed_us), 0) FROM holds "
        "LEFT JOIN leases ON leases.id = holder WHERE expired = 0 GROUP BY holder"
    )
    return {holder: (opened_us, renewed_us) for holder, opened_us, renewed_us in rows}


def open_holds(db: Connection, holder: str) -> list[Hold]:
    return HOLDS.select(db, "WHERE holder = ? AND expired = 0", holder)
