"""The attributes of exported spans: the GenAI conventions', RiskKernel's, and haltwire's own."""

from collections.abc import Sequence

from msgspec import json

from haltwire.kernel.accounts import Run
from haltwire.kernel.conduct import CallStatus, ToolCall
from haltwire.kernel.events import Entry, Event, Outcome
from haltwire.kernel.money import NANOS_PER_DOLLAR
from haltwire.kernel.settling import Exchange
from haltwire.kernel.standing import Status

Value = str | bool | int | float | tuple[str, ...]
Attributes = dict[str, Value]

ERROR = "error.type"
PROVIDER_ERROR = "provider_error"
CHARGED = "haltwire.call.id"
"""A span that has this tells of a call which is in a ledger already."""
PROVIDER_NAMES = {"bedrock": "aws.bedrock"}
"""Where the conventions' name is not haltwire's."""

_PROVIDERS_FAULTS = (Outcome.REJECTED, Outcome.UNSENT, Outcome.FAILED, Outcome.TIMED_OUT)
_STOPPED = (CallStatus.BLOCKED, CallStatus.DENIED, CallStatus.TIMEOUT)


def request(run: Run, provider: str, model: str, exchange: Exchange) -> Attributes:
    return _of_run(run, run.loops) | _given(
        {
            "gen_ai.operation.name": exchange.operation,
            "gen_ai.system": provider,
            "gen_ai.provider.name": PROVIDER_NAMES.get(provider, provider),
            "gen_ai.request.model": model,
            "gen_ai.request.max_tokens": exchange.asked_limit,
            "gen_ai.request.temperature": exchange.temperature,
        }
    )


def charge(event: Event, entry: Entry, exchange: Exchange) -> Attributes:
    charge, usage, outcome = entry.charge, entry.charge.usage, entry.charge.outcome
    attributes: dict[str, Value | None] = {
        CHARGED: entry.id,
        "riskkernel.step.index": entry.step,
        "haltwire.call.outcome": outcome.value,
        "haltwire.call.source": charge.source,
        "haltwire.team": entry.team,
    }
    if outcome is not Outcome.OK:
        attributes[ERROR] = PROVIDER_ERROR if outcome in _PROVIDERS_FAULTS else outcome.value
    if outcome not in (Outcome.REJECTED, Outcome.UNSENT):
        cache_write, finish = usage.cache_write + usage.cache_write_long, exchange.finish_reason
        attributes |= {
            "gen_ai.response.model": exchange.response_model or event.model,
            "gen_ai.response.id": charge.response_id,
            "gen_ai.response.finish_reasons": (finish,) if finish else None,
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cache_read or None,
            "gen_ai.usage.cache_creation.input_tokens": cache_write or None,
            "riskkernel.cost.usd": _dollars(event.nanos) if charge.priced else None,
            "haltwire.cost.estimated": charge.estimated,
            "haltwire.hold.usd": _dollars(entry.held_nanos),
            "haltwire.output_limit": entry.output_limit or None,
        }
    return _given(attributes)


def budget(family: Sequence[Run]) -> Attributes:
    run, attributes = family[0], Attributes()
    if run.limit_tokens:
        attributes["riskkernel.budget.tokens.limit"] = run.limit_tokens
        attributes["riskkernel.budget.tokens.remaining"] = run.unspent().tokens
    if run.limit_nanos:
        attributes["riskkernel.budget.dollars.limit"] = _dollars(run.limit_nanos)
        attributes["riskkernel.budget.dollars.remaining"] = _dollars(run.unspent().nanos)
    reasons = (member.halt_reason for member in family)
    return attributes | _given({"riskkernel.halt.reason": next(filter(None, reasons), "")})


def refused(code: str) -> Attributes:
    return {ERROR: str(code), "haltwire.refused": True}


def verdict(run: Run, call: ToolCall) -> Attributes:
    return _of_run(run, call.step) | _given(
        {
            "haltwire.verdict": call.verdict,
            "haltwire.policy": call.policy,
            "haltwire.rule": call.rule,
            "haltwire.door": call.door,
            ERROR: call.status.value if call.status in _STOPPED else None,
        }
    )


def tool(run: Run, call: ToolCall) -> Attributes:
    return verdict(run, call) | _given(
        {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.tool,
            "riskkernel.tool.status": call.status.value,
            "riskkernel.tool.side_effect": call.side_effect,
        }
    )


def whole_run(run: Run, status: Status) -> Attributes:
    """Its totals have names of their own, or a sum over spans would count each call twice."""
    return _of_run(run, run.loops) | _given(
        {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": run.name,
            "haltwire.run.status": status.value,
            "haltwire.run.usd": _dollars(run.spent_nanos),
            "haltwire.run.tokens": run.input_tokens + run.output_tokens,
        }
    )


def _of_run(run: Run, step: int) -> Attributes:
    metadata = json.decode(run.metadata_json, type=dict[str, str])
    return _given(
        {
            "riskkernel.run.id": run.id,
            "riskkernel.run.name": run.name,
            "riskkernel.step.index": step,
            "haltwire.key": run.key,
            **{f"riskkernel.run.meta.{name}": value for name, value in metadata.items()},
        }
    )


def _given(attributes: dict[str, Value | None]) -> Attributes:
    return {name: value for name, value in attributes.items() if value is not None and value != ""}


def _dollars(nanos: int) -> float:
    """Unlike `to_dollars`, never an int: an attribute must keep its type from span to span."""
    return nanos / NANOS_PER_DOLLAR
