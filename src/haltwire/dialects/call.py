"""What every dialect knows of a request, and the edits that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from msgspec import UNSET, Meta, Raw, Struct, UnsetType, json

from haltwire.dialects.decoding import UNREADABLE, fields_of, unreadable
from haltwire.dialects.hosted import Hosted
from haltwire.dialects.meter import Meter
from haltwire.dialects.prompt import TEMPLATE_TOKENS, Prompt
from haltwire.kernel.admission import USEFUL_LIMIT
from haltwire.kernel.errors import Refused

MAX_OBJECTS = 1_000_000
"""Each takes some fifty times the memory of its two bytes once it is decoded."""
MAX_LIMIT = 10**9
Limit = Annotated[int, Meta(ge=1, le=MAX_LIMIT)] | UnsetType | None
Name = Annotated[str, Meta(min_length=1, max_length=512)]


class Request(Struct, gc=False):
    """The top-level fields that a dialect reads. Any that it may edit default to UNSET."""

    model: Name
    stream: bool | None = None
    n_predict: Limit = UNSET
    """llama.cpp lets this override the format's own limit."""


class _Named(Struct):
    model: str | None = None


class _Sampling(Struct):
    temperature: float | None = None


def temperature_of(body: bytes) -> float | None:
    """It has no bearing on money, so a `Call` does not read it."""
    try:
        return json.decode(body, type=_Sampling).temperature
    except UNREADABLE:
        return None


def model_of(body: bytes) -> str:
    """For a request that is only to be counted, and so may lack what a `Call` needs."""
    try:
        return json.decode(body, type=_Named).model or ""
    except UNREADABLE as error:
        raise unreadable(error) from None


def with_model(body: bytes, model: str) -> bytes:
    return json.encode({**fields_of(body), "model": model})


class Call(ABC):
    """One request to a model. Constructing it raises `Refused` if the body cannot be read."""

    path: ClassVar[str]
    format: ClassVar[str]
    """Whose format this is: "openai", "anthropic" or "bedrock"."""
    conversation_field: ClassVar[str]
    operation: ClassVar[str] = "chat"
    """As OpenTelemetry's conventions name it."""
    limit_fields: ClassVar[tuple[str, ...]] = ()
    count_path: ClassVar[str] = ""
    count_fields: ClassVar[tuple[str, ...]] = ()
    batched: ClassVar[bool] = False
    """Whether the input is many texts, so that the context window does not bound it."""

    floor = USEFUL_LIMIT
    needs_limit = False
    """The request has no output limit, and the provider will not take it without one."""
    copies = 1
    passes = 1
    """How often the provider may read the input."""
    audio_output = False
    variant = ""
    """The tier, speed or region asked for, where it changes the price."""
    account_may_pick = ""
    """The dearer variant that a setting at the provider can apply without being asked."""
    pin: Mapping[str, object] = {}
    """The fields that would prevent that, if any may be sent on the client's behalf."""
    _pinned: Mapping[str, object] = {}
    keeps_replies = False
    """Whether a later request can continue from the reply."""
    continues = ""
    """The id of a stored reply whose whole history is billed again."""
    conversation = ""
    """The id of a stored conversation that the request and its reply join."""
    is_stored = True
    """False if the request tells a provider that `keeps_replies` not to."""
    tool_tokens = 0
    hosted: Hosted | None = None
    unbounded = ""
    """What in the request has neither a bound nor a use limit."""

    def __init__(self, body: bytes) -> None:
        self.body = body
        self.prompt = Prompt(len(body) + TEMPLATE_TOKENS)
        if len(body) > 2 * MAX_OBJECTS and body.count(b"{") > MAX_OBJECTS:
            problem = f"The body holds over {MAX_OBJECTS:,} objects or braces. Send less."
            raise Refused("request_too_large", problem)
        try:
            self.request = request = self._read(body)
        except UNREADABLE as error:
            raise unreadable(error) from None
        if not request.model.isprintable():
            raise Refused("bad_request", "`model` holds a control character. Check its name.")
        self.model = request.model
        self.stream = bool(request.stream)
        self.prompt.text_tokens += self.tool_tokens
        self._limits: dict[str, int] = {}
        for field in self.limit_fields:
            if type(value := getattr(request, field)) is int:
                self._limits[field] = value
        self._is_limited = len(self._limits) > ("n_predict" in self._limits)
        self.limit = max(self._limits.values()) if self._is_limited else None

    @abstractmethod
    def _read(self, body: bytes) -> Request:
        """Decode the body and fill in what it says of the cost."""

    @abstractmethod
    def meter(self) -> Meter: ...

    @staticmethod
    @abstractmethod
    def error(status: int, code: str, message: str) -> dict[str, Any]:
        """The body of an error, as this format's clients expect it."""

    def stream_error(self, status: int, code: str, message: str) -> bytes:
        """An event that makes this format's clients raise in mid-stream."""
        return b"data: %b\n\n" % json.encode(self.error(status, code, message))

    def edited(self, limit: int, uses: int, limit_field: str = "") -> bytes:
        """The body to send. `limit` is 0 to leave the output limit alone.

        `limit_field` is for a server that knows the limit by only that one of `limit_fields`.
        """
        changes = {**self._pinned, **self._changes(limit, uses)}
        if limit:
            changes |= {field: limit for field, value in self._limits.items() if value > limit}
            if not self._is_limited and limit_field not in self.limit_fields:
                changes[self.limit_fields[0]] = limit
        if limit_field in self.limit_fields and limit_field not in self._limits:
            if held := limit or self.limit:
                changes[limit_field] = held
        return self._with(changes) if changes else self.body

    def drop_body(self) -> None:
        """And all that points into it. What was read from it can still be asked."""
        self.body, self.request, self.prompt.inline_tools = b"", Request(self.model), []

    def renamed(self, model: str) -> Self:
        return self if model == self.model else type(self)(with_model(self.body, model))

    def pin_variant(self) -> None:
        """Have the request name its variant, so that no account setting can pick a dearer one."""
        self._pinned = self.pin
        self.account_may_pick = ""

    def weigh_turn(self, prompt: Prompt, turn: Raw) -> None:
        """Add to `prompt` what one item of the conversation costs beyond its bytes."""
        prompt.descend(turn)

    def count_body(self) -> bytes:
        """The request as the provider's count endpoint takes it."""
        return json.encode(
            {k: v for k, v in fields_of(self.body).items() if k in self.count_fields}
        )

    def _changes(self, limit: int, uses: int) -> dict[str, object]:
        """Edits other than the output limit itself."""
        return {}

    def _with(self, changes: Mapping[str, object]) -> bytes:
        if all(getattr(self.request, field) is UNSET for field in changes):
            members = memoryview(self.body)[: self.body.rindex(b"}")]
            return b"".join((members, b",", json.encode(changes)[1:]))
        return json.encode({**fields_of(self.body), **changes})
