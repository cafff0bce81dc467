"""Calendar budgets. A call is paid for by its key's day and month, and by its team's, in UTC."""

from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from haltwire.kernel.accounts import MICROS_PER_SECOND, Period

MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND
WARNING_PERCENT = 80
SUBSCRIPTION = "subscription"
"""In place of a key's day, for a call on the caller's own login. Nobody is billed its dollars, so
they count toward its runs and toward no period."""


class PeriodName(NamedTuple):
    owner_kind: str
    """"key" or "team"."""
    owner: str
    span: str
    """"day" or "month"."""
    start: str

    @classmethod
    def of(cls, period_id: str) -> "PeriodName":
        kind, start, owner = period_id.split(":", 2)
        team, _, span = kind.rpartition("-")
        return cls(team or "key", owner, span, start)


def utc_day(now_us: int) -> date:
    return day_numbered(now_us // MICROS_PER_DAY)


@lru_cache(maxsize=2)
def day_numbered(number: int) -> date:
    return date(1970, 1, 1) + timedelta(number)


@lru_cache(maxsize=4096)
def day_id(day: date, key: str) -> str:
    return f"day:{day}:{key}"


@lru_cache(maxsize=4096)
def period_ids(key_day_id: str, team: str) -> tuple[str, ...]:
    """The key's day and month, and then the team's."""
    if key_day_id == SUBSCRIPTION:
        return ()
    _, day, key = key_day_id.split(":", 2)
    own = (key_day_id, f"month:{day[:7]}:{key}")
    return (*own, f"team-day:{day}:{team}", f"team-month:{day[:7]}:{team}") if team else own


def is_due_a_warning(period: Period) -> bool:
    limit = period.limit_nanos
    return 0 < limit * WARNING_PERCENT <= period.spent_nanos * 100 and period.warned_nanos != limit


def period_code(period_id: str) -> str:
    """The code of the refusal that a spent period gives."""
    is_day = PeriodName.of(period_id).span == "day"
    return "daily_budget_exceeded" if is_day else "monthly_budget_exceeded"
