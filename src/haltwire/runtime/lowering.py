"""Which of a run's limits its agent may lower: all but those that an operator has extended.

A program that is started again asks for the limits that it first did, and would undo the extension.
"""

from msgspec import Struct, json
from msgspec.structs import asdict, replace

from haltwire.kernel.accounts import NO_LIMITS, Budget
from haltwire.kernel.callers import Caller
from haltwire.kernel.events import Kind
from haltwire.kernel.limits import Lower
from haltwire.runtime.reports import find_run
from haltwire.store import queries
from haltwire.store.connection import Connection


class _Change(Struct):
    budget: Budget


def lowering(db: Connection, caller: Caller, run_id: str, most: Budget) -> Lower:
    run, before = find_run(db, caller, run_id), NO_LIMITS
    for event in queries.events(db, run, (Kind.OPENED, Kind.EXTENDED, Kind.LOWERED)):
        after = json.decode(event.detail_json, type=_Change).budget
        if event.kind == Kind.EXTENDED:
            raised = [name for name, was in asdict(before).items() if getattr(after, name) != was]
            most = replace(most, **dict.fromkeys(raised, 0))
        before = after
    return Lower(run_id, caller, most, run.budget)
