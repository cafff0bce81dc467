"""The overview's figures: spending by day and by label, and the budgets that are fullest."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from haltwire.kernel.periods import day_numbered
from haltwire.runtime.audit.summary import NO_LABEL
from haltwire.server.console import charts
from haltwire.store.history import DayTotal
from haltwire.wire.keys import Key, TeamStanding

LABELS = ("model", "key", "team")
NAMED = 5
"""How many of each label are shown by name. The rest are added up."""
FULLEST = 6


class Share(NamedTuple):
    name: str
    nanos: int


class Spending(NamedTuple):
    nanos: int
    calls: int
    today_nanos: int
    today_calls: int
    shares: dict[str, list[Share]]
    chart: charts.Bars


class Allowance(NamedTuple):
    kind: str
    name: str
    span: str
    spent: float
    limit: float


def add_up(totals: Sequence[DayTotal], days: range, by: str) -> Spending:
    totals = [total for total in totals if total.day in days]
    today = [total for total in totals if total.day == days[-1]]
    shares = {label: _shares(totals, label) for label in LABELS}
    places = {share.name: place for place, share in enumerate(shares[by][:NAMED])}
    stacks = {day: [0] * len(shares[by]) for day in days}
    for total in totals:
        stacks[total.day][places.get(getattr(total, by) or NO_LABEL, NAMED)] += total.nanos
    return Spending(
        *(sum(total.nanos for total in totals), sum(total.calls for total in totals)),
        *(sum(total.nanos for total in today), sum(total.calls for total in today)),
        shares,
        charts.bars({day_numbered(day): stack for day, stack in stacks.items()}),
    )


def fullest(keys: Sequence[Key], teams: Sequence[TeamStanding]) -> list[Allowance]:
    payers: list[Key | TeamStanding] = [*(key for key in keys if not key.revoked_at), *teams]
    allowances = [
        Allowance("key" if isinstance(payer, Key) else "team", payer.name, span, spent, limit)
        for payer in payers
        for span, spent, limit in (
            ("today", payer.spent_today, payer.daily_dollars),
            ("this month", payer.spent_this_month, payer.monthly_dollars),
        )
        if spent and limit
    ]
    return sorted(allowances, key=lambda each: -each.spent / each.limit)[:FULLEST]


def _shares(totals: Sequence[DayTotal], label: str) -> list[Share]:
    nanos: Counter[str] = Counter()
    for total in totals:
        nanos[getattr(total, label) or NO_LABEL] += total.nanos
    ranked = [Share(*each) for each in nanos.most_common()]
    if len(rest := ranked[NAMED:]) > 1:
        return [*ranked[:NAMED], Share(f"{len(rest):,} others", sum(s.nanos for s in rest))]
    return ranked
