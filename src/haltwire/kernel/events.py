"""A run's record: events, each hashed together with the one before it.

An event's hash is the SHA-256, in hex, of the compact JSON array that holds the previous hash
("" for the first) and then the event's other fields in order. Stored events are never rewritten,
so the fields of `Event` and of `Entry` are a stored format.
"""

from collections.abc import Iterable
from enum import StrEnum
from hashlib import blake2b, sha256

from msgspec import Struct, json
from msgspec.structs import astuple

from haltwire.kernel.accounts import Run
from haltwire.kernel.pricing import Usage


class Kind(StrEnum):
    OPENED = "opened"
    CHARGE = "charge"
    CORRECTION = "correction"
    REFUSED = "refused"
    HALTED = "halted"
    CANCELLED = "cancelled"
    EXTENDED = "extended"
    LOWERED = "lowered"
    FINISHED = "finished"
    REOPENED = "reopened"
    STEP = "step"
    MODEL_CALL = "model_call"
    """The loop of a call that an agent announced. If its usage is reported, a charge follows."""
    CHECKPOINT = "checkpoint"
    NOTE = "note"
    ONCE = "once"
    """A step that a program does once has begun, finished or been forgotten."""
    TOKEN_ISSUED = "token_issued"
    BUDGET_WARNING = "budget_warning"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"
    VERDICT = "verdict"
    """On I/O; or on a prompt or a tool's result, unless it was a plain allow."""
    UNBOUNDED = "unbounded"
    APPROVAL_ASKED = "approval_asked"
    APPROVAL_DECIDED = "approval_decided"
    APPROVAL_USED = "approval_used"
    RESUMED = "resumed"
    """A new attempt began, in which recorded replies are replayed."""
    REPLAYED = "replayed"
    REPLAY_UNDONE = "replay_undone"
    FORGOTTEN = "forgotten"
    IMPORTED = "imported"
    """Follows rows imported from RiskKernel, and holds the loops that were taken there."""
    CONFIGURED = "configured"
    """On the operator's record: a change to a key, a team, a policy or the global stop."""


LEDGER_KINDS = (Kind.CHARGE, Kind.CORRECTION)


class Outcome(StrEnum):
    """How a call ended."""

    OK = "ok"
    REJECTED = "rejected"
    """The provider answered with an error, which costs nothing."""
    UNSENT = "unsent"
    FAILED = "failed"
    DISCONNECTED = "disconnected"
    TIMED_OUT = "timed_out"
    CANCELLED = "cancelled"
    STOPPED = "stopped"
    """By the global stop."""
    DEADLINE = "deadline"
    SHUTDOWN = "shutdown"
    LOST = "lost"
    """The process that made the call vanished."""
    CORRECTED = "corrected"
    """An operator has said what the call cost."""


class Event(Struct, gc=False):
    """The amounts are zero except in charges and corrections, which make up the ledger."""

    run_id: str
    seq: int
    at_us: int
    kind: str
    provider: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    nanos: int = 0
    detail_json: str = "{}"
    hash: str = ""

    def digest(self, previous: str) -> str:
        return sha256(json.encode((previous, *astuple(self)[:-1]))).hexdigest()


class Charge(Struct, gc=False, omit_defaults=True):
    """What a call cost, and how that is known."""

    outcome: Outcome
    nanos: int = 0
    usage: Usage = Usage()
    estimated: bool = False
    model: str = ""
    """The model that answered, where it is priced apart from the one requested."""
    variant: str = ""
    priced: bool = True
    cut_short: bool = False
    """The reply ended at an output limit that haltwire set."""
    saved_nanos: int = 0
    response_id: str = ""
    reason: str = ""
    """An operator's, for a correction."""
    source: str = ""
    """The door that was told this usage. Empty if the proxy read it from the provider."""


class Entry(Struct, gc=False, omit_defaults=True):
    """The detail of a charge or a correction."""

    id: str
    step: int
    period_id: str
    held_nanos: int
    """The hold; in a correction, the charge that it replaces."""
    charge: Charge
    output_limit: int = 0
    hosted_uses: int = 0
    team: str = ""


class Spend(Struct, gc=False):
    """One UTC day's ledger rows that look alike to a summary, added up as they are written."""

    id: str
    day: int
    """Days since 1970."""
    key: str
    team: str
    provider: str
    model: str
    run_id: str
    """The first of the runs that share this name and metadata."""
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    nanos: int = 0


def spend_id(labels: tuple[int, str, str, str, str, str, str]) -> str:
    """From the day, key, team, provider and model, and the run's name and metadata."""
    return f"{labels[0]}:{blake2b(json.encode(labels), digest_size=16).hexdigest()}"


def first_broken(run: Run, events: Iterable[Event]) -> int | None:
    """The place of the first event that was changed, moved or removed; None if all is whole."""
    head, seq = "", 0
    for seq, event in enumerate(events, start=1):
        if (event.run_id, event.seq, event.hash) != (run.id, seq, event.digest(head)):
            return seq
        head = event.hash
    return None if (seq, head) == (run.chain_length, run.chain_head) else seq + 1
