"""Add a run's record up into its receipt, checking the hash chain on the way."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from msgspec import DecodeError, Struct, json

from haltwire.kernel.accounts import Run
from haltwire.kernel.events import LEDGER_KINDS, Event, Kind, first_broken
from haltwire.kernel.standing import Status, status_of
from haltwire.runtime.views import call_of
from haltwire.store import queries
from haltwire.store.connection import Connection


class ModelTotal(Struct):
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    nanos: int = 0


class Receipt(Struct):
    run: Run
    status: Status
    halt_reason: str
    children: int
    children_nanos: int
    models: dict[str, ModelTotal] = {}
    saved_nanos: int = 0
    estimates: dict[str, int] = {}
    """By call, what was charged without the provider's word."""
    limits_set: int = 0
    cut_short: int = 0
    over_hold: int = 0
    unpriced: int = 0
    refusals: list[str] = []
    needed: int = 0
    """What the call that halted the run could have cost, in the unit of the limit."""
    broken_at: int | None = None


def make_receipt(db: Connection, run: Run, now_us: int) -> Receipt:
    family = queries.families_of(db, [run])[run.id]
    status = status_of(family, now_us, all_stopped=bool(queries.control(db).stopped_us))
    children = queries.children(db, run.id)
    receipt = Receipt(run, *status, len(children), sum(child.spent_nanos for child in children))

    def counted() -> Iterator[Event]:
        for event in queries.events(db, run):
            with suppress(DecodeError):  # An edited row: the chain check reports it.
                _add(receipt, event)
            yield event

    passing = counted()
    receipt.broken_at = first_broken(run, passing)
    deque(passing, maxlen=0)  # Count the rest, if the check stopped early.
    return receipt


def _add(receipt: Receipt, event: Event) -> None:
    if event.kind in (Kind.HALTED, Kind.REFUSED):
        why = json.decode(event.detail_json, type=_Why)
        if event.kind == Kind.HALTED:
            receipt.needed = why.needed
        elif why.reason not in receipt.refusals:
            receipt.refusals.append(why.reason)
    if event.kind not in LEDGER_KINDS:
        return
    call = call_of(event)
    charge = call.charge
    total = receipt.models.setdefault(event.model, ModelTotal())
    total.input_tokens += event.input_tokens
    total.cached_tokens += charge.usage.cache_read
    total.output_tokens += event.output_tokens
    total.nanos += event.nanos
    if event.kind == Kind.CHARGE:
        total.calls += 1
        receipt.limits_set += call.output_limit > 0
        receipt.over_hold += charge.nanos > call.held_nanos
    receipt.estimates.pop(call.id, None)
    if charge.estimated:
        receipt.estimates[call.id] = charge.nanos
    receipt.saved_nanos += charge.saved_nanos
    receipt.cut_short += charge.cut_short
    receipt.unpriced += not charge.priced


class _Why(Struct):
    reason: str
    needed: int = 0
