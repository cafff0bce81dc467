"""The words of each refusal. They go to an agent, so none says how to raise a limit."""

import shlex

from haltwire.dialects.call import Call
from haltwire.kernel.accounts import Halt
from haltwire.kernel.admission import Shortfall
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Outcome
from haltwire.kernel.holding import Stopped
from haltwire.kernel.money import format_usd

WHY_STOPPED: dict[str, str] = {
    Halt.DOLLARS: "its dollar budget is spent",
    Halt.TOKENS: "its token budget is spent",
    Halt.LOOPS: "it has made as many calls as its budget allows",
    Halt.TIME: "its time is up",
    Halt.CANCELLED: "it was cancelled",
}


def stopped(run_id: str, stop: Stopped) -> Refused:
    message = f"haltwire stopped run {run_id}: {WHY_STOPPED[stop.reason]}."
    if stop.shortfall:
        message += f" It has {_amounts(stop.shortfall)}."
    return Refused(stop.reason, message, halted=True)


def short(run_id: str, shortfall: Shortfall, call: Call) -> Refused:
    if shortfall.account_id == run_id:
        remedy = "send less input, or use a cheaper model"
        if call.prompt.opaque:
            remedy = "send its file as text, since a file can be as long as the model's context"
        return Refused(
            shortfall.reason,
            f"Run {run_id} has {_amounts(shortfall)}. haltwire did not send it. The run goes on: "
            f"{remedy}.",
        )
    return Refused(
        "daily_budget_exceeded",
        f"This key's budget for today has {_amounts(shortfall)}. haltwire did not send it. "
        "The budget starts again at 00:00 UTC.",
    )


def uncounted() -> Refused:
    return Refused(
        "count_unavailable",
        "This call fits the budget only if the provider counts its input, and the provider did "
        "not just now. It was not sent. Try again shortly.",
    )


def unpriceable(call: Call) -> Refused:
    if call.unbounded:
        return Refused(
            "unbounded_cost",
            f"haltwire did not send this call, because {call.unbounded} has no worst case that a "
            "budget could hold. Send it again without that.",
        )
    name = f"{call.model}+{call.variant}" if call.variant else call.model
    what = f"{call.model!r} on {call.variant!r}" if call.variant else repr(call.model)
    return Refused(
        "unpriced_model",
        f"haltwire did not send this call, because it has no price for the model {what}. Give it "
        f"one in dollars per million tokens: haltwire prices set {shlex.quote(name)} "
        "--input DOLLARS --output DOLLARS",
    )


def interrupted(run_id: str, outcome: Outcome, *, waiting: bool) -> Refused:
    if outcome in (Outcome.CANCELLED, Outcome.DEADLINE):
        reason = Halt.CANCELLED if outcome is Outcome.CANCELLED else Halt.TIME
        return stopped(run_id, Stopped(reason))
    if outcome is Outcome.SHUTDOWN:
        return shutting_down()
    if waiting:
        return Refused(
            "budget_busy",
            "The calls in flight hold what is left of the budget, and this one waited too long "
            "for them to finish. It was not sent. Try again, or give each call an output limit.",
        )
    return Refused("provider_timeout", "The provider fell silent, so haltwire ended the call.")


def shutting_down() -> Refused:
    return Refused("shutting_down", "haltwire is shutting down. Try again shortly.")


def _amounts(shortfall: Shortfall) -> str:
    def amount(value: int) -> str:
        return format_usd(value) if shortfall.reason is Halt.DOLLARS else f"{value:,} tokens"

    return (
        f"{amount(shortfall.unspent)} left of {amount(shortfall.limit)}, and this call could "
        f"cost {amount(shortfall.needed)} even with a short reply"
    )
