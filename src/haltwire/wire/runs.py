"""Runs, their records and their checkpoints."""

from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import quote

from msgspec import UNSET, Meta, Struct, UnsetType, field

from haltwire.wire.approvals import Approval
from haltwire.wire.fields import Budget, Count, JsonObject, Text, empty_object

Status = Literal["running", "waiting_approval", "halted", "cancelled", "completed", "failed"]


def run_path(run_id: str, rest: str = "") -> str:
    return f"/v1/runs/{quote(run_id, safe='')}{rest}"


class NewRun(Struct, rename="camel"):
    name: Text = ""
    budget: Budget | None = None
    policy_ref: Text = ""
    metadata: Annotated[dict[Text, Text], Meta(max_length=64)] = {}
    parent_id: Text = ""
    key: Text = ""
    """For the operator: the key that is to own the run."""
    record: bool = False
    """Store its replies, to be replayed if it is resumed. A child of a run that does, does too."""
    run_id: Text = ""
    """Chosen by the caller. A run that has it already is resumed as it is, with a 200."""
    pool: bool = False
    """It only shares its budget among the runs below it, and makes no call of its own."""
    follows: Text = ""
    """A run to finish and take over from, with its marks and what is left of its limits."""


class RunSearch(Struct, rename="camel"):
    status: Status | None = None
    name: Text = ""
    key: Text = ""
    parent_id: Text = ""
    since: Text = ""
    until: Text = ""
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50
    after: Text = ""
    """The id of the last run on the page before."""


class Reason(Struct):
    reason: Text = ""


class RunEnding(Struct):
    status: Literal["completed", "failed"] = "completed"
    reason: Text = ""


class Extension(Budget, forbid_unknown_fields=True):
    """How much to add to each limit."""

    reason: Text = ""


class Usage(Struct, rename="camel"):
    tokens: int
    prompt_tokens: int
    completion_tokens: int
    dollars: float
    held_dollars: float
    loops: int


class Recording(Struct, rename="camel"):
    run_id: str
    """The run whose recordings these are: this one, or one above it."""
    attempt: int
    replies: int
    size_bytes: int
    replayed: int
    """In this attempt."""
    too_large: int
    """Replies that were not stored."""


class Forgotten(Struct):
    replies: int
    scrubbed: bool
    """False if a long read kept SQLite's log from being emptied. Ask again later."""


class Run(Struct, rename="camel"):
    id: str
    name: str
    status: str
    halt_reason: str
    budget: Budget
    usage: Usage
    metadata: dict[str, str]
    created_at: datetime
    updated_at: datetime
    key: str
    parent_id: str
    policy_ref: str
    pending_approval: Approval | UnsetType = UNSET
    record: bool = False
    recording: Recording | UnsetType = UNSET
    """Left out of listings."""
    end_reason: str | UnsetType = UNSET
    """Why it completed or failed, if whoever finished it said so."""
    pool: bool = False
    follows: str | UnsetType = UNSET
    """The run that it took over from. Left out of listings."""


class RunToken(Struct, rename="camel"):
    run_id: str
    token: str
    providers: list[str] = []
    """Those that the server has a key for. Any other is sent the caller's own credential."""


class Step(Struct, rename="camel"):
    step_index: int


class NewCheckpoint(Struct):
    name: Text = ""
    payload: JsonObject = field(default_factory=empty_object)


class CheckpointSaved(Struct):
    ok: bool


class Checkpoint(Struct, rename="camel"):
    run_id: str
    name: str
    step_index: int
    usage: Usage
    payload: JsonObject
    created_at: datetime


class After(Struct):
    after: Count = 0
    """The `seq` of the last event that the caller has."""


class Event(Struct, rename="camel"):
    seq: int
    kind: str
    created_at: datetime
    provider: str
    model: str
    prompt_tokens: int
    completion_tokens: int
    dollars: float
    detail: JsonObject
    hash: str


class LedgerEntry(Struct, rename="camel"):
    """A charge, or a correction to one. A run's entries add up to its usage."""

    seq: int
    kind: str
    run_id: str
    call_id: str
    step_index: int
    provider: str
    model: str
    variant: str
    outcome: str
    prompt_tokens: int
    completion_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    searches: int
    dollars: float
    held_dollars: float
    priced: bool
    estimated: bool
    hosted_tools: bool
    subscription: bool
    output_limit: int | None
    cut_short: bool
    response_id: str
    source: str
    created_at: datetime
    hash: str
