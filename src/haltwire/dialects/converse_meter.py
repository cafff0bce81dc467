"""AWS Bedrock's Converse: the reply."""

from collections.abc import Mapping

from msgspec import Raw, Struct, json

from haltwire.dialects.decoding import UNREADABLE, decode_reply
from haltwire.dialects.frames import take_frames
from haltwire.dialects.meter import Count, Meter
from haltwire.dialects.prompt import NO_VALUE
from haltwire.kernel.errors import Refused
from haltwire.kernel.pricing import Usage

EVENT_END = b"\0"
"""No JSON holds this byte."""


class _CacheWrite(Struct, rename="camel", gc=False):
    ttl: str = ""
    input_tokens: Count = None


class _Usage(Struct, rename="camel", gc=False):
    """Here the input count leaves cached tokens out."""

    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_write_input_tokens: Count = None
    cache_details: list[_CacheWrite] | None = None

    def units(self) -> Usage:
        long = sum(w.input_tokens or 0 for w in self.cache_details or () if w.ttl != "5m")
        return Usage(
            input=self.input_tokens or 0,
            cache_read=self.cache_read_input_tokens or 0,
            cache_write=max((self.cache_write_input_tokens or 0) - long, 0),
            cache_write_long=long,
            output=self.output_tokens or 0,
        )


class _Delta(Struct, rename="camel", gc=False):
    text: Raw = NO_VALUE
    tool_use: Raw = NO_VALUE
    reasoning_content: Raw = NO_VALUE


class _Facts(Struct, rename="camel", gc=False):
    """A whole reply and the events of a stream give these the same names."""

    delta: _Delta | None = None
    stop_reason: str | None = None
    usage: _Usage | None = None


_FACTS = json.Decoder(_Facts, strict=False)


class ConverseMeter(Meter):
    """`feed` gives each frame as the JSON object `{TYPE: payload}`, followed by `EVENT_END`.

    The type of every exception is given as "failure". It raises `Refused` for a damaged frame.
    """

    def begin(self, headers: Mapping[str, str]) -> None:
        self.response_id = headers.get("X-Amzn-RequestId", "")
        self.error_code = headers.get("X-Amzn-ErrorType", "").partition(":")[0]

    def feed(self, chunk: bytes) -> bytes:
        self.partial += chunk
        try:
            return b"".join(self._frame(*frame) for frame in take_frames(self.partial))
        except ValueError as error:
            problem = f"Bedrock's stream cannot be read: {error}. Try again."
            raise Refused("provider_error", problem) from None

    def finish(self) -> bytes:
        return b""

    def _frame(self, headers: dict[str, str], payload: bytes) -> bytes:
        if headers.get(":message-type") == "event":
            kind = headers.get(":event-type", "")
            self.began = True
            self.ended |= kind == "metadata"
            try:
                self._event(payload)
            except (*UNREADABLE, ValueError):
                self.output_bytes += len(payload)
        else:
            kind, self.ended, self.failed = "failure", True, True
            self.error_code = headers.get(":exception-type") or headers.get(":error-code", "")
            payload = payload or json.encode({"message": headers.get(":error-message", "")})
        return b"{%b:%b}%b" % (json.encode(kind), payload or b"{}", EVENT_END)

    def _reply(self, body: bytes) -> None:
        self._event(body)

    def _event(self, data: bytes) -> None:
        facts = decode_reply(_FACTS, data)
        if delta := facts.delta:
            self.output_bytes += len(delta.text or delta.tool_use or delta.reasoning_content)
        if facts.stop_reason:
            self.finish_reason = facts.stop_reason
            self.answered, self.at_limit = True, facts.stop_reason == "max_tokens"
        if facts.usage:
            self._report(facts.usage.units())
            self.exact = self.usage is not None
