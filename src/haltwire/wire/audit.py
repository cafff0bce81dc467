"""Exports and summaries. The mixed styles of their names are RiskKernel's."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from haltwire.wire.approvals import ToolCall
from haltwire.wire.fields import Text

DIMENSION = r"^(provider|model|day|name|key|team|metadata\.[A-Za-z0-9_-]{1,256})$(?!\n)"


class SummarySearch(Struct):
    by: Annotated[str, Meta(pattern=DIMENSION)]
    since: Text = ""
    until: Text = ""


class Group(Struct, rename="camel", gc=False):
    key: str
    calls: int
    prompt_tokens: int
    completion_tokens: int
    dollars: float


class Summary(Struct):
    by: str
    groups: list[Group]
    total: Group


class Totals(Struct, rename="camel"):
    """Of the run's own `entries`, without the runs below it."""

    run_id: str
    calls: int
    prompt_tokens: int
    completion_tokens: int
    dollars: float


class ExportEntry(Struct):
    RunID: str
    StepIndex: int
    Provider: str
    Model: str
    PromptTokens: int
    CompletionTokens: int
    Dollars: float
    Priced: bool
    ResponseID: str
    CreatedAt: datetime


class Child(Struct, rename="camel"):
    """With the runs below it."""

    run_id: str
    name: str
    prompt_tokens: int
    completion_tokens: int
    dollars: float


class StoredEvent(Struct, rename="camel"):
    """An event exactly as it was hashed."""

    run_id: str
    seq: int
    at_us: int
    kind: str
    provider: str
    model: str
    input_tokens: int
    output_tokens: int
    nanos: int
    detail_json: str
    hash: str


class Seal(Struct, rename="camel"):
    id: str
    run_id: str
    first_seq: int
    last_seq: int
    head: str
    sealed_us: int
    signer: str
    signature: str


class Chain(Struct, rename="camel"):
    run_id: str
    length: int
    head: str
    seals: list[Seal]


class Signature(Struct):
    signer: str
    parts: dict[str, str]
    """The SHA-256 of each other member of the file, in its canonical form."""
    value: str


class Export(Struct):
    run_id: str
    totals: Totals
    entries: list[ExportEntry]
    tool_calls: list[ToolCall]
    children: list[Child]
    record: list[StoredEvent]
    chain: Chain
    signature: Signature
