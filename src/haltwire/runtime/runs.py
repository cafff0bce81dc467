"""How runs are named."""

from datetime import date, timedelta
from functools import lru_cache

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.errors import Refused

MAX_ID_LENGTH = 256
DAY_RUN_PREFIX = "day:"
"""Calls that name no run share their key's run for the day, which only the ceiling limits."""

_MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND


def utc_day(now_us: int) -> date:
    return _day(now_us // _MICROS_PER_DAY)


def is_run_id(text: str) -> bool:
    return len(text) <= MAX_ID_LENGTH and text.isprintable()


def run_for(named: str, key: str, today: date) -> str:
    if named and not named.startswith(DAY_RUN_PREFIX):
        if not is_run_id(named):
            problem = f"A run id is printable text of at most {MAX_ID_LENGTH} characters."
            raise Refused("bad_request", problem)
        return named
    own = f"{DAY_RUN_PREFIX}{key}:{today}"
    if named not in ("", own):
        problem = f"Run ids that start with {DAY_RUN_PREFIX!r} are haltwire's own. Choose another."
        raise Refused("bad_request", problem)
    return own


@lru_cache(maxsize=2)
def _day(number: int) -> date:
    return date(1970, 1, 1) + timedelta(number)
