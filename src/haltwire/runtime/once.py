"""What the ledger knows of a step that is done once."""

from haltwire.kernel.callers import Caller
from haltwire.kernel.events import Kind
from haltwire.kernel.once import OnceStep, step_id
from haltwire.runtime.reports import find_run
from haltwire.runtime.views import call_of
from haltwire.store import queries
from haltwire.store.connection import Connection
from haltwire.store.tables import ONCE_STEPS


def find_step(db: Connection, caller: Caller, run_id: str, name: str) -> OnceStep | None:
    return ONCE_STEPS.get(db, step_id(find_run(db, caller, run_id).id, name))


def was_cut_short(db: Connection, caller: Caller, run_id: str, name: str) -> bool:
    """Whether a limit of ours ended a reply since the step began, in its run or one below.

    Steps that run side by side cannot be told apart, so all of them are in doubt.
    """
    step = find_step(db, caller, run_id, name)
    if step is None or step.result_json:
        return False
    runs = [find_run(db, caller, run_id)]
    for run in runs:
        runs += [r for r in queries.children(db, run.id) if r.updated_us >= step.begun_us]
        for event in queries.events_since(db, run, step.begun_us):
            if event.kind == Kind.CHARGE and call_of(event).charge.cut_short:
                return True
    return False
