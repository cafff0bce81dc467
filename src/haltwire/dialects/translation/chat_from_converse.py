"""A client of chat completions, and AWS Bedrock's Converse: the reply."""

import re

from msgspec import Raw, Struct, json

from haltwire.dialects.converse_meter import EVENT_END
from haltwire.dialects.decoding import decode_reply
from haltwire.dialects.translation.chat_reply import KEEPALIVE, ChatWriter
from haltwire.dialects.translation.fields import NULL
from haltwire.kernel.errors import Refused

_FINISH_REASONS = {
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "guardrail_intervened": "content_filter",
    "content_filtered": "content_filter",
}
# AWS answers a bad signature by quoting what was signed, the session token included.
_SIGNING_DETAILS = re.compile(
    r"(the canonical string|the string-to-sign|aws4-hmac-|x-amz-security-token).*", re.I | re.DOTALL
)
_KEY_OR_TOKEN = re.compile(r"\bA[KS]IA[A-Z0-9]{12,}|[A-Za-z0-9+/=]{100,}")


class _Use(Struct, rename="camel", gc=False):
    tool_use_id: str
    name: str
    input: Raw = Raw(b"{}")


class _Block(Struct, rename="camel", gc=False):
    text: str = ""
    tool_use: _Use | None = None


class _Message(Struct, gc=False):
    content: list[_Block]


class _Output(Struct, gc=False):
    message: _Message


class _Reply(Struct, rename="camel", gc=False):
    output: _Output
    stop_reason: str = ""


class _Arguments(Struct, gc=False):
    input: str = ""


class _Delta(Struct, rename="camel", gc=False):
    text: Raw = NULL
    tool_use: _Arguments | None = None


class _Event(Struct, rename="camel", gc=False):
    content_block_index: int = 0
    start: _Block | None = None
    delta: _Delta | None = None
    stop_reason: str = ""
    message: str = ""


_REPLY = json.Decoder(_Reply)
_EVENT = json.Decoder(dict[str, _Event])


class ChatFromConverse(ChatWriter):
    _fault: Refused | None = None

    def _whole(self, body: bytes) -> object:
        reply = decode_reply(_REPLY, body)
        self._stop(reply.stop_reason)
        if self._fault:
            raise self._fault
        blocks = reply.output.message.content
        uses = [block.tool_use for block in blocks if block.tool_use]
        calls = [(use.tool_use_id, use.name, bytes(use.input).decode()) for use in uses]
        return self.completion("".join(block.text for block in blocks), calls)

    def _split(self, events: bytes) -> list[bytes]:
        return events.split(EVENT_END)[:-1]

    def _event(self, data: bytes) -> bytes:
        ((kind, event),) = decode_reply(_EVENT, data).items()
        index = event.content_block_index
        if delta := event.delta:
            if delta.text != NULL:
                return self.text(delta.text)
            if delta.tool_use:
                return self.arguments(index, delta.tool_use.input)
        elif use := event.start and event.start.tool_use:
            return self.call(index, use.tool_use_id, use.name)
        match kind:
            case "messageStart":
                return self.opening()
            case "contentBlockStop":
                return self.end_of_block(index)
            case "messageStop":  # The usage is still to come.
                self._stop(event.stop_reason)
                return b""
            case "metadata":
                return self._end()
            case "failure":
                return self._failure(event.message.encode())
        return KEEPALIVE  # Reasoning, which chat has no place for.

    def _stop(self, reason: str) -> None:
        self.finish_reason = _FINISH_REASONS.get(reason, "stop")
        if reason.startswith("malformed_"):  # As "stop", it would pass for an answer.
            problem = f"Bedrock could not read what the model wrote ({reason[:64]}). Try again."
            self._fault = Refused("provider_error", problem)

    def _ending(self) -> bytes:
        if fault := self._fault:
            return self.asked.stream_error(502, fault.code, fault.message)
        return super()._ending()

    def _cause(self, body: bytes) -> tuple[str, str]:
        code, message = super()._cause(body)
        message = _KEY_OR_TOKEN.sub("[withheld]", _SIGNING_DETAILS.sub("[withheld]", message))
        return self._meter.error_code[:64] or code, message
