"""Turn what was committed into spans. None holds a prompt, a reply, an argument or free text.

A run's span has ids that any process can work out, so its calls nest under it wherever they were
served, although it is itself sent only when the run ends.
"""

from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from msgspec import json

from haltwire.kernel.accounts import OPERATOR_RECORD, Ending, Halt, Run
from haltwire.kernel.admission import Shortfall
from haltwire.kernel.announcing import StartModel
from haltwire.kernel.approvals import Approval
from haltwire.kernel.checking import Check
from haltwire.kernel.conduct import CallStatus, ToolCall
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Event, Kind
from haltwire.kernel.holding import Admit, Stopped, Unpriceable
from haltwire.kernel.lifecycle import DAY_RUN_PREFIX
from haltwire.kernel.periods import period_code
from haltwire.kernel.settling import Exchange, Settle
from haltwire.kernel.standing import family_of, status_of
from haltwire.kernel.verdicts import Stage
from haltwire.runtime.telemetry import attributes as of
from haltwire.runtime.telemetry.traces import OTLP, Parent
from haltwire.runtime.telemetry.verdicts import judged_in, needed_a_person
from haltwire.runtime.views import call_of
from haltwire.store.commits import Applied, Commit


class Span(NamedTuple):
    """It ends at its commit."""

    name: str
    run: Run
    start_us: int
    attributes: of.Attributes
    is_model_call: bool = False
    is_run: bool = False


def place_of(run: Run, commit: Commit) -> Parent | None:
    """The run's own span. A family shares one trace.

    A key's run for the day has none: its calls are unrelated, and too many for one trace.
    """
    if run.id.startswith(DAY_RUN_PREFIX) or run.id == OPERATOR_RECORD:
        return None
    top = family_of(run, commit.runs)[-1]
    return Parent(_digest(top)[:32], _digest(run)[32:], is_sampled=True)


def spans_of(applied: Applied, commit: Commit) -> Iterator[Span]:
    yield from _refusal(applied, commit)
    for event in applied.events:
        run = commit.runs[event.run_id]
        match event.kind:
            case Kind.CHARGE:
                yield from _call(applied, event, commit)
            case Kind.TOOL_CALL | Kind.VERDICT:
                # A yes shows when it is used, which happens in its asker's trace.
                call = judged_in(event)
                if not (needed_a_person(call) and call.status is CallStatus.APPROVED):
                    yield _ruling(run, call, commit)
            case Kind.APPROVAL_ASKED:
                call = judged_in(event)
                yield Span(f"ask_approval {call.tool}", run, commit.at_us, of.verdict(run, call))
            case Kind.APPROVAL_USED:
                call = commit.records[Approval, json.decode(event.detail_json)["id"]].call
                call.status = CallStatus.APPROVED
                yield _ruling(run, call, commit)
    ended = {e.run_id for e in applied.events if _ends_run(e, commit.runs[e.run_id])}
    for run in (commit.runs[id] for id in ended):
        if place_of(run, commit):
            yield _run(run, commit)


def _call(applied: Applied, event: Event, commit: Commit) -> Iterator[Span]:
    entry, run, command = call_of(event), commit.runs[event.run_id], applied.command
    if entry.charge.source != OTLP:  # That one is in its reporter's trace already.
        hold = commit.holds_before.get(entry.id)
        model, start_us = (hold.model, hold.opened_us) if hold else (event.model, event.at_us)
        exchange = (command.exchange if isinstance(command, Settle) else None) or Exchange()
        attributes = of.request(run, event.provider, model, exchange)
        attributes |= of.charge(event, entry, exchange) | of.budget(family_of(run, commit.runs))
        yield Span(f"{exchange.operation} {model}", run, start_us, attributes, is_model_call=True)


def _refusal(applied: Applied, commit: Commit) -> Iterator[Span]:
    """A repeated refusal adds no event, so these come from the command's answer."""
    command, result = applied.command, applied.result
    if isinstance(command, Admit) and (code := _why_not_sent(command, result)):
        yield _refused_call(commit, command.run_id, command.provider, command.model, code)
    elif isinstance(command, StartModel) and isinstance(result, Refused):
        if (run := commit.runs.get(command.run_id)) and command.caller.owns(run):
            yield _refused_call(commit, run.id, "", command.model, result.code)
    elif isinstance(command, Check) and isinstance(result, Refused) and result.halted:
        action, run = command.action, commit.runs[command.run_id]
        if action.stage is Stage.CALL and not any(e.kind == Kind.TOOL_CALL for e in applied.events):
            call = ToolCall(command.call_id, run.loops, action.tool, CallStatus.BLOCKED, verdict="")
            span = _ruling(run, call, commit)
            yield span._replace(attributes=span.attributes | of.refused(result.code))


def _refused_call(commit: Commit, run_id: str, provider: str, model: str, code: str) -> Span:
    run, exchange = commit.runs[run_id], Exchange()
    attributes = of.request(run, provider, model, exchange)
    attributes |= of.budget(family_of(run, commit.runs)) | of.refused(code)
    name = f"{exchange.operation} {model}".rstrip()
    return Span(name, run, commit.at_us, attributes, is_model_call=True)


def _why_not_sent(admit: Admit, answer: object) -> str:
    match answer:
        case Stopped():
            return answer.obstacle.reason
        case Unpriceable():
            return "unbounded_cost" if admit.unbounded else "unpriced_model"
        case Shortfall() if admit.ask.final:
            return period_code(answer.account_id) if answer.of_period else answer.reason.value
    return ""


def _ruling(run: Run, call: ToolCall, commit: Commit) -> Span:
    approval = commit.records.get((Approval, call.id))
    start_us = approval.created_us if approval else commit.at_us
    if call.stage is Stage.CALL:
        return Span(f"execute_tool {call.tool}", run, start_us, of.tool(run, call))
    return Span(f"judge {call.tool}", run, start_us, of.verdict(run, call))


def _ends_run(event: Event, run: Run) -> bool:
    """A finish or a cancel ends nothing if the run had halted before it."""
    if event.kind == Kind.CANCELLED:
        return run.halt_reason == Halt.CANCELLED
    return event.kind == Kind.HALTED or (event.kind == Kind.FINISHED and not run.halt_reason)


def _run(run: Run, commit: Commit) -> Span:
    family = family_of(run, commit.runs)
    status, reason = status_of(family, commit.at_us, all_stopped=False)
    attributes = of.whole_run(run, status) | of.budget(family)
    if error := reason or (run.ending == Ending.FAILED and run.ending):
        attributes[of.ERROR] = error
    return Span(f"invoke_agent {run.name}".rstrip(), run, run.created_us, attributes, is_run=True)


def _digest(run: Run) -> str:
    return blake2b(json.encode((run.id, run.created_us)), digest_size=24).hexdigest()
