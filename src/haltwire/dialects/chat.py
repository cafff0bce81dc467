"""OpenAI chat completions."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Raw, Struct, UnsetType, json

from haltwire.dialects.call import Limit
from haltwire.dialects.decoding import decode_reply
from haltwire.dialects.hosted import SEARCH_TOKENS, Hosted
from haltwire.dialects.meter import Meter
from haltwire.dialects.openai import (
    TOOL_TOKENS,
    OpenAICall,
    OpenAIRequest,
    OpenAIUsage,
    variant_of,
)
from haltwire.dialects.prompt import NO_VALUE, Part


class _Request(OpenAIRequest, kw_only=True):
    messages: list[Part]
    max_completion_tokens: Limit = UNSET
    max_tokens: Limit = UNSET
    n: Annotated[int, Meta(ge=1, le=128)] | None = None
    stream_options: dict[str, Any] | UnsetType | None = UNSET
    tools: Raw = NO_VALUE
    functions: Raw = NO_VALUE
    modalities: list[str] | None = None
    prediction: Any = None
    web_search_options: Any = None


_REQUEST = json.Decoder(_Request, strict=False)


class Chat(OpenAICall):
    path = "/v1/chat/completions"
    conversation_field = "messages"
    limit_fields = ("max_completion_tokens", "max_tokens", "n_predict")

    def _read(self, body: bytes) -> _Request:
        request = _REQUEST.decode(body)
        self._read_rates(request)
        self.prompt.walk(request.messages)
        # Rejected predictions are billed as output, on top of the reply.
        self.copies = (request.n or 1) * (2 if request.prediction else 1)
        self.audio_output = "audio" in (request.modalities or ())
        if request.tools or request.functions:
            self.tool_tokens = TOOL_TOKENS
        searches = "-search-" in request.model and request.model.startswith("gpt-")
        if searches or request.web_search_options is not None:
            self.hosted = Hosted(uses=1, result_tokens=SEARCH_TOKENS, web_searches=1)
        self._options = request.stream_options or {}
        self.adds_usage = bool(request.stream) and self._options.get("include_usage") is not True
        return request

    def _changes(self, limit: int, uses: int) -> dict[str, object]:
        if self.adds_usage:
            return {"stream_options": {**self._options, "include_usage": True}}
        return {}

    def meter(self) -> Meter:
        meter = _Meter()
        meter.hides_usage = self.adds_usage
        meter.hosted_uses = 1 if self.hosted else 0
        return meter


class _Delta(Struct, gc=False):
    content: Raw = NO_VALUE
    reasoning_content: Raw = NO_VALUE
    reasoning: Raw = NO_VALUE
    tool_calls: Raw = NO_VALUE


class _Choice(Struct, gc=False):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Reply(Struct, gc=False):
    id: str | int | None = None
    model: str | None = None
    service_tier: str | None = None
    choices: list[_Choice] | None = None
    usage: OpenAIUsage | None = None
    error: Any = None


_REPLY = json.Decoder(_Reply, strict=False)


class _Meter(Meter):
    hides_usage = False
    """The client did not ask for the usage chunk, and code that reads `choices[0]` dies on it."""

    def _reply(self, body: bytes) -> None:
        self._event(body)

    def _event(self, data: bytes) -> bool:
        if len(data) < 16 and data.strip() == b"[DONE]":
            self.ended = True
            self.exact = self.usage is not None
            return False
        reply = decode_reply(_REPLY, data)
        for choice in reply.choices or ():
            self.began, self.exact = True, False
            if delta := choice.delta:
                self.output_bytes += (
                    len(delta.content)
                    + len(delta.tool_calls)
                    + max(len(delta.reasoning_content), len(delta.reasoning))
                )
            if choice.finish_reason:
                self.answered, self.finish_reason = True, choice.finish_reason
                self.at_limit |= choice.finish_reason == "length"
        if reply.error:
            self.failed = self.ended = True
        if reply.usage or not self.model:
            self.model = reply.model or self.model
            self.response_id = str(reply.id or self.response_id)
            if reply.service_tier:
                self.variant = variant_of(reply.service_tier)
        if not reply.usage:
            return False
        self._report(reply.usage.units(web_searches=self.hosted_uses))
        self.exact = (self.answered or self.ended) and self.usage is not None
        return self.hides_usage and not reply.choices and not reply.error
