"""The whole ledger in a few numbers. No query here reads an event."""

from collections import Counter

from haltwire.kernel.accounts import MICROS_PER_SECOND, OPERATOR_RECORD, Ending, Run
from haltwire.kernel.standing import Status, family_of, status_of
from haltwire.store.connection import Connection, Row
from haltwire.store.queries import IS_OPEN
from haltwire.store.tables import RUNS


def standings(db: Connection, now_us: int, *, all_stopped: bool) -> Counter[tuple[Status, str]]:
    """How many runs have each status and halt reason, as the API would show them."""
    alike = _kinds_of_run(db, now_us)
    above = {run.id: run for run in RUNS.load(db, {id for r, _ in alike for id in r.ancestor_ids})}
    found: Counter[tuple[Status, str]] = Counter()
    for run, count in alike:
        found[status_of(family_of(run, above), now_us, all_stopped=all_stopped)] += count
    return found


def _kinds_of_run(db: Connection, now_us: int) -> list[tuple[Run, int]]:
    """A stand-in for each group of runs that must have one status, and the group's size."""
    open_rows = db.execute(
        f"SELECT lineage, limit_seconds > 0 AND created_us + limit_seconds * {MICROS_PER_SECOND} "
        f"<= ?, pending_approvals > 0, count(*) FROM runs WHERE {IS_OPEN} GROUP BY 1, 2, 3",
        [now_us],
    )
    halted_rows = db.execute(
        "SELECT halt_reason, count(*) FROM runs WHERE halt_reason <> '' GROUP BY 1"
    )
    ((total, not_a_run, failed),) = db.execute(
        "SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM runs WHERE id = ?), "
        "(SELECT count(*) FROM runs WHERE ending = 'failed' AND halt_reason = '')",
        [OPERATOR_RECORD],
    )
    alike = [
        (Run("", lineage=lineage, limit_seconds=int(late), pending_approvals=int(waits)), count)
        for lineage, late, waits, count in open_rows
    ]
    alike += [(Run("", halt_reason=reason), count) for reason, count in halted_rows]
    alike.append((Run("", ending=Ending.FAILED), failed))
    completed = total - not_a_run - sum(count for _, count in alike)
    return [*alike, (Run("", ending=Ending.COMPLETED), completed)]


def spend_by_model(db: Connection, first_day: int, end_day: int) -> list[Row]:
    """Each provider and model with the fields of its `Sums`, in order of the day first seen."""
    rows = db.execute(
        "SELECT min(day), provider, model, sum(calls), sum(input_tokens), sum(output_tokens), "
        "sum(nanos) FROM spend WHERE day >= ? AND day < ? GROUP BY provider, model",
        [first_day, end_day],
    )
    return [row[1:] for row in sorted(rows)]


def imported_charges(db: Connection) -> int:
    """Only an import adds to the spending of days that are over."""
    return int(db.execute("SELECT coalesce(sum(charges), 0) FROM imports")[0][0])


def open_holds(db: Connection) -> tuple[int, int]:
    """Their number, and their nanos."""
    sql = "SELECT count(*), coalesce(sum(nanos), 0) FROM holds WHERE expired = 0"
    ((count, nanos),) = db.execute(sql)
    return count, int(nanos)


def pending_approvals(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM approvals WHERE state = 'pending'")[0][0])
