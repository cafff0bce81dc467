"""What the API and the command line do with a whole tape."""

from haltwire.kernel.callers import Caller
from haltwire.kernel.errors import Refused
from haltwire.kernel.recording import Erase, Resume
from haltwire.runtime.reports import find_run
from haltwire.store import takes
from haltwire.store.connection import Connection
from haltwire.store.tables import TAPES

ERASED_AT_ONCE = 200
"""Other calls wait for each batch."""


def resumption(db: Connection, caller: Caller, run_id: str) -> Resume:
    tape = TAPES.get(db, run_id)
    return Resume(run_id, caller, tape, takes.void_ids(db, tape) if tape else [])


def erasures(db: Connection, caller: Caller, run_id: str) -> list[Erase]:
    """The commands that delete the recordings of a run and of those below it."""
    run = find_run(db, caller, run_id)
    if caller.scope:
        raise Refused("forbidden", "A run's token cannot delete recordings.")
    if run.tape_id not in ("", run.id):
        problem = f"Run {run.id} shares the recordings of run {run.tape_id}, which is above it."
        raise Refused("bad_request", f"{problem} Name that run.")
    return [
        Erase(tape_id, caller, ids[start : start + ERASED_AT_ONCE])
        for tape_id in takes.tape_ids_under(db, run)
        for ids in [takes.all_ids(db, tape_id)]
        for start in range(0, len(ids), ERASED_AT_ONCE)
    ]
