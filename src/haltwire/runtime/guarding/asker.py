"""The client of one request, as much as a wait for a person needs to know of it."""

import math
from collections.abc import Awaitable, Callable

from msgspec import Struct

from haltwire.runtime.access import Visitor


class Asker(Struct, frozen=True):
    identify: Callable[[], Awaitable[Visitor]]
    """Looks its key up afresh, and refuses one that has been revoked."""
    is_gone: Callable[[], bool]
    answers: dict[str, str]
    """What people have said of its prompt and results: why not, or "".

    A request starts over if keys or policies change before it is sent. Nobody is asked twice.
    """
    wait_s: float = math.inf
    screening: str = ""
    """Names an approval that its prompt was given ahead of the request."""
