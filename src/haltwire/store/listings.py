"""Pages of runs, approvals and facts. Each is narrowed in SQL to what its caller may see."""

import re
from collections.abc import Collection
from typing import Self

from msgspec import Struct

from haltwire.kernel.accounts import OPERATOR_RECORD, Run
from haltwire.kernel.approvals import Approval, Lapse, State, why_lapsed
from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.keeping import Fact, namespace_prefix
from haltwire.kernel.standing import Status
from haltwire.store import queries
from haltwire.store.connection import Connection
from haltwire.store.queries import IS_OPEN
from haltwire.store.tables import APPROVALS, FACTS, RUNS, marks

_MAY_INHERIT = f"({IS_OPEN} AND parent_id <> '')"
# A status also depends on the time and on the runs above, so these only rule runs out. Each
# alternative is read by itself, through the partial index whose condition it repeats.
_MAY_HAVE_STATUS = {
    None: ["1 = 1"],
    Status.RUNNING: [f"{IS_OPEN} AND pending_approvals = 0"],
    Status.WAITING: [f"{IS_OPEN} AND pending_approvals > 0"],
    Status.HALTED: ["halt_reason <> '' AND halt_reason <> 'cancelled'", IS_OPEN],
    Status.CANCELLED: ["halt_reason <> '' AND halt_reason = 'cancelled'", _MAY_INHERIT],
    Status.COMPLETED: ["halt_reason = '' AND ending IN ('completed', 'idle')", _MAY_INHERIT],
    Status.FAILED: ["ending = 'failed' AND halt_reason = ''"],
}
_INDEXED_NAME = "substr(name, 1, 64)"
"""A whole name can be longer than PostgreSQL will index."""
_NEWEST = "ORDER BY created_us DESC, id DESC LIMIT ?"
_SEARCHED = "lower(id || ' ' || name || ' ' || key || ' ' || metadata_json)"
AT_OR_BELOW = (
    "(WITH RECURSIVE below (id) AS (SELECT CAST(? AS TEXT) UNION ALL "
    "SELECT runs.id FROM runs JOIN below ON parent_id = below.id AND parent_id <> '') "
    "SELECT id FROM below)"
)
"""The id of one run, which is its parameter, and of each run below it."""


class RunFilter(Struct, frozen=True, kw_only=True):
    status: Status | None = None
    name: str = ""
    key: str = ""
    parent_id: str = ""
    since_us: int | None = None
    until_us: int | None = None
    text: str = ""
    """Part of the id, name, key or metadata. No index helps, so it may read every run."""


class _Where:
    def __init__(self) -> None:
        self.conditions = ["1 = 1"]
        self.values: list[object] = []

    def also(self, condition: str, *values: object) -> Self:
        """Add a condition, unless one of its values was not given."""
        if None not in values and "" not in values:
            self.conditions.append(condition)
            self.values += values
        return self

    def visible_to(self, caller: Caller, run_column: str, key_column: str = "key") -> Self:
        if caller.role is Role.AGENT:
            self.also(f"{key_column} = ?", caller.key)
        return self.also(f"{run_column} IN {AT_OR_BELOW}", caller.scope)

    def newest(self, after: Run | Approval | None, limit: int) -> tuple[str, list[object]]:
        if after:
            self.also("(created_us, id) < (?, ?)", after.created_us, after.id)
        return f"{' AND '.join(self.conditions)} {_NEWEST}", [*self.values, limit]


def runs(
    db: Connection, caller: Caller, wanted: RunFilter, after: Run | None, limit: int
) -> list[Run]:
    """Newest first. Whether each really has the wanted status is for the caller to check."""
    # One key may own every run, so its index is hidden from the planner where another is narrower.
    is_narrow = wanted.name or wanted.parent_id or wanted.status not in (None, Status.COMPLETED)
    key = "key || ''" if is_narrow else "key"
    where = (
        _Where()
        .visible_to(caller, "id", key)
        .also("id <> ?", OPERATOR_RECORD)
        .also(f"{_INDEXED_NAME} = ? AND name || '' = ?", wanted.name[:64], wanted.name)
        .also(f"{key} = ?", wanted.key)
        .also("parent_id = ? AND parent_id <> ''", wanted.parent_id)
        .also("created_us >= ?", wanted.since_us)
        .also("created_us < ?", wanted.until_us)
        .also(f"{_SEARCHED} LIKE lower(?) ESCAPE '!'", wanted.text and _anywhere(wanted.text))
    )
    conditions, values = where.newest(after, limit)
    pages = [
        f"SELECT id FROM (SELECT id FROM runs WHERE {status} AND {conditions}) AS page"
        for status in _MAY_HAVE_STATUS[wanted.status]
    ]
    among = f"WHERE id IN ({' UNION ALL '.join(pages)}) {_NEWEST}"
    return RUNS.select(db, among, *(values * len(pages)), limit)


def _anywhere(text: str) -> str:
    return f"%{re.sub('[!%_]', lambda special: '!' + special[0], text)}%"


def approvals(
    db: Connection,
    caller: Caller,
    state: str = "",
    run_id: str = "",
    after: Approval | None = None,
    limit: int = queries.PAGE,
    *,
    id_prefix: str = "",
) -> list[Approval]:
    """Newest first."""
    where = _Where().visible_to(caller, "run_id").also("state = ?", str(state))
    where.also("substr(id, 1, ?) = ?", len(id_prefix), id_prefix)
    conditions, values = where.also("run_id = ?", run_id).newest(after, limit)
    return APPROVALS.select(db, f"WHERE {conditions}", *values)


def longest_waiting(db: Connection, limit: int) -> list[Approval]:
    clauses = "WHERE state = ? ORDER BY created_us, id LIMIT ?"
    return APPROVALS.select(db, clauses, State.PENDING.value, limit)


def count_pending(db: Connection) -> int:
    sql = "SELECT count(*) FROM approvals WHERE state = ?"
    return int(db.execute(sql, [State.PENDING.value])[0][0])


def resolved_among(db: Connection, approval_ids: Collection[str]) -> list[str]:
    ids = list(approval_ids)
    sql = f"SELECT id FROM approvals WHERE state <> 'pending' AND id IN {marks(len(ids))}"
    return [id for (id,) in db.execute(sql, ids)] if ids else []


def due_lapses(db: Connection, now_us: int) -> list[Lapse]:
    """The commands that deny each pending approval which has expired or outlived its run."""
    sql = "SELECT run_id, min(expires_us) FROM approvals WHERE state = ? GROUP BY run_id"
    earliest = db.execute(sql, [State.PENDING.value])
    families = queries.families(db, [run_id for run_id, _ in earliest])
    return [
        Lapse(run_id, id)
        for run_id, first_us in earliest
        if run_id in families and why_lapsed(first_us, families[run_id], now_us)
        for id, expires_us in db.execute(
            "SELECT id, expires_us FROM approvals WHERE run_id = ? AND state = ?",
            [run_id, State.PENDING.value],
        )
        if why_lapsed(expires_us, families[run_id], now_us)
    ]


def fact_ids(db: Connection, namespace: str) -> list[str]:
    """In order of name, which the databases would each collate in a way of their own."""
    prefix = namespace_prefix(namespace)
    rows = db.execute("SELECT name, id FROM facts WHERE id > ? AND id < ?", [prefix, f"{prefix}z"])
    return [id for _, id in sorted(rows)]


def facts(db: Connection, ids: Collection[str]) -> list[Fact]:
    found = FACTS.select(db, f"WHERE id IN {marks(len(ids))}", *ids)
    return sorted(found, key=lambda fact: fact.name)
