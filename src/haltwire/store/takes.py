"""Reads of tapes and their takes."""

from haltwire.kernel.accounts import Run
from haltwire.kernel.tapes import Fate, Form, Take, Tape
from haltwire.store import queries
from haltwire.store.connection import Connection
from haltwire.store.tables import TAKES, TAPES

CANDIDATES = 32
"""Identical requests that arrive together each claim one. More than this many look again."""

_OF_REQUEST = "WHERE tape_id = ? AND request_hash = ? AND "
_IN_DOUBT = f"(form = '{Form.WRITE}' AND fate IN ('{Fate.OPEN}', '{Fate.UNKEPT}'))"
"""Such a take outlasts a cut, until the program has been told of it."""


def tape(db: Connection, tape_id: str) -> Tape:
    return TAPES.get(db, tape_id) or Tape(tape_id)


def kept(db: Connection, tape: Tape, request_hash: str, *, needs_stream: bool) -> list[Take]:
    """The next replies to a request, in recorded order.

    An attempt uses up the older takes of a request before it adds one, so those that the latest
    attempt had come first.
    """
    clauses = (
        f"{_OF_REQUEST} fate = ? AND attempt < ? AND began <= ? AND form <> ? "
        "ORDER BY attempt DESC, began LIMIT ?"
    )
    bounds = Fate.KEPT.value, tape.attempt, tape.horizon, Form.PLAIN.value if needs_stream else ""
    return TAKES.select(db, clauses, tape.id, request_hash, *bounds, CANDIDATES)


def unfinished(db: Connection, tape: Tape, request_hash: str) -> list[Take]:
    """Those that a live call of the same request would do over."""
    clauses = (
        f"{_OF_REQUEST} fate IN (?, ?, ?) AND (attempt < ? AND (began <= ? OR {_IN_DOUBT}) "
        "OR attempt = ? AND fate <> ?) ORDER BY began LIMIT ?"
    )
    fates = Fate.OPEN.value, Fate.FAILED.value, Fate.UNKEPT.value
    bounds = tape.attempt, tape.horizon, tape.attempt, Fate.OPEN.value
    return TAKES.select(db, clauses, tape.id, request_hash, *fates, *bounds, CANDIDATES)


def void_ids(db: Connection, tape: Tape) -> list[str]:
    is_void = f"attempt < ? AND began > ? AND NOT {_IN_DOUBT}"
    sql = f"SELECT id FROM takes WHERE tape_id = ? AND {is_void}"
    return [id for (id,) in db.execute(sql, [tape.id, tape.attempt, tape.horizon])]


def all_ids(db: Connection, tape_id: str) -> list[str]:
    return [id for (id,) in db.execute("SELECT id FROM takes WHERE tape_id = ?", [tape_id])]


def tape_ids_under(db: Connection, run: Run) -> list[str]:
    """A run that does not record can have children that do."""
    if run.tape_id:
        return [run.tape_id]
    return [id for child in queries.children(db, run.id) for id in tape_ids_under(db, child)]


def has_calls_in_flight(db: Connection, holder: str, tape_id: str) -> bool:
    sql = (
        "SELECT 1 FROM holds JOIN runs ON runs.id = run_id "
        "WHERE holder = ? AND tape_id = ? AND expired = 0 LIMIT 1"
    )
    return bool(db.execute(sql, [holder, tape_id]))
