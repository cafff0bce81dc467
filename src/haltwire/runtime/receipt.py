"""Add the record of a run and those below it up into a receipt, checking its chain on the way."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress

from msgspec import DecodeError, Struct, json

from haltwire.kernel.accounts import Halt, Run
from haltwire.kernel.events import LEDGER_KINDS, Event, Kind, Outcome, first_broken
from haltwire.kernel.money import to_dollars
from haltwire.kernel.periods import SUBSCRIPTION
from haltwire.runtime.reports import show_alone
from haltwire.runtime.views import call_of
from haltwire.store import queries
from haltwire.store.connection import Connection
from haltwire.wire.receipts import ModelTotal, Receipt, Record, Setback


def make_receipt(db: Connection, run: Run, now_us: int) -> Receipt:
    shown = show_alone(db, run, now_us)
    tally = _Tally(run.id)
    own = tally.count(queries.events(db, run))
    broken_at = first_broken(run, own)
    deque(own, maxlen=0)  # Count the rest, if the check stopped early.
    own_nanos, below = tally.nanos.total(), queries.children(db, run.id)
    child_nanos = sum(child.spent_nanos for child in below)
    for child in below:
        below += queries.children(db, child.id)
        deque(tally.count(queries.events(db, child)), maxlen=0)
    # Children that are at work may have been charged since their parent was read.
    adds_up = run.spent_nanos == own_nanos + child_nanos or bool(below and not run.ending)
    counts = tally.counts
    return Receipt(
        run=shown,
        record=Record(run.chain_length, run.chain_head, broken_at, adds_up),
        models=[
            ModelTotal(model, **tally.models[model], dollars=to_dollars(nanos))
            for model, nanos in tally.nanos.most_common()
        ],
        child_runs=len(below),
        child_dollars=to_dollars(child_nanos),
        calls_in_flight=run.open_holds,
        answered_calls=counts["answered"],
        replayed_calls=counts["replayed"],
        saved_dollars=to_dollars(counts["saved_nanos"]),
        subscription_dollars=to_dollars(counts["subscription_nanos"]),
        estimated_calls=len(tally.estimates),
        estimated_dollars=to_dollars(sum(tally.estimates.values())),
        limits_set=counts["limits_set"],
        cut_short=counts["cut_short"],
        last_cut_short=tally.latest.cut_short,
        over_hold=counts["over_hold"],
        unpriced=counts["unpriced"],
        unreported=len(tally.announced),
        setbacks=list(tally.setbacks),
        last_setback=tally.latest.setback,
        needed_dollars=to_dollars(tally.needed if shown.halt_reason == Halt.DOLLARS else 0),
    )


class _Attempt(Struct):
    at_us: int
    setback: Setback | None = None
    cut_short: bool = False


class _Why(Struct):
    reason: str
    needed: int = 0
    message: str = ""


class _Loop(Struct):
    step: int


class _Tally:
    def __init__(self, run_id: str) -> None:
        self._run_id = run_id
        self.counts: Counter[str] = Counter()
        self.nanos: Counter[str] = Counter()
        self.models: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.estimates: dict[str, int] = {}
        """By call, what was charged without the provider's word."""
        self.announced: set[tuple[str, int]] = set()
        """By run and step, the calls that took a loop and have no charge."""
        self.setbacks: dict[Setback, None] = {}
        self.latest = _Attempt(0)
        self.needed = 0

    def count(self, events: Iterator[Event]) -> Iterator[Event]:
        for event in events:
            with suppress(DecodeError):  # An edited row: the chain check reports it.
                if event.kind in LEDGER_KINDS:
                    self._add_row(event)
                elif event.kind == Kind.MODEL_CALL:
                    step = json.decode(event.detail_json, type=_Loop).step
                    self.announced.add((event.run_id, step))
                elif event.kind == Kind.REFUSED:
                    why = json.decode(event.detail_json, type=_Why)
                    self._attempted(event, why.reason, why.message)
                elif event.kind in (Kind.EXTENDED, Kind.REOPENED):
                    self._attempted(event)  # What went before explains nothing that follows.
                    self.needed = 0
                elif event.kind in (Kind.REPLAYED, Kind.REPLAY_UNDONE):
                    self.counts["replayed"] += 1 if event.kind == Kind.REPLAYED else -1
                elif event.kind == Kind.HALTED and event.run_id == self._run_id:
                    self.needed = json.decode(event.detail_json, type=_Why).needed
            yield event

    def _add_row(self, event: Event) -> None:
        call = call_of(event)
        charge, is_call = call.charge, event.kind == Kind.CHARGE
        self.announced.discard((event.run_id, call.step))
        if is_call and charge.outcome in (Outcome.UNSENT, Outcome.REJECTED):
            self._attempted(event, charge.outcome.value)
            return
        if is_call:
            self._attempted(event, cut_short=charge.cut_short)
        self.nanos[event.model] += event.nanos
        self.models[event.model].update(
            calls=int(is_call),
            prompt_tokens=event.input_tokens,
            cache_read_tokens=charge.usage.cache_read,
            completion_tokens=event.output_tokens,
        )
        was_held = bool(call.held_nanos) or not charge.source
        self.counts.update(
            answered=int(is_call),
            limits_set=int(is_call and call.output_limit > 0),
            over_hold=int(is_call and was_held and charge.nanos > call.held_nanos),
            saved_nanos=charge.saved_nanos,
            subscription_nanos=event.nanos if call.period_id == SUBSCRIPTION else 0,
            cut_short=int(charge.cut_short),
            unpriced=int(not charge.priced),
        )
        self.estimates.pop(call.id, None)
        if charge.estimated:
            self.estimates[call.id] = charge.nanos

    def _attempted(
        self, event: Event, failure: str = "", message: str = "", *, cut_short: bool = False
    ) -> None:
        setback = Setback(failure, event.provider, event.model, message) if failure else None
        if setback:
            self.setbacks[setback] = None
        if event.at_us >= self.latest.at_us:
            self.latest = _Attempt(event.at_us, setback, cut_short)
