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
    # One statement sees one moment, so the groups add up to the total.
    rows = db.execute(
        f"SELECT '', '', lineage, limit_seconds > 0 AND created_us + limit_seconds * "
        f"{MICROS_PER_SECOND} <= ?, pending_approvals > 0, count(*) FROM runs WHERE {IS_OPEN} "
        "GROUP BY 3, 4, 5 UNION ALL SELECT halt_reason, '', '', FALSE, FALSE, count(*) FROM runs "
        "WHERE halt_reason <> '' GROUP BY 1 UNION ALL SELECT '', 'failed', '', FALSE, FALSE, "
        "count(*) FROM runs WHERE ending = 'failed' AND halt_reason = '' UNION ALL "
        "SELECT '', 'completed', '', FALSE, FALSE, (SELECT count(*) FROM runs) - count(*) "
        "FROM runs WHERE id = ?",
        [now_us, OPERATOR_RECORD],
    )
    # To count the completed runs would be to read nearly all, so they are what the others leave.
    others = sum(row[-1] for row in rows if row[1] != Ending.COMPLETED)
    alike = []
    for reason, ending, lineage, is_late, waits, count in rows:
        run = Run("", halt_reason=reason, ending=ending, lineage=lineage)
        run.limit_seconds, run.pending_approvals = int(is_late), int(waits)
        alike.append((run, count - others if ending == Ending.COMPLETED else count))
    return alike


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
