"""Budgets, as people in Slack are told of them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from haltwire.slack.governance.runs import Level
from haltwire.wire.runs import Run

WARNING_SHARE = 0.8

_WHOSE = {
    "session": "This session's budget",
    "user": "The requester's budget for the day",
    "workspace": "The workspace's budget for the day",
}
_SPENT = {
    "dollar_budget_exceeded": "dollars",
    "token_budget_exceeded": "tokens",
    "loop_budget_exceeded": "loops",
    "time_budget_exceeded": "seconds",
}
_STOPPED = {
    "cancelled": "The run {id} was cancelled, which is for good. Start a new session.",
    "global_stop": "The operator has stopped every run, and can lift that with `haltwire unstop`.",
}


def spend(run: Run) -> str:
    return f"${run.usage.dollars:,.2f} of ${run.budget.dollars:,.2f}"


def report(levels: Sequence[Level]) -> list[str]:
    return [
        f"{_WHOSE[kind]}: {', '.join(_amount(run, limit) for limit in _used(run))}."
        for kind, run in reversed(levels)
    ]


def warnings(levels: Sequence[Level]) -> Iterator[tuple[str, str]]:
    """Each with a key that changes when the limit does."""
    for kind, run in levels:
        for limit, used in _used(run).items():
            if used >= WARNING_SHARE * (most := getattr(run.budget, limit)):
                text = f"{_WHOSE[kind]} is running out: {_amount(run, limit)} used."
                yield f"{kind} {limit} {most}", text


def why_stopped(levels: Sequence[Level]) -> str:
    """Empty if the work may go on. A run shows as stopped when one above it has."""
    for kind, run in levels:
        if limit := _SPENT.get(run.halt_reason):
            return f"{_WHOSE[kind]} is spent: {_amount(run, limit)}. {_remedy(run, limit)}"
        if run.halt_reason:
            other = "A policy halted run {id}. The operator can resume it: `haltwire runs extend`."
            return _STOPPED.get(run.halt_reason, other).format(id=run.id)
    return ""


def why_refused(levels: Sequence[Level]) -> str:
    """For a call that haltwire would not pay for, whether or not that stopped a run."""
    if why := why_stopped(levels):
        return why
    tightest = min(levels, key=lambda level: level.run.budget.dollars - level.run.usage.dollars)
    return " ".join(
        [
            "The next model call could cost more than is left.",
            *report([tightest]),
            _remedy(tightest.run, "dollars"),
            "If that has room, the limit is on tokens, or is the ceiling of the app's own key.",
        ]
    )


def _remedy(run: Run, limit: str) -> str:
    return f"The operator can raise it: `haltwire runs extend {run.id} --{limit} AMOUNT`."


def _used(run: Run) -> dict[str, float]:
    """Of each limit that the run has."""
    seconds = int((datetime.now(UTC) - run.created_at).total_seconds())
    usage = run.usage
    used = {"dollars": usage.dollars, "tokens": usage.tokens, "loops": usage.loops}
    used["seconds"] = seconds
    return {limit: amount for limit, amount in used.items() if getattr(run.budget, limit)}


def _amount(run: Run, limit: str) -> str:
    if limit == "dollars":
        return spend(run)
    unit = "model calls" if limit == "loops" else limit
    return f"{_used(run)[limit]:,} of {getattr(run.budget, limit):,} {unit}"
