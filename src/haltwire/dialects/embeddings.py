"""OpenAI embeddings: input only, and never streamed."""

from msgspec import Struct, json

from haltwire.dialects.call import Request
from haltwire.dialects.decoding import decode_reply
from haltwire.dialects.meter import Meter
from haltwire.dialects.openai import OpenAICall, OpenAIUsage
from haltwire.kernel.pricing import Usage

_REQUEST = json.Decoder(Request)


class Embeddings(OpenAICall):
    path = "/v1/embeddings"
    conversation_field = "input"
    operation = "embeddings"
    batched = True
    copies = 0

    def _read(self, body: bytes) -> Request:
        return _REQUEST.decode(body)

    def meter(self) -> Meter:
        return _Meter()


class _Reply(Struct, gc=False):
    model: str | None = None
    usage: OpenAIUsage | None = None


_REPLY = json.Decoder(_Reply, strict=False)


class _Meter(Meter):
    def _reply(self, body: bytes) -> None:
        reply = decode_reply(_REPLY, body)
        self.model = reply.model or ""
        if reply.usage:
            self._report(Usage(input=reply.usage.prompt_tokens or reply.usage.total_tokens or 0))

    def _event(self, data: bytes) -> None:
        self._reply(data)
