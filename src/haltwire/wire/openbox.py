"""Version 1 of OpenBox's protocol: the fields of an event that bear on a verdict, and answers."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

Id = Annotated[str, Meta(max_length=1024)]
Word = Literal["allow", "require_approval", "block", "halt"]
"""A client reads any word that it does not know as "allow", and does not enforce "constrain"."""

NULL = Raw(b"null")


class Span(Struct):
    """One piece of I/O inside an activity. Its headers and bodies are never read."""

    stage: Literal["started", "completed"]
    hook_type: str
    http_method: str | None = None
    http_url: str | None = None
    db_system: str | None = None
    db_operation: str | None = None
    db_statement: str | None = None
    server_address: str | None = None
    file_path: str | None = None
    file_operation: str | None = None
    function: str | None = None
    module: str | None = None


class Counts(Struct, kw_only=True):
    """What a model call used. It is only a convention, so a value may be of any type."""

    llm_model: object = None
    llm_provider: object = None
    input_tokens: object = None
    output_tokens: object = None
    total_tokens: object = None
    cached_tokens: object = None
    """Read from the provider's cache. Like those written to it, they are part of the input."""
    cache_write_tokens: object = None


class Event(Counts, kw_only=True):
    event_type: Literal[
        "WorkflowStarted",
        "WorkflowCompleted",
        "WorkflowFailed",
        "SignalReceived",
        "ActivityStarted",
        "ActivityCompleted",
        "Handoff",
    ]
    workflow_id: Id = ""
    run_id: Id = ""
    activity_id: Id | None = None
    activity_type: Annotated[str, Meta(max_length=256)] | None = None
    activity_input: Raw = NULL
    activity_output: Raw = NULL
    result: Raw = NULL
    error: object = None
    status: object = None
    hook_trigger: bool | None = None
    spans: Annotated[list[Raw], Meta(max_length=100)] | None = None
    unjudged_tools: Annotated[list[str], Meta(max_length=1000)] | None = None
    """haltwire's own addition to a model call's start: the tools whose results got no verdict."""
    signal_name: object = None
    signal_args: Raw = NULL
    workflow_output: Raw = NULL
    termination_reason: object = None
    workflow_type: object = None
    agent_name: object = None
    session_id: object = None
    multi_agent_session_id: object = None


class Poll(Struct):
    workflow_id: Id
    run_id: Id
    activity_id: Id | None = None


class Guardrails(Struct):
    redacted_input: list[dict[str, str]]
    input_type: str = "activity_input"
    validation_passed: bool = True
    """False would stop the call, masked or not."""


class Answer(Struct, omit_defaults=True):
    """To an event, or to a poll."""

    verdict: Word
    reason: str | None = None
    action: Word | None = None
    """The verdict again, which is where a poll's reader looks first."""
    policy_id: str | None = None
    governance_event_id: str | None = None
    guardrails_result: Guardrails | None = None
    approval_id: str | None = None
    approval_expiration_time: datetime | None = None
    expired: bool = False
    workflow_id: str | None = None
    """With the next two, the ids that a client is to poll by."""
    run_id: str | None = None
    activity_id: str | None = None
