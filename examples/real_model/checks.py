"""The two claims under test: the ledger is exact, and a cap stops a loop."""

from decimal import Decimal
from typing import Any, NamedTuple

import openai

from calls import Caller
from pricing import Usage
from report import Report
from runs import Run

ROOMY_CAP_DOLLARS = Decimal("1")
TINY_CAP_DOLLARS = Decimal("0.005")
# Far more than the tiny cap buys, and fewer than haltwire's default loop limit.
MOST_LOOP_CALLS = 60


class Charge(NamedTuple):
    usage: Usage
    dollars: Decimal
    estimated: bool


def check_ledger(daemon_url: str, report: Report) -> None:
    """Call the model in every format, and compare each new ledger row with the reported usage."""
    run = Run(daemon_url, "every-format", ROOMY_CAP_DOLLARS)
    caller = Caller(run.base_url)
    calls = [
        ("chat", caller.chat, "France"),
        ("chat, streamed", caller.chat_streamed, "Italy"),
        ("responses", caller.responses, "Japan"),
        ("responses, streamed", caller.responses_streamed, "Spain"),
        ("messages", caller.messages, "Germany"),
        ("messages, streamed", caller.messages_streamed, "Egypt"),
    ]
    print("\nEach ledger row equals the model's reported usage and its cost")
    print(f"        {'call':<20} input cached output     dollars  reply")
    usages: list[Usage] = []
    for label, ask, country in calls:
        question = f"What is the capital of {country}?"
        rows_before = len(run.ledger())
        reply = ask(question)
        usage = reply.usage
        usages.append(usage)
        report.equal(
            f"{label:<20} {usage.prompt_tokens:>5} {usage.cache_read_tokens:>6} "
            f"{usage.completion_tokens:>6}  ${usage.dollars:.7f}  {reply.text[:36]!r}",
            [_charged(row) for row in run.ledger()[rows_before:]],
            [_owed(usage)],
        )

    rows_before = len(run.ledger())
    counted_tokens = caller.count_tokens(question)
    report.equal(
        f"count_tokens gives the last call's {usage.prompt_tokens} input tokens and adds no row",
        (counted_tokens, len(run.ledger())),
        (usage.prompt_tokens, rows_before),
    )
    report.check("cache reads were among the charges", any(u.cache_read_tokens for u in usages))
    _check_totals(run, usages, report)


def check_cap(daemon_url: str, report: Report) -> None:
    """Call the model until haltwire refuses, and check what was spent by then."""
    run = Run(daemon_url, "runaway-loop", TINY_CAP_DOLLARS)
    caller = Caller(run.base_url)
    print(f"\nA loop with a ${TINY_CAP_DOLLARS} cap is stopped", flush=True)
    usages: list[Usage] = []
    status = None
    try:
        for _ in range(MOST_LOOP_CALLS):
            usages.append(caller.chat("Tell me a long story.").usage)
    except openai.APIStatusError as refusal:
        status = refusal.status_code

    state = run.state()
    spent_dollars = sum(usage.dollars for usage in usages)
    report.equal(f"call {len(usages) + 1} is refused with a 402", status, 402)
    report.equal(
        "the run is halted: dollar_budget_exceeded",
        (state["status"], state.get("haltReason")),
        ("halted", "dollar_budget_exceeded"),
    )
    report.check(
        f"it spent {spent_dollars / TINY_CAP_DOLLARS:.0%} of its cap",
        0 < spent_dollars <= TINY_CAP_DOLLARS,
    )
    report.equal(
        f"the ledger holds the {len(usages)} answered calls, each exact",
        [_charged(row) for row in run.ledger()],
        [_owed(usage) for usage in usages],
    )
    _check_totals(run, usages, report)


def _check_totals(run: Run, usages: list[Usage], report: Report) -> None:
    expected = {
        "promptTokens": sum(usage.prompt_tokens for usage in usages),
        "completionTokens": sum(usage.completion_tokens for usage in usages),
        "dollars": sum(usage.dollars for usage in usages),
        "heldDollars": 0,
    }
    totals = run.state()["usage"]
    report.equal(
        f"the run's total is ${expected['dollars']:.7f}, with nothing still held",
        {name: totals[name] for name in expected},
        expected,
    )


def _charged(row: dict[str, Any]) -> Charge:
    usage = Usage(row["promptTokens"], row["cacheReadTokens"], row["completionTokens"])
    return Charge(usage, row["dollars"], row["estimated"])


def _owed(usage: Usage) -> Charge:
    return Charge(usage, usage.dollars, estimated=False)
