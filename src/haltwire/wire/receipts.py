"""What a run cost, and why it stopped. Every figure includes the runs below it."""

from msgspec import Struct

from haltwire.wire.runs import Run


class ModelTotal(Struct, rename="camel"):
    model: str
    calls: int = 0
    prompt_tokens: int = 0
    cache_read_tokens: int = 0
    completion_tokens: int = 0
    dollars: float = 0


class Setback(Struct, rename="camel", frozen=True):
    """A kind of call that got no answer."""

    reason: str
    """A refusal's code, or the outcome `unsent` or `rejected`."""
    provider: str
    model: str
    message: str


class Record(Struct, rename="camel"):
    """The run's own hash chain."""

    events: int
    head: str
    broken_at: int | None
    adds_up: bool


class Receipt(Struct, rename="camel", kw_only=True):
    run: Run
    record: Record
    models: list[ModelTotal]
    child_runs: int
    child_dollars: float
    calls_in_flight: int
    answered_calls: int
    replayed_calls: int
    """Model and tool calls that were answered from recordings, in all attempts."""
    saved_dollars: float
    """By cache reads."""
    subscription_dollars: float
    """What calls on a subscription login would have cost on a key."""
    estimated_calls: int
    estimated_dollars: float
    limits_set: int
    cut_short: int
    last_cut_short: bool
    over_hold: int
    unpriced: int
    unreported: int = 0
    """Calls that an agent announced and gave no usage for, so that their cost is unknown."""
    setbacks: list[Setback]
    last_setback: Setback | None
    """What befell the latest call, if it got no answer."""
    needed_dollars: float
    """What the call that halted the run could have cost."""
