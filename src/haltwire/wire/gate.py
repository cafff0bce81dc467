"""What a program that makes its own calls tells haltwire, and is told: tools, steps and models."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Raw, Struct, UnsetType, field

from haltwire.wire.approvals import Approval, SideEffect
from haltwire.wire.fields import Count, JsonObject, Label, Text, empty_object

HOLD_HEADER = "X-Haltwire-Hold"
"""On a proxied request: the id of a hold that was placed for it already."""
SDK_NAME = "haltwire-sdk"
"""How the SDK's User-Agent starts."""
MAX_MESSAGE_BYTES = 16 * 2**20
STOP_CODES = (
    *("dollar_budget_exceeded", "loop_budget_exceeded", "time_budget_exceeded"),
    *("token_budget_exceeded", "daily_budget_exceeded", "monthly_budget_exceeded"),
    *("cancelled", "global_stop", "policy_halt"),
)

Tokens = Annotated[int, Meta(ge=0, le=10**9)]
Seconds = Annotated[float, Meta(ge=0)]
JsonValue = Annotated[Raw, Meta(description="Any JSON value.")]


def _null() -> Raw:
    return Raw(b"null")


class NewToolCall(Struct, rename="camel"):
    tool: Label
    arguments: JsonObject = field(default_factory=empty_object)
    side_effect: SideEffect = ""
    defaults: Annotated[list[Text], Meta(max_length=256)] = []
    """The arguments that are at their defaults, which a model may have left out."""
    always: bool = False
    """Ask a person even if policy would let the call through."""


class Ruling(Struct, rename="camel"):
    """The call may run if there is no `approval`, or once that is approved."""

    id: str
    counts_repeats: bool
    """Whether its result should be reported with a `digest`."""
    approval: Approval | UnsetType = UNSET


class ToolResult(Struct, rename="camel"):
    id: Label
    tool: Label
    outcome: Literal["ok", "failed"]
    millis: Count = 0
    digest: Text = ""
    """Of the call and its result."""


class NewNote(Struct):
    name: Label
    detail: JsonObject = field(default_factory=empty_object)


class Noted(Struct):
    ok: bool


class StepName(Struct):
    name: Label


class NewStep(StepName):
    repeatable: bool = False


class StepResult(StepName):
    result: JsonValue = field(default_factory=_null)


class OnceStep(Struct):
    state: Literal["new", "unfinished", "cut_short", "finished"]
    """`new` is for the caller to do. The result of one that was `cut_short` is not stored."""
    result: JsonValue = field(default_factory=_null)


class Said(Struct, tag="said", gc=False):
    """A text that the model is to read."""

    text: str
    role: Literal["system", "user", "assistant"] = "user"


class Returned(Struct, tag="returned", gc=False):
    """A tool's result that the model is to read, with the call that gave it."""

    text: str
    tool: str
    arguments: dict[str, Any] = {}


class Hold(Struct, tag="hold", rename="camel", kw_only=True, omit_defaults=True):
    """A model call that is about to be made."""

    model: Annotated[str, Meta(min_length=1, max_length=512)]
    parts: list[Said | Returned]
    """In the order of the conversation."""
    extra: Any = None
    """Whatever else is billed as input: tool definitions, an output schema, earlier reasoning."""
    images: Annotated[int, Meta(ge=0, le=10_000)] = 0
    opaque: bool = False
    """It has a file, audio or stored history, which only the context window bounds."""
    limit: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    thinking_tokens: Tokens = 0
    """The limit cannot go below this."""
    copies: Annotated[int, Meta(ge=1, le=128)] = 1
    service_tier: Text = ""
    long_cache: bool = False
    screening: Text = ""
    """The id that `Screened` gave, if this is the first call with that prompt."""
    wait_seconds: Seconds | None = None
    """How long to wait for a person. By default, until the approval expires."""


class Screen(Struct, tag="screen", rename="camel", omit_defaults=True):
    """A prompt that a model may be given later. Nothing is held, and no loop is taken."""

    prompt: str
    model: Annotated[str, Meta(max_length=512)] = ""
    wait_seconds: Seconds | None = None


class Screened(Struct, tag="screened", omit_defaults=True):
    id: str = ""
    """If a person approved it: what lets one call use that approval."""
    masked: str | None = None
    """The prompt as it would be sent, if policy changes it."""


class Held(Struct, tag="held", rename="camel"):
    id: str
    limit: int
    """The output limit to send, or 0 to leave it alone."""
    edits: dict[int, str]
    """By place in `parts`, the texts to send in their stead."""


class Progress(Struct, tag="progress"):
    """The call is still going on."""


class Used(Struct, rename="camel", kw_only=True, omit_defaults=True):
    """A provider's own counts."""

    input_tokens: Tokens
    """All of the input, cached or not."""
    output_tokens: Tokens
    """With any reasoning."""
    cache_read_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0
    model: Text = ""
    response_id: Text = ""
    service_tier: Text = ""


class Post(Struct, tag="post"):
    """In place of a hold: a request to `/v1/runs/ID/ROUTE`, for which a socket is quicker."""

    route: Label
    body: JsonValue


class Posted(Struct, tag="posted"):
    body: JsonValue


class Settle(Struct, tag="settle", rename="camel", omit_defaults=True):
    outcome: Literal["ok", "failed", "rejected", "unsent"]
    used: Used | None = None
    streamed_bytes: Count | None = None
    """For a stream: how much output was seen, by which a charge is estimated if it must be."""
    then: Post | None = None
    """The run's next request. It shares the charge's commit, and is answered after `Settled`."""


class Settled(Struct, tag="settled"):
    pass


class Next(Struct, tag="next"):
    """The socket's later exchanges are for this run, under this key."""

    run: Annotated[str, Meta(max_length=256)]
    key: Annotated[str, Meta(max_length=4096)]


class Refusal(Struct, tag="refusal", omit_defaults=True):
    code: str
    message: str
    halted: bool = False
    """The run has stopped, and not just this request."""
    status: int = 0
    denied: bool = False
    """It needed a person's approval, and did not get it."""
    approval_id: str = field(default="", name="approvalId")
    """The approval that is still pending, if the wait for it ran out."""
