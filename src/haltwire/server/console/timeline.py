"""A run's events in words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import DecodeError, json

from haltwire.kernel.accounts import Budget
from haltwire.kernel.conduct import CallStatus, ToolCall
from haltwire.kernel.events import Event, Kind, Outcome
from haltwire.kernel.periods import PeriodName
from haltwire.kernel.standing import WHY_STOPPED
from haltwire.kernel.verdicts import Door
from haltwire.runtime.telemetry.traces import OTLP
from haltwire.runtime.telemetry.verdicts import judged_in
from haltwire.runtime.views import call_of
from haltwire.server.console.wording import count, limits, money

EXCERPT = 160

_TONES = {CallStatus.PENDING: "warn", CallStatus.APPROVED: "tool"}
_SOURCES = {OTLP: "reported in a span", Door.OPENBOX.value: "reported by the agent"}


class Line(NamedTuple):
    title: str
    words: str = ""
    tone: str = "plain"
    code: str = ""
    """The start of a tool call's arguments."""
    approval_id: str = ""


def describe(event: Event) -> Line:
    try:
        match event.kind:
            case Kind.CHARGE | Kind.CORRECTION:
                return _charge(event)
            case Kind.TOOL_CALL | Kind.VERDICT:
                return _call(judged_in(event))
            case Kind.APPROVAL_ASKED:
                call = judged_in(event)
                return _call(call)._replace(approval_id=call.id)
        return _milestone(event, json.decode(event.detail_json, type=dict[str, Any]))
    except (DecodeError, LookupError, TypeError):
        return Line(_title(event.kind), "This row cannot be read. Run: haltwire audit verify")


def _milestone(event: Event, detail: Mapping[str, Any]) -> Line:
    by, reason = f"by {detail['by']}" if detail.get("by") else "", detail.get("reason", "")
    match event.kind:
        case Kind.APPROVAL_DECIDED:
            tone = "good" if detail["state"] == "approved" else "bad"
            return Line(_title(detail["state"]), _join(by, reason), tone, "", detail["id"])
        case Kind.TOOL_RESULT:
            return Line("Tool result", _join(detail["outcome"], f"{detail['millis']:,} ms"))
        case Kind.CHECKPOINT:
            return Line("Checkpoint", _join(detail["name"], f"step {detail['step']:,}"), "mark")
        case Kind.NOTE:
            said = _join(*(f"{name}: {value}" for name, value in detail["detail"].items() if value))
            return Line(detail["name"], said[:EXCERPT], "mark")
        case Kind.STEP:
            return Line(f"Step {detail['step']:,}")
        case Kind.MODEL_CALL:
            return Line(event.model or "Model call", "announced by the agent", "call")
        case Kind.ONCE:
            return Line(detail["name"], f"a step done once: {detail['state']}", "mark")
        case Kind.REPLAYED:
            return Line(event.model, "replayed from the recording, at no cost")
        case Kind.OPENED:
            return Line("Opened", _join(f"by {detail['key']}", _limits(detail["budget"])), "mark")
        case Kind.EXTENDED:
            return Line("Extended", _join(by, _limits(detail["budget"]), reason), "good")
        case Kind.LOWERED:
            return Line("Limits lowered", _join(by, _limits(detail["budget"])), "mark")
        case Kind.HALTED:
            return Line("Halted", _join(WHY_STOPPED.get(reason, reason), _rule(detail)), "bad")
        case Kind.REFUSED:
            why = detail.get("message") or reason.replace("_", " ")
            return Line("Call refused", _join(event.model, why), "bad")
        case Kind.CANCELLED:
            return Line("Cancelled", _join(by, reason), "bad")
        case Kind.FINISHED:
            return Line("Finished", _join(detail["ending"], by, reason), "mark")
        case Kind.BUDGET_WARNING:
            period = PeriodName.of(detail["period_id"])
            amounts = f"{money(detail['spent_nanos'])} of {money(detail['limit_nanos'])}"
            words = f"{period.owner_kind} {period.owner} has spent {amounts} for the {period.span}"
            return Line("Budget warning", words, "warn")
    return Line(_title(event.kind), _join(event.model, detail.get("change", ""), by))


def _charge(event: Event) -> Line:
    charge = call_of(event).charge
    is_ok = charge.outcome in (Outcome.OK, Outcome.CORRECTED)
    words = _join(
        "correction" if event.kind == Kind.CORRECTION else "",
        f"{count(event.input_tokens)} in, {count(event.output_tokens)} out",
        "" if is_ok else charge.outcome.replace("_", " "),
        _SOURCES.get(charge.source, ""),
        "" if charge.priced else "no price is known",
        "estimated" if charge.estimated else "",
        "cut short to fit" if charge.cut_short else "",
        charge.reason,
    )
    return Line(event.model, words, "call" if is_ok else "warn")


def _call(call: ToolCall) -> Line:
    is_plain = call.status is CallStatus.APPROVED and call.verdict != "approve"
    fate = {"allow": "allowed", "redact": "redacted"}.get(call.verdict) if is_plain else None
    words = _join(
        fate or ("asked for approval" if call.status is CallStatus.PENDING else call.status),
        _rule({"policy": call.policy, "rule": call.rule}),
        call.reason if call.status is CallStatus.BLOCKED else "",
        ", ".join(f"{number} {kind} masked" for kind, number in call.masked.items()),
        f"{_rule(call.watched)} would {call.watched['verdict']}" if call.watched else "",
    )
    code = bytes(call.arguments)[: 4 * EXCERPT + 4].decode(errors="ignore")
    code = f"{code[:EXCERPT]}…" if len(code) > EXCERPT else code
    return Line(call.tool, words, _TONES.get(call.status, "bad"), "" if code == "{}" else code)


def _limits(budget: Mapping[str, int]) -> str:
    return limits(Budget(**budget))


def _rule(source: Mapping[str, str]) -> str:
    return "/".join(filter(None, (source.get("policy"), source.get("rule"))))


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _join(*parts: str) -> str:
    return " · ".join(filter(None, parts))
