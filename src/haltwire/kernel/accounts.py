"""Accounts and holds: the state that a budget decision reads and writes."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import astuple

UNLIMITED = 2**62
MICROS_PER_SECOND = 1_000_000
OPERATOR_RECORD = "haltwire:operator"
"""The run whose events are the changes to keys, teams, policies and the global stop."""


class Halt(StrEnum):
    DOLLARS = "dollar_budget_exceeded"
    TOKENS = "token_budget_exceeded"
    LOOPS = "loop_budget_exceeded"
    TIME = "time_budget_exceeded"
    POLICY = "policy_halt"
    CANCELLED = "cancelled"
    GLOBAL = "global_stop"
    """Like the two below, a reason to refuse work that is never stored as a run's `halt_reason`."""
    FINISHED = "run_finished"
    POOL = "run_is_pool"


class Ending(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    IDLE = "idle"
    """Nobody said that the run was over, so it opens again when it is next used."""


class Budget(Struct, frozen=True, gc=False):
    """A run's limits. 0 means no limit."""

    nanos: int = 0
    tokens: int = 0
    loops: int = 0
    seconds: int = 0

    def within(self, other: "Budget") -> "Budget":
        """The stricter of each pair of limits."""
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Budget(*(min(ours or theirs, theirs or ours) for ours, theirs in pairs))

    def over(self, base: "Budget") -> "Budget":
        """These limits, and those of `base` where there is none."""
        pairs = zip(astuple(self), astuple(base), strict=True)
        return Budget(*(ours or theirs for ours, theirs in pairs))

    def less(self, used: "Budget") -> "Budget":
        """What is left. A limit that is used up becomes 1, since 0 would be none."""
        pairs = zip(astuple(self), astuple(used), strict=True)
        return Budget(*(limit and max(limit - amount, 1) for limit, amount in pairs))


NO_LIMITS = Budget()


class Room(Struct, frozen=True, gc=False):
    nanos: int
    tokens: int


class Bookmark(Struct, frozen=True, gc=False):
    """A digest of a run's main conversation and its reported input, for any process to go by."""

    digest: str = ""
    input_tokens: int = 0


class Account(Struct, gc=False):
    """Something that pays for calls: a `Run` or a `Period`."""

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
        return self._left(0, 0)

    def free(self) -> Room:
        """What a new call may claim. Holds count, or parallel calls would share a remainder."""
        return self._left(self.held_nanos, self.held_tokens)

    def _left(self, held_nanos: int, held_tokens: int) -> Room:
        nanos = tokens = UNLIMITED
        if self.limit_nanos:
            nanos = max(self.limit_nanos - self.spent_nanos - held_nanos, 0)
        if self.limit_tokens:
            used_tokens = self.input_tokens + self.output_tokens
            tokens = max(self.limit_tokens - used_tokens - held_tokens, 0)
        return Room(nanos, tokens)

    def add_charge(self, input_tokens: int, output_tokens: int, nanos: int) -> None:
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        self.spent_nanos += nanos


class Period(Account):
    """A day or a month of a key or a team. See `periods` for their ids."""

    warned_nanos: int = 0
    """The limit that it was last warned about, so that a raised limit gets a warning too."""


class Run(Account):
    """An account with a lifecycle (see `standing`) and a hash chain.

    Its totals include those of the runs below it, since they draw on it.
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
    refusal_code: str = ""
    """Of its last call, if that was refused."""
    bookmark_digest: str = ""
    bookmark_tokens: int = 0
    chain_length: int = 0
    chain_head: str = ""
    unsealed_us: int = 0
    """The time of the oldest event that no signature covers, or 0."""
    parent_id: str = ""
    lineage: str = ""
    """The ids of all the runs above it, nearest first, one to a line."""
    policy: str = ""
    by_operator: int = 0
    """Whether the operator opened it, and so vouches for its `policy`."""
    ending: str = ""
    pending_approvals: int = 0
    checkpoint_seq: int = 0
    tape_id: str = ""
    """If it records its replies: the highest run of its family that does."""
    end_reason: str = ""
    """The word of whoever last finished it."""
    is_pool: int = 0
    """It does no work of its own, so the bundles' budgets, which are for one task, pass it by."""

    @property
    def ancestor_ids(self) -> list[str]:
        return self.lineage.split("\n") if self.lineage else []

    @property
    def budget(self) -> Budget:
        return Budget(self.limit_nanos, self.limit_tokens, self.limit_loops, self.limit_seconds)

    @budget.setter
    def budget(self, budget: Budget) -> None:
        self.limit_nanos, self.limit_tokens, self.limit_loops, self.limit_seconds = astuple(budget)

    @property
    def deadline_us(self) -> int:
        if not self.limit_seconds:
            return UNLIMITED
        return self.created_us + self.limit_seconds * MICROS_PER_SECOND


class Hold(Struct, frozen=True, gc=False):
    """The worst case of one call in flight, owned by the process named in `holder`.

    A hold whose holder vanished is charged in full and kept, `expired`, so that a late settle
    can still be told from a repeated one.
    """

    id: str
    holder: str
    run_id: str
    period_id: str
    """The key's day. With `team`, it gives every period that pays."""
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
    team: str = ""

    def weigh_on(self, accounts: Iterable[Account], sign: int) -> None:
        nanos, tokens = sign * self.nanos, sign * (self.input_tokens + self.output_tokens)
        for account in accounts:
            account.held_nanos += nanos
            account.held_tokens += tokens
            account.open_holds += sign
