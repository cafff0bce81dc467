"""Accounts and holds: the state that a budget decision reads and writes."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

UNLIMITED = 2**62
MICROS_PER_SECOND = 1_000_000


class Halt(StrEnum):
    DOLLARS = "dollar_budget_exceeded"
    TOKENS = "token_budget_exceeded"
    LOOPS = "loop_budget_exceeded"
    TIME = "time_budget_exceeded"
    CANCELLED = "cancelled"


class Budget(Struct, frozen=True, gc=False):
    """A run's limits. 0 means no limit."""

    nanos: int = 0
    tokens: int = 0
    loops: int = 0
    seconds: int = 0


class Room(NamedTuple):
    nanos: int
    tokens: int


class Bookmark(Struct, frozen=True, gc=False):
    """A digest of a run's main conversation and its reported input, for any process to go by."""

    digest: str = ""
    input_tokens: int = 0


class Account(Struct, gc=False):
    """Something that pays for calls. On its own, a key's day; see `Run` for the other kind."""

    id: str
    limit_nanos: int = 0
    limit_tokens: int = 0
    spent_nanos: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    held_nanos: int = 0
    held_tokens: int = 0
    open_holds: int = 0

    def unspent(self) -> Room:
        """What is left if every open hold were released."""
        used_tokens = self.input_tokens + self.output_tokens
        return Room(
            max(self.limit_nanos - self.spent_nanos, 0) if self.limit_nanos else UNLIMITED,
            max(self.limit_tokens - used_tokens, 0) if self.limit_tokens else UNLIMITED,
        )

    def free(self) -> Room:
        """What a new call may claim. Holds count, or parallel calls would share a remainder."""
        nanos, tokens = self.unspent()
        return Room(max(nanos - self.held_nanos, 0), max(tokens - self.held_tokens, 0))

    def add_hold(self, hold: "Hold", sign: int) -> None:
        self.held_nanos += sign * hold.nanos
        self.held_tokens += sign * (hold.input_tokens + hold.output_tokens)
        self.open_holds += sign


class Run(Account):
    """An account with a lifecycle and a hash chain.

    A run only ever moves from running to stopped, and keeps its first `halt_reason`. A halt lets
    calls in flight finish. A cancel ends them, even on a run that had halted before.
    """

    key: str = ""
    name: str = ""
    metadata_json: str = "{}"
    limit_loops: int = 0
    limit_seconds: int = 0
    created_us: int = 0
    updated_us: int = 0
    loops: int = 0
    halt_reason: str = ""
    cancelled_us: int = 0
    last_refusal: str = ""
    bookmark_digest: str = ""
    bookmark_tokens: int = 0
    chain_length: int = 0
    chain_head: str = ""

    @property
    def deadline_us(self) -> int:
        if not self.limit_seconds:
            return UNLIMITED
        return self.created_us + self.limit_seconds * MICROS_PER_SECOND

    def stop_reason(self, now_us: int) -> str:
        """Why the run takes no more calls, or "". Time runs out whether or not anyone calls."""
        return self.halt_reason or (Halt.TIME if now_us >= self.deadline_us else "")


class Hold(Struct, frozen=True, gc=False):
    """The worst case of one call in flight, owned by the process named in `holder`.

    A hold whose holder vanished is charged in full and kept, `expired`, so that a late settle
    can still be told from a repeated one.
    """

    id: str
    holder: str
    run_id: str
    period_id: str
    step: int
    provider: str
    model: str
    nanos: int
    input_tokens: int
    output_tokens: int
    output_limit: int
    """The limit that haltwire must put on the request, or 0 to leave it as it came."""
    hosted_uses: int
    opened_us: int
    expired: int = 0
