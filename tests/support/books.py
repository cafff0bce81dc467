"""An auditor that opens a ledger from outside and checks that it balances."""

import json
from collections import Counter, defaultdict
from contextlib import closing

from haltwire.kernel.events import LEDGER_KINDS, first_broken
from haltwire.kernel.periods import SUBSCRIPTION
from haltwire.runtime.audit.verifying import Verifier
from haltwire.runtime.database import open_database
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.runtime.views import call_of
from haltwire.store import queries
from haltwire.store.tables import APPROVALS, HOLDS, PERIODS, RUNS, SPEND


def connect(environment):
    return closing(open_database(load_settings(Environment(environment)))())


def audit(db, *, settled=True):
    """The books balance, and `audit verify` finds no fault with an honest ledger."""
    db.begin_snapshot()
    try:
        _balance(db, settled)
        Verifier(db, anchors=None, trusted=None).everything()
    finally:
        db.execute("ROLLBACK")


def _balance(db, settled):
    """Accounts equal their rows, chains are whole, and each admitted call is charged once."""
    runs, periods = RUNS.select(db, ""), PERIODS.select(db, "")
    holds = HOLDS.select(db, "WHERE expired = 0")
    assert not (settled and holds), "a hold was left open"
    events = {run.id: list(queries.events(db, run)) for run in runs}
    pending = Counter(row.run_id for row in APPROVALS.select(db, "WHERE state = 'pending'"))
    below = defaultdict(list)
    for run in runs:
        for id in run.ancestor_ids:
            below[id].append(run.id)
    for run in runs:
        assert first_broken(run, events[run.id]) is None
        assert run.pending_approvals == pending[run.id]
        ids = {run.id, *below[run.id]}
        record = [event for id in ids for event in events[id]]
        ledger = [event for event in record if event.kind in LEDGER_KINDS]
        assert run.spent_nanos == sum(event.nanos for event in ledger)
        assert run.input_tokens == sum(event.input_tokens for event in ledger)
        assert run.output_tokens == sum(event.output_tokens for event in ledger)
        own = [hold for hold in holds if hold.run_id in ids]
        assert (run.open_holds, run.held_nanos) == (len(own), sum(hold.nanos for hold in own))
        assert run.held_tokens == sum(hold.input_tokens + hold.output_tokens for hold in own)
        automatic = [event for event in ledger if call_of(event).charge.outcome != "corrected"]
        rows = Counter((event.kind, call_of(event).id) for event in automatic)
        assert set(rows.values()) <= {1}, "a call was charged twice"
        details = [json.loads(e.detail_json) for e in record if e.kind in ("charge", "step")]
        steps = [d["step"] for d in details if not d.get("id", "").startswith("riskkernel:")]
        steps += [hold.step for hold in own]
        announced = {json.loads(e.detail_json)["step"] for e in record if e.kind == "model_call"}
        steps += announced - set(steps)
        imported = [json.loads(e.detail_json)["loops"] for e in record if e.kind == "imported"]
        assert len(steps) + sum(imported) == run.loops
        assert len(ids) > 1 or imported or sorted(steps) == list(range(1, run.loops + 1))
    tops = [run for run in runs if not run.parent_id]
    rows = [e for record in events.values() for e in record if e.kind in LEDGER_KINDS]
    logins = [hold for hold in holds if hold.period_id == SUBSCRIPTION]
    notional = {
        "spent_nanos": sum(e.nanos for e in rows if call_of(e).period_id == SUBSCRIPTION),
        "held_nanos": sum(hold.nanos for hold in logins),
        "open_holds": len(logins),
    }
    for span in ("day:", "month:"):
        for field in ("spent_nanos", "held_nanos", "open_holds"):
            total = sum(getattr(p, field) for p in periods if p.id.startswith(span))
            assert total + notional[field] == sum(getattr(run, field) for run in tops)
    assert sum(row.nanos for row in SPEND.select(db, "")) == sum(run.spent_nanos for run in tops)
