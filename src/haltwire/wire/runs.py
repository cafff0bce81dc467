"""Runs, their ledgers and their checkpoints."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from haltwire.wire.fields import Budget, Text


class NewRun(Struct, rename="camel"):
    name: Text = ""
    budget: Budget | None = None
    policy_ref: Text = ""
    metadata: Annotated[dict[Text, Text], Meta(max_length=64)] = {}


class Cancellation(Struct):
    reason: Text = ""


class Usage(Struct, rename="camel"):
    tokens: int
    prompt_tokens: int
    completion_tokens: int
    dollars: float
    held_dollars: float
    loops: int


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
    output_limit: int | None
    cut_short: bool
    response_id: str
    created_at: datetime
    hash: str
