"""Stored rows as the API and the command line show them."""

from datetime import UTC, datetime, timedelta

from msgspec import json

from haltwire.kernel.accounts import Halt, Run
from haltwire.kernel.events import Entry, Event, Kind
from haltwire.kernel.money import to_dollars
from haltwire.wire import runs as wire
from haltwire.wire.fields import Budget

LEDGER_KINDS = (Kind.CHARGE, Kind.CORRECTION)

_EPOCH = datetime.fromtimestamp(0, UTC)
_ENTRY = json.Decoder(Entry)


def call_of(event: Event) -> Entry:
    return _ENTRY.decode(event.detail_json)


def show_run(run: Run, now_us: int) -> wire.Run:
    reason = run.stop_reason(now_us)
    return wire.Run(
        id=run.id,
        name=run.name,
        status="cancelled" if reason == Halt.CANCELLED else "halted" if reason else "running",
        halt_reason=str(reason),
        budget=Budget(
            run.limit_tokens, to_dollars(run.limit_nanos), run.limit_loops, run.limit_seconds
        ),
        usage=wire.Usage(
            tokens=run.input_tokens + run.output_tokens,
            prompt_tokens=run.input_tokens,
            completion_tokens=run.output_tokens,
            dollars=to_dollars(run.spent_nanos),
            held_dollars=to_dollars(run.held_nanos),
            loops=run.loops,
        ),
        metadata=json.decode(run.metadata_json, type=dict[str, str]),
        created_at=_time(run.created_us),
        updated_at=_time(run.updated_us),
    )


def show_entry(event: Event) -> wire.LedgerEntry:
    call = call_of(event)
    charge, usage = call.charge, call.charge.usage
    return wire.LedgerEntry(
        seq=event.seq,
        kind=event.kind,
        run_id=event.run_id,
        call_id=call.id,
        step_index=call.step,
        provider=event.provider,
        model=event.model,
        variant=charge.variant,
        outcome=charge.outcome.value,
        prompt_tokens=event.input_tokens,
        completion_tokens=event.output_tokens,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write + usage.cache_write_long,
        searches=usage.web_searches + usage.file_searches,
        dollars=to_dollars(event.nanos),
        held_dollars=to_dollars(call.held_nanos),
        priced=charge.priced,
        estimated=charge.estimated,
        hosted_tools=call.hosted_uses > 0,
        output_limit=call.output_limit or None,
        cut_short=charge.cut_short,
        response_id=charge.response_id,
        created_at=_time(event.at_us),
        hash=event.hash,
    )


def _time(us: int) -> datetime:
    return _EPOCH + timedelta(microseconds=us)
