"""An auditor that opens a ledger from outside and checks that it balances."""

from collections import Counter
from contextlib import closing

from haltwire.kernel.events import first_broken
from haltwire.runtime.database import open_database
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.runtime.views import LEDGER_KINDS, call_of
from haltwire.store import queries
from haltwire.store.tables import HOLDS, PERIODS, RUNS


def connect(environment):
    return closing(open_database(load_settings(Environment(environment)))())


def audit(db, *, settled=True):
    """Accounts equal their rows, chains are whole, and each admitted call is charged once."""
    runs, periods = RUNS.select(db, ""), PERIODS.select(db, "")
    holds = HOLDS.select(db, "WHERE expired = 0")
    assert not (settled and holds), "a hold was left open"
    for run in runs:
        events = list(queries.events(db, run))
        assert first_broken(run, events) is None
        ledger = [event for event in events if event.kind in LEDGER_KINDS]
        assert run.spent_nanos == sum(event.nanos for event in ledger)
        assert run.input_tokens == sum(event.input_tokens for event in ledger)
        assert run.output_tokens == sum(event.output_tokens for event in ledger)
        own = [hold for hold in holds if hold.run_id == run.id]
        assert (run.open_holds, run.held_nanos) == (len(own), sum(hold.nanos for hold in own))
        assert run.held_tokens == sum(hold.input_tokens + hold.output_tokens for hold in own)
        automatic = [event for event in ledger if call_of(event).charge.outcome != "corrected"]
        rows = Counter((event.kind, call_of(event).id) for event in automatic)
        assert set(rows.values()) <= {1}, "a call was charged twice"
        steps = [call_of(event).step for event in ledger if event.kind == "charge"]
        assert sorted(steps + [hold.step for hold in own]) == list(range(1, run.loops + 1))
    for field in ("spent_nanos", "held_nanos", "open_holds"):
        assert sum(getattr(p, field) for p in periods) == sum(getattr(r, field) for r in runs)
