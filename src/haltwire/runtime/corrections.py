"""An operator's correction to one call's charge."""

from collections.abc import Iterable

from haltwire.kernel.accounts import Hold
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import LEDGER_KINDS, Event
from haltwire.kernel.settling import Correct
from haltwire.runtime.views import call_of


def correction(events: Iterable[Event], step: int, nanos: int, reason: str) -> Correct:
    """`events` are the whole record of the call's run."""
    rows = [e for e in events if e.kind in LEDGER_KINDS and call_of(e).step == step]
    if not rows:
        problem = f"Call {step} of that run has no charge. See `stepIndex` in `runs show --json`."
        raise Refused("not_found", problem)
    first, call = rows[0], call_of(rows[0])
    charged = Hold(
        id=call.id,
        holder="",
        run_id=first.run_id,
        period_id=call.period_id,
        step=step,
        provider=first.provider,
        model=first.model,
        nanos=sum(row.nanos for row in rows),
        input_tokens=sum(row.input_tokens for row in rows),
        output_tokens=sum(row.output_tokens for row in rows),
        output_limit=call.output_limit,
        hosted_uses=call.hosted_uses,
        opened_us=first.at_us,
        expired=1,
        team=call.team,
    )
    return Correct(charged, nanos, reason)
