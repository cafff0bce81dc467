"""Anthropic messages: the reply."""

from operator import add

from msgspec import Raw, Struct, json
from msgspec.structs import astuple

from haltwire.dialects.decoding import decode_reply
from haltwire.dialects.meter import Count, Meter
from haltwire.dialects.prompt import NO_VALUE
from haltwire.kernel.pricing import Usage


def variant_of(speed: str | None, region: str | None) -> str:
    standard = (None, "", "standard", "global", "not_available")
    return "+".join(str(word) for word in (speed, region) if word not in standard)


class _CacheCreation(Struct, gc=False):
    ephemeral_1h_input_tokens: Count = None


class _ServerToolUse(Struct, gc=False):
    web_search_requests: Count = None


class _Usage(Struct, gc=False):
    """Here the input count leaves cached tokens out."""

    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    cache_creation: _CacheCreation | None = None
    server_tool_use: _ServerToolUse | None = None
    speed: str | None = None
    inference_geo: str | None = None
    iterations: "list[_Usage] | None" = None
    type: str | None = None

    def updated(self, later: "_Usage") -> "_Usage":
        """Counts are running totals, so a later one replaces an earlier unless it is empty."""
        pairs = zip(astuple(self), astuple(later), strict=True)
        return _Usage(*(new or old for old, new in pairs))

    def units(self) -> Usage:
        long = self.cache_creation.ephemeral_1h_input_tokens or 0 if self.cache_creation else 0
        tools = self.server_tool_use
        usage = Usage(
            input=self.input_tokens or 0,
            cache_read=self.cache_read_input_tokens or 0,
            cache_write=max((self.cache_creation_input_tokens or 0) - long, 0),
            cache_write_long=long,
            output=self.output_tokens or 0,
            web_searches=tools.web_search_requests or 0 if tools else 0,
        )
        for step in self.iterations or ():
            if step.type == "compaction":  # Billed, yet left out of the totals.
                usage = Usage(*map(add, astuple(usage), astuple(step.units())))
        return usage


class _Message(Struct, gc=False):
    id: str | int | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: _Usage | None = None


class _Delta(Struct, gc=False):
    text: Raw = NO_VALUE
    thinking: Raw = NO_VALUE
    partial_json: Raw = NO_VALUE
    stop_reason: str | None = None


class _Block(Struct, gc=False):
    type: str = ""


class _Event(Struct, gc=False):
    type: str = ""
    message: _Message | None = None
    content_block: _Block | None = None
    delta: _Delta | None = None
    usage: _Usage | None = None


_MESSAGE = json.Decoder(_Message, strict=False)
_EVENT = json.Decoder(_Event, strict=False)


class MessagesMeter(Meter):
    def __init__(self, speed: str | None, region: str | None) -> None:
        """What the request asked for stands unless the reply says otherwise."""
        super().__init__()
        self._totals = _Usage(speed=speed, inference_geo=region)

    def _reply(self, body: bytes) -> None:
        self._take(decode_reply(_MESSAGE, body))

    def _event(self, data: bytes) -> None:
        event = decode_reply(_EVENT, data)
        if delta := event.delta:
            self.output_bytes += len(delta.text) + len(delta.partial_json) + len(delta.thinking)
            if delta.stop_reason:
                self.answered, self.finish_reason = True, delta.stop_reason
                self.at_limit = delta.stop_reason == "max_tokens"
        elif event.message:
            self.began = True
            self._take(event.message)
        elif event.content_block:
            self.hosted_uses += event.content_block.type == "server_tool_use"
        elif event.type in ("message_stop", "error"):
            self.ended = True
            self.failed = event.type == "error"
        if event.usage:
            self._count(event.usage)
            self.exact = self.usage is not None

    def _take(self, message: _Message) -> None:
        self.model = message.model or ""
        self.response_id = str(message.id or "")
        self.finish_reason = message.stop_reason or ""
        self.at_limit = message.stop_reason == "max_tokens"
        if message.usage:
            self._count(message.usage)

    def _count(self, usage: _Usage) -> None:
        self._totals = totals = self._totals.updated(usage)
        self.variant = variant_of(totals.speed, totals.inference_geo)
        self._report(totals.units())
