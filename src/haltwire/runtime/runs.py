"""How runs are named."""

from datetime import date
from functools import lru_cache

from haltwire.kernel.accounts import OPERATOR_RECORD
from haltwire.kernel.errors import Refused
from haltwire.kernel.lifecycle import DAY_RUN_PREFIX

MAX_ID_LENGTH = 256


def is_run_id(text: str) -> bool:
    return len(text) <= MAX_ID_LENGTH and text.isprintable()


@lru_cache(maxsize=4096)
def run_for(named: str, key: str, today: date) -> str:
    """The run that a key means by a name, which may be empty."""
    own = f"{DAY_RUN_PREFIX}{key}:{today}"
    if not named or named == own:
        return own
    return _checked(named)


def chosen_id(named: str) -> str:
    """The id of a run that is to be reached by its path."""
    if named in (".", ".."):
        raise Refused("bad_request", f"{named!r} cannot stand in a URL. Choose another id.")
    return _checked(named)


def _checked(named: str) -> str:
    if named.startswith(DAY_RUN_PREFIX) or named == OPERATOR_RECORD:
        problem = f"{OPERATOR_RECORD!r} and ids that start with {DAY_RUN_PREFIX!r} are haltwire's"
        raise Refused("bad_request", f"{problem} own. Choose another.")
    if not is_run_id(named):
        problem = f"A run id is printable text of at most {MAX_ID_LENGTH} characters."
        raise Refused("bad_request", problem)
    return named
