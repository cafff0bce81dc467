"""Stored rows as the API and the command line show them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import UNSET, DecodeError, Raw, Struct, json
from msgspec.structs import replace

from haltwire.kernel import accounts
from haltwire.kernel.accounts import MICROS_PER_SECOND, Run
from haltwire.kernel.approvals import Approval
from haltwire.kernel.conduct import ToolCall
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Entry, Event
from haltwire.kernel.keeping import Checkpoint
from haltwire.kernel.money import to_dollars, usd
from haltwire.kernel.periods import SUBSCRIPTION
from haltwire.kernel.registry import StoredPolicy
from haltwire.kernel.standing import status_of
from haltwire.kernel.tapes import Tape
from haltwire.wire import approvals
from haltwire.wire import runs as wire
from haltwire.wire.fields import Budget
from haltwire.wire.policies import Policy


class _Opening(Struct):
    follows: str = ""


_EPOCH = datetime.fromtimestamp(0, UTC)
_ENTRY = json.Decoder(Entry)
_OPENING = json.Decoder(_Opening)


def call_of(event: Event) -> Entry:
    return _ENTRY.decode(event.detail_json)


def show_run(family: Sequence[Run], now_us: int, *, all_stopped: bool) -> wire.Run:
    run, (status, reason) = family[0], status_of(family, now_us, all_stopped=all_stopped)
    is_finished = run.ending not in ("", accounts.Ending.IDLE)
    return wire.Run(
        id=run.id,
        name=run.name,
        status=status.value,
        halt_reason=reason,
        budget=Budget(
            run.limit_tokens, to_dollars(run.limit_nanos), run.limit_loops, run.limit_seconds
        ),
        usage=_usage(run, run.held_nanos),
        metadata=json.decode(run.metadata_json, type=dict[str, str]),
        created_at=moment(run.created_us),
        updated_at=moment(run.updated_us),
        key=run.key,
        parent_id=run.parent_id,
        policy_ref=run.policy,
        record=bool(run.tape_id),
        end_reason=run.end_reason if run.end_reason and is_finished else UNSET,
        pool=bool(run.is_pool),
    )


def followed_in(opened: Event) -> str:
    with suppress(DecodeError):  # An edited row: the chain check reports it.
        return _OPENING.decode(opened.detail_json).follows
    return ""


def show_tape(tape: Tape) -> wire.Recording:
    counts = tape.attempt, tape.replies, tape.size_bytes, tape.replayed, tape.too_large
    return wire.Recording(tape.id, *counts)


def show_checkpoint(saved: Checkpoint) -> wire.Checkpoint:
    payload, at = Raw(saved.payload_json), moment(saved.created_us)
    return wire.Checkpoint(saved.run_id, saved.name, saved.loops, _usage(saved), payload, at)


def show_event(event: Event) -> wire.Event:
    return wire.Event(
        seq=event.seq,
        kind=event.kind,
        created_at=moment(event.at_us),
        provider=event.provider,
        model=event.model,
        prompt_tokens=event.input_tokens,
        completion_tokens=event.output_tokens,
        dollars=to_dollars(event.nanos),
        detail=Raw(event.detail_json),
        hash=event.hash,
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
        subscription=call.period_id == SUBSCRIPTION,
        output_limit=call.output_limit or None,
        cut_short=charge.cut_short,
        response_id=charge.response_id,
        source=charge.source or "proxy",
        created_at=moment(event.at_us),
        hash=event.hash,
    )


def show_tool_call(event: Event) -> approvals.ToolCall:
    call = json.decode(event.detail_json, type=ToolCall)
    return approvals.ToolCall(
        id=call.id,
        run_id=event.run_id,
        step_index=call.step,
        tool=call.tool,
        side_effect=call.side_effect,
        arguments=call.arguments,
        status=call.status.value,
        created_at=moment(event.at_us),
        door=call.door,
        verdict=call.verdict,
        policy=call.policy,
        rule=call.rule,
        reason=call.reason,
        watched=call.watched or UNSET,
    )


def show_approval(approval: Approval) -> approvals.Approval:
    call = approval.call
    state: Any = approval.state
    return approvals.Approval(
        id=approval.id,
        run_id=approval.run_id,
        step_index=call.step,
        tool=call.tool,
        side_effect=call.side_effect,
        arguments=call.arguments,
        status=state,
        created_at=moment(approval.created_us),
        expires_at=moment(approval.expires_us),
        key=approval.key,
        policy=call.policy,
        rule=call.rule,
        why=call.reason,
        reason=approval.reason,
        decided_by=approval.decided_by,
        on_behalf_of=approval.on_behalf_of,
        decided_at=whole_second(approval.decided_us) if approval.decided_us else UNSET,
        used_at=moment(approval.used_us) if approval.used_us else UNSET,
    )


def show_policy(stored: StoredPolicy) -> Policy:
    policy = json.decode(stored.spec_json, type=Policy)
    budget = replace(policy.budget, dollars=to_dollars(usd(policy.budget.dollars)))
    created, updated = moment(stored.created_us), moment(stored.updated_us)
    return replace(policy, budget=budget, created_at=created, updated_at=updated)


def read_budget(budget: Budget) -> accounts.Budget:
    return accounts.Budget(usd(budget.dollars), budget.tokens, budget.loops, budget.seconds)


def moment(us: int) -> datetime:
    return _EPOCH + timedelta(microseconds=us)


def whole_second(us: int) -> datetime:
    return moment(us - us % MICROS_PER_SECOND)


def read_moment(text: str, field: str) -> int | None:
    """A date or an RFC 3339 time, as microseconds since 1970. With no zone, it is UTC."""
    if not text:
        return None
    try:
        parsed = datetime.fromisoformat(text.upper())
        return (parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
    except (ValueError, OverflowError):
        problem = f"`{field}` must be like 2027-01-31 or 2027-01-31T09:00:00Z, not {text[:64]!r}."
        raise Refused("bad_request", problem) from None


def _usage(of: Run | Checkpoint, held_nanos: int = 0) -> wire.Usage:
    return wire.Usage(
        tokens=of.input_tokens + of.output_tokens,
        prompt_tokens=of.input_tokens,
        completion_tokens=of.output_tokens,
        dollars=to_dollars(of.spent_nanos),
        held_dollars=to_dollars(held_nanos),
        loops=of.loops,
    )
