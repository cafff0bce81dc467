"""The words of each refusal. They go to an agent, so none says how to raise a limit."""

import shlex

from haltwire.dialects.call import Call
from haltwire.kernel.accounts import Halt, Hold
from haltwire.kernel.admission import Shortfall
from haltwire.kernel.approvals import BY_HALTWIRE, Approval, State
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Outcome
from haltwire.kernel.holding import Stopped
from haltwire.kernel.money import format_usd
from haltwire.kernel.periods import PeriodName, period_code
from haltwire.kernel.standing import Obstacle

_STOPS = {
    Outcome.CANCELLED: Halt.CANCELLED,
    Outcome.DEADLINE: Halt.TIME,
    Outcome.STOPPED: Halt.GLOBAL,
}


def stopped(stop: Stopped) -> Refused:
    return stop.obstacle.refusal(f"It has {_amounts(stop.shortfall)}." if stop.shortfall else "")


def short(shortfall: Shortfall, call: Call) -> Refused:
    if shortfall.of_period:
        period = PeriodName.of(shortfall.account_id)
        span, first = ("today", "") if period.span == "day" else ("the month", " on the 1st")
        return Refused(
            period_code(shortfall.account_id),
            f"This {period.owner_kind}'s budget for {span} has {_amounts(shortfall)}. haltwire did "
            f"not send it. The budget starts again at 00:00 UTC{first}.",
        )
    remedy = "send less input, or use a cheaper model"
    if call.prompt.opaque:
        remedy = "send its file as text, since a file can be as long as the model's context"
    return Refused(
        shortfall.reason,
        f"Run {shortfall.account_id} has {_amounts(shortfall)}. haltwire did not send it. The run "
        f"goes on: {remedy}.",
    )


def cut_short(hold: Hold) -> Refused:
    return Refused(
        Halt.DOLLARS,
        f"haltwire stopped this reply at {hold.output_limit:,} tokens, which is all that the "
        f"budget of run {hold.run_id} could spare for it.",
    )


def uncounted() -> Refused:
    return Refused(
        "count_unavailable",
        "This call fits the budget only if the provider counts its input, and the provider did "
        "not just now. It was not sent. Try again shortly.",
    )


def unpriceable(call: Call, model: str) -> Refused:
    if call.unbounded:
        return Refused(
            "unbounded_cost",
            f"haltwire did not send this call, because {call.unbounded} has no worst case that a "
            "budget could hold. Send it again without that.",
        )
    name = f"{model}+{call.variant}" if call.variant else model
    what = f"{model!r} on {call.variant!r}" if call.variant else repr(model)
    return Refused(
        "unpriced_model",
        f"haltwire did not send this call, because it has no price for the model {what}. Give it "
        f"one in dollars per million tokens: haltwire prices set {shlex.quote(name)} "
        "--input DOLLARS --output DOLLARS",
    )


def interrupted(run_id: str, outcome: Outcome, *, waiting: bool) -> Refused:
    if outcome in _STOPS:
        return Obstacle(run_id, _STOPS[outcome].value).refusal()
    if outcome is Outcome.SHUTDOWN:
        return shutting_down()
    if waiting:
        return Refused(
            "budget_busy",
            "The calls in flight hold what is left of the budget, and this one waited too long "
            "for them to finish. It was not sent. Try again, or give each call an output limit.",
        )
    return Refused("provider_timeout", "The provider fell silent, so haltwire ended the call.")


class Undecided(Refused):
    approval_id = ""


class Unapproved(Refused):
    """A request that needed a person's approval, and did not get it."""


def undecided(approval_id: str) -> Refused:
    refused = Undecided(
        "approval_pending",
        f"Nobody has decided approval {approval_id} yet. Send the same request again to go on "
        "waiting.",
    )
    refused.approval_id = approval_id
    return refused


def unsent(why: str, *, was_asked: bool) -> Refused:
    kind = Unapproved if was_asked else Refused
    return kind("blocked_by_policy", f"haltwire did not send this request. {why}")


def shutting_down() -> Refused:
    return Refused("shutting_down", "haltwire is shutting down. Try again shortly.")


def _amounts(shortfall: Shortfall) -> str:
    def amount(value: int) -> str:
        return format_usd(value) if shortfall.reason is Halt.DOLLARS else f"{value:,} tokens"

    return (
        f"{amount(shortfall.unspent)} left of {amount(shortfall.limit)}, and this call could "
        f"cost {amount(shortfall.needed)} even with a short reply"
    )


def why_denied(approval: Approval) -> str:
    if approval.state == State.APPROVED:
        return ""
    if approval.decided_by == BY_HALTWIRE:
        return f"It has no approval to go by ({approval.reason})."
    return f"A person denied it: {approval.reason}" if approval.reason else "A person denied it."
