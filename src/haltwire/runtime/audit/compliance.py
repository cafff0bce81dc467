"""RiskKernel's compliance report: four controls, their evidence, and a hash chain of its own."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from hashlib import sha256
from typing import Any, NamedTuple

from haltwire.kernel.accounts import Run
from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.conduct import CallStatus
from haltwire.kernel.events import LEDGER_KINDS, Kind
from haltwire.kernel.money import to_dollars
from haltwire.kernel.standing import Status
from haltwire.runtime.audit.documents import Members
from haltwire.runtime.audit.exports import children
from haltwire.runtime.reports import report_run
from haltwire.runtime.tool_calls import standing_events
from haltwire.runtime.views import call_of, moment, show_tool_call
from haltwire.store import inspection
from haltwire.store.connection import Connection

_DISCLAIMER = (
    "This report is evidence of what haltwire recorded and enforced for one run. It is not a "
    "legal finding, and does not show that any law or standard was met."
)
_HOW_TO_VERIFY = (
    "Run `haltwire audit verify FILE --trust KEY`, which checks the signature on the whole file. "
    "An event's hash is the SHA-256 of the previous hash, in hex, and then the event's compact "
    "JSON: seq, type, at, and detail with its names sorted."
)
_AGENCY = "LLM06:2025 Excessive Agency"
_ROBUSTNESS = "Art. 15 (accuracy, robustness and cybersecurity)"
_CONTROLS = {
    "budget_enforcement": (
        "Each call had to fit the run's limits on dollars, tokens, loops and time.",
        ["LLM10:2025 Unbounded Consumption", "Agentic threats: Resource Overload"],
        [_ROBUSTNESS],
    ),
    "human_oversight": (
        "Tool calls that needed approval were held until it was given, denied or lapsed.",
        [_AGENCY, "Agentic threats: insufficient human-in-the-loop"],
        ["Art. 14 (human oversight)"],
    ),
    "tool_governance": (
        "Each tool call that was put to haltwire was judged by policy, and the verdict recorded.",
        [_AGENCY, "Agentic threats: Tool Misuse"],
        [_ROBUSTNESS],
    ),
    "record_keeping": (
        "Charges, tool calls and approvals were written to a signed hash chain.",
        ["Agentic threats: Repudiation"],
        ["Art. 12 (record-keeping)"],
    ),
}


class Happening(NamedTuple):
    at_us: int
    type: str
    detail: dict[str, Any]
    """In hashing order."""


def compliance(db: Connection, run: Run, now_us: int) -> Members:
    shown = report_run(db, OPERATOR, run.id, now_us)
    happenings, approvals, calls = _happenings(db, run)
    types = Counter(each.type for each in happenings)
    verdicts = Counter(each.detail["status"] for each in happenings if each.type == "tool_call")
    usage = {name: getattr(shown.usage, name) for name in ("tokens", "dollars", "loops")}
    evidence = (
        {
            "budget": shown.budget,
            "usage": usage,
            "halted": shown.status == Status.HALTED,
            "haltReason": shown.halt_reason,
        },
        {"approvals": approvals, "count": len(approvals)},
        {
            "toolCalls": types["tool_call"],
            "gated": verdicts[CallStatus.APPROVED] + verdicts[CallStatus.DENIED],
            "blocked": verdicts[CallStatus.BLOCKED],
        },
        {
            "ledgerEntries": types["model_call"],
            "toolCalls": types["tool_call"],
            "approvals": len(approvals),
        },
    )
    controls = [
        {"control": name, "statement": says, "owasp": owasp, "euAiAct": act, "evidence": facts}
        for (name, (says, owasp, act)), facts in zip(_CONTROLS.items(), evidence, strict=True)
    ]
    about = {
        "id": run.id,
        "name": run.name,
        "status": shown.status,
        **({"haltReason": shown.halt_reason} if shown.halt_reason else {}),
        **({"endReason": shown.end_reason} if shown.end_reason else {}),
        "budget": shown.budget,
        "usage": usage | {"calls": calls},
        "createdAt": _time(run.created_us),
    }
    integrity = {"algo": "sha256", "events": len(happenings), "chainHead": ""}

    def events() -> Iterator[dict[str, Any]]:
        for event in chained(happenings):
            integrity["chainHead"] = event["hash"]
            yield event

    yield "report", "riskkernel-compliance"
    yield "version", 1
    yield "generatedAt", _time(now_us)
    yield "disclaimer", _DISCLAIMER
    yield "run", about
    yield "controls", controls
    yield "events", events()
    yield "integrity", integrity | {"howToVerify": _HOW_TO_VERIFY}
    yield "children", children(db, run)


def chained(happenings: list[Happening]) -> Iterator[dict[str, Any]]:
    head = ""
    for seq, each in enumerate(sorted(happenings, key=lambda each: each[:2])):
        event = {"seq": seq, "type": each.type, "at": _time(each.at_us), "detail": each.detail}
        head = sha256(f"{head}{as_go_writes(event)}".encode()).hexdigest()
        yield event | {"hash": head}


def as_go_writes(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f'"{name}":{as_go_writes(v)}' for name, v in value.items()) + "}"
    if isinstance(value, float):
        return format(Decimal(repr(value)).normalize(), "e" if 0 < abs(value) < 1e-6 else "f")
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[<>&\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _happenings(db: Connection, run: Run) -> tuple[list[Happening], list[dict[str, str]], int]:
    """Also the approvals as evidence, and the number of model calls."""
    happenings, approvals, calls = [], [], 0
    for event in standing_events(db, run, [*LEDGER_KINDS, Kind.TOOL_CALL]):
        detail: dict[str, Any]
        if event.kind == Kind.TOOL_CALL:
            call = show_tool_call(event)
            detail = {"sideEffect": call.side_effect, "status": call.status}
            detail |= {"step": call.step_index, "tool": call.tool}
            happenings.append(Happening(event.at_us, "tool_call", detail))
        else:
            calls += event.kind == Kind.CHARGE
            detail = {
                "completionTokens": event.output_tokens,
                "dollars": to_dollars(event.nanos),
                "model": event.model,
                "promptTokens": event.input_tokens,
                "provider": event.provider,
                "step": call_of(event).step,
            }
            happenings.append(Happening(event.at_us, "model_call", detail))
    for approval in inspection.approvals(db, run.id):
        asked = approval.call
        detail = {"decidedBy": approval.decided_by, "sideEffect": asked.side_effect}
        detail |= {"status": approval.state, "tool": asked.tool}
        happenings.append(Happening(approval.decided_us or approval.created_us, "approval", detail))
        approvals.append(detail | {"createdAt": _time(approval.created_us)})
    return happenings, approvals, calls


def _time(us: int) -> str:
    return f"{moment(us):%Y-%m-%dT%H:%M:%S.%f}".rstrip("0").rstrip(".") + "Z"
