"""The JSON of the HTTP API, as types. Amounts are dollars, and a limit of 0 is none."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

MAX_DOLLARS = 10**9
"""In nanos, this leaves a 64-bit column room to spare."""
MAX_TOKENS = 10**15
MAX_COUNT = 2**31 - 1

Text = Annotated[str, Meta(max_length=1024, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]


class Budget(Struct, forbid_unknown_fields=True):
    """A misspelt limit would be no limit, so unknown fields are refused."""

    tokens: Annotated[int, Meta(ge=0, le=MAX_TOKENS)] = 0
    dollars: Annotated[float, Meta(ge=0, le=MAX_DOLLARS)] = 0
    loops: Count = 0
    seconds: Count = 0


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
