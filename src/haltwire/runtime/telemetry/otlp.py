"""Read an OTLP trace request, in JSON or protobuf, keeping only what bears on a charge."""

from base64 import b64decode
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Protocol

from msgspec import Raw, Struct, field, json

from haltwire.dialects.call import MAX_OBJECTS
from haltwire.dialects.decoding import UNREADABLE, decode_reply, unreadable
from haltwire.extras import lacking
from haltwire.kernel.errors import Refused

MAX_SPANS = 20_000
_KEPT = (
    *("gen_ai.usage.", "gen_ai.request.model", "gen_ai.response.model", "gen_ai.response.id"),
    *("gen_ai.provider.name", "gen_ai.system", "gen_ai.operation.name"),
    *("haltwire.run.id", "riskkernel.run.id", "haltwire.call.id"),
)
_CLIENT = (3, "SPAN_KIND_CLIENT")

Attributes = dict[str, object]


class Received(Struct, gc=False):
    trace_id: str
    span_id: str
    parent_id: str
    """The three are in hex, and empty where they were missing or all zeros."""
    is_client: bool
    attributes: Attributes
    resource: Attributes


class Encoding(Protocol):
    content_type: str

    def read(self, body: bytes) -> list[Received]: ...

    def reply(self, rejected: int, problem: str) -> bytes: ...


def encoding_of(content_type: str) -> Encoding:
    return _Json() if content_type == "application/json" else _Protobuf()


class _Pair(Struct, gc=False):
    key: str = ""
    value: Raw = Raw(b"null")


class _Span(Struct, rename="camel", gc=False):
    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None
    kind: int | str | None = None
    attributes: list[_Pair] | None = None


class _Resource(Struct):
    attributes: list[_Pair] | None = None


class _Scope(Struct):
    spans: list[_Span] | None = None


class _Group(Struct, rename="camel"):
    resource: _Resource | None = None
    scope_spans: list[_Scope] | None = None


class _Request(Struct):
    groups: list[_Group] | None = field(default=None, name="resourceSpans")
    resource_spans: Raw = Raw()


class _Json:
    """OTLP's JSON is not protobuf's, whose parser would misread its ids. So it needs no extra."""

    content_type = "application/json"
    _request = json.Decoder(_Request)
    _value = json.Decoder(dict[str, object] | None)

    def read(self, body: bytes) -> list[Received]:
        if body.count(b"{") > MAX_OBJECTS:
            raise _too_many()
        try:
            request = decode_reply(self._request, body.removeprefix(BOM_UTF8))
            if request.resource_spans:
                problem = "OTLP's JSON has names in lowerCamelCase. Send `resourceSpans`."
                raise Refused("bad_request", problem)
            return _bounded(self._spans(request))
        except (*UNREADABLE, ValueError) as error:
            raise unreadable(error) from None

    def reply(self, rejected: int, problem: str) -> bytes:
        partial = {"rejectedSpans": str(rejected), "errorMessage": problem}
        return json.encode({"partialSuccess": partial} if rejected else {})

    def _spans(self, request: _Request) -> Iterator[Received]:
        for group in request.groups or ():
            resource = self._kept(group.resource.attributes if group.resource else None)
            for span in (span for scope in group.scope_spans or () for span in scope.spans or ()):
                trace_id, span_id, parent_id = map(
                    _from_text, (span.trace_id, span.span_id, span.parent_span_id)
                )
                kept = self._kept(span.attributes)
                yield Received(trace_id, span_id, parent_id, span.kind in _CLIENT, kept, resource)

    def _kept(self, pairs: list[_Pair] | None) -> Attributes:
        return {
            pair.key: next(
                iter((decode_reply(self._value, bytes(pair.value)) or {}).values()), None
            )
            for pair in pairs or ()
            if pair.key.startswith(_KEPT)
        }


class _Protobuf:
    content_type = "application/x-protobuf"

    def __init__(self) -> None:
        try:
            from opentelemetry.proto.collector.trace.v1 import trace_service_pb2
        except ImportError:
            problem = f"Send application/json. OTLP in protobuf {lacking('otel')}"
            raise Refused("unsupported_encoding", problem) from None
        self._types = trace_service_pb2

    def read(self, body: bytes) -> list[Received]:
        from google.protobuf.message import DecodeError

        try:
            return _bounded(self._spans(self._types.ExportTraceServiceRequest.FromString(body)))
        except DecodeError:
            problem = "The body is not OTLP in protobuf. For JSON, send Content-Type:"
            raise Refused("bad_request", f"{problem} application/json.") from None

    def reply(self, rejected: int, problem: str) -> bytes:
        reply = self._types.ExportTraceServiceResponse()
        if rejected:
            reply.partial_success.rejected_spans = rejected
            reply.partial_success.error_message = problem
        return bytes(reply.SerializeToString())

    def _spans(self, request: Any) -> Iterator[Received]:
        for group in request.resource_spans:
            resource = self._kept(group.resource.attributes)
            for span in (span for scope in group.scope_spans for span in scope.spans):
                trace_id, span_id, parent_id = map(
                    _hex, (span.trace_id, span.span_id, span.parent_span_id)
                )
                kept = self._kept(span.attributes)
                yield Received(trace_id, span_id, parent_id, span.kind in _CLIENT, kept, resource)

    def _kept(self, pairs: Iterable[Any]) -> Attributes:
        return {
            pair.key: (kind := pair.value.WhichOneof("value")) and getattr(pair.value, kind)
            for pair in pairs
            if pair.key.startswith(_KEPT)
        }


def _bounded(spans: Iterator[Received]) -> list[Received]:
    if len(first := list(islice(spans, MAX_SPANS + 1))) > MAX_SPANS:
        raise _too_many()
    return first


def _too_many() -> Refused:
    return Refused("request_too_large", f"Send at most {MAX_SPANS:,} spans at once.")


def _from_text(id: str | None) -> str:
    """Hex, as OTLP says, or base64, as protobuf's JSON printer has it."""
    if id and id.endswith("="):
        return _hex(b64decode(id))
    return id.lower() if id and id.strip("0") else ""


def _hex(id: bytes) -> str:
    return id.hex() if any(id) else ""
