"""Hand spans to the OpenTelemetry SDK, whose own thread and bounded queue face the collector."""

import logging
import threading
from collections.abc import Mapping, Sequence
from contextvars import Context
from secrets import token_hex

import opentelemetry.trace as trace
from opentelemetry.sdk.resources import SERVICE_NAME, SERVICE_VERSION, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider, sampling
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.util.re import parse_env_headers

from haltwire import __version__
from haltwire.runtime.telemetry.attributes import ERROR, PROVIDER_ERROR
from haltwire.runtime.telemetry.settings import Export
from haltwire.runtime.telemetry.spans import Span, place_of, spans_of
from haltwire.runtime.telemetry.traces import TRACEPARENT, Parent, parent_of
from haltwire.store.commits import Commit

log = logging.getLogger(__name__)

NAME = "haltwire"
LAST_EXPORT_S = 2
"""At exit, how long the collector gets to take what is queued."""


class Sender:
    """It leaves the process's global tracer alone. Raises `ValueError` for a bad variable."""

    def __init__(self, export: Export) -> None:
        self._ids = _Ids()
        self._provider = TracerProvider(
            resource=_resource(export), shutdown_on_exit=False, id_generator=self._ids
        )
        self._provider.add_span_processor(BatchSpanProcessor(_Outages(_exporter(export))))
        self._tracer = self._provider.get_tracer(NAME, __version__)

    def watch(self, commit: Commit, contexts: Mapping[int, Context]) -> None:
        for applied in commit.applied():
            context = contexts.get(id(applied.command))
            caller = parent_of(context.get(TRACEPARENT, "")) if context else None
            for span in spans_of(applied, commit):
                self._send(span, caller, commit)

    def close(self) -> None:
        flush = threading.Thread(target=self._provider.shutdown, daemon=True)
        flush.start()
        flush.join(LAST_EXPORT_S)

    def _send(self, span: Span, caller: Parent | None, commit: Commit) -> None:
        own = place_of(span.run, commit)
        parent, links = caller or own, []
        if span.is_run:
            above = commit.runs.get(span.run.parent_id)
            parent = place_of(above, commit) if above else None
        elif caller and own:
            links = [trace.Link(self._context(own))]
        within = self._context(parent, is_callers=parent is caller) if parent else None
        self._ids.fixed = own if span.is_run else None
        started = self._tracer.start_span(
            span.name,
            trace.set_span_in_context(trace.NonRecordingSpan(within or trace.INVALID_SPAN_CONTEXT)),
            trace.SpanKind.CLIENT if span.is_model_call else trace.SpanKind.INTERNAL,
            span.attributes,
            links,
            span.start_us * 1000,
        )
        end_ns = max(commit.at_us, span.start_us) * 1000
        if error := span.attributes.get(ERROR):
            started.set_status(trace.StatusCode.ERROR, str(error))
        if error == PROVIDER_ERROR:
            started.add_event("exception", {"exception.type": PROVIDER_ERROR}, end_ns)
        started.end(end_ns)

    def _context(self, place: Parent, *, is_callers: bool = False) -> trace.SpanContext:
        """A run's span is yet to be made, so the sampler is asked what it will say of it."""
        trace_id, is_sampled = int(place.trace_id, 16), place.is_sampled
        if not is_callers:
            no_parent = trace.set_span_in_context(trace.INVALID_SPAN)
            result = self._provider.sampler.should_sample(no_parent, trace_id, "invoke_agent")
            is_sampled = result.decision is sampling.Decision.RECORD_AND_SAMPLE
        flags = trace.TraceFlags(is_sampled)
        return trace.SpanContext(trace_id, int(place.span_id, 16), is_callers, flags)


class _Ids(IdGenerator):
    """The SDK's one way to give a span ids that were chosen beforehand.

    Others do not come from `random`, which a program that embeds haltwire may have seeded.
    """

    fixed: Parent | None = None

    def generate_trace_id(self) -> int:
        return int(self.fixed.trace_id if self.fixed else token_hex(16), 16)

    def generate_span_id(self) -> int:
        return int(self.fixed.span_id if self.fixed else token_hex(8), 16)


class _Outages(SpanExporter):
    """Logs an outage once, in place of a traceback for each batch."""

    def __init__(self, exporter: SpanExporter) -> None:
        self._exporter = exporter
        self._is_down = False

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        try:
            result = self._exporter.export(spans)
        except OSError:
            result = SpanExportResult.FAILURE
        was_down, self._is_down = self._is_down, result is SpanExportResult.FAILURE
        if self._is_down and not was_down:
            log.warning(
                "The OTLP collector takes no spans, which are dropped until it does. Check that "
                "OTEL_EXPORTER_OTLP_PROTOCOL (by default grpc) is what its address speaks."
            )
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()


def _resource(export: Export) -> Resource:
    resource = Resource.create({SERVICE_VERSION: __version__})
    detected = str(resource.attributes[SERVICE_NAME])
    name = export.service_name or (NAME if detected.startswith("unknown_service") else detected)
    return resource.merge(Resource({SERVICE_NAME: name}))


def _exporter(export: Export) -> SpanExporter:
    # With no header at all, the SDK would take the environment's, whatever the address.
    headers = {"x-haltwire-version": __version__, **parse_env_headers(export.headers, liberal=True)}
    if export.protocol == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc

        return grpc.OTLPSpanExporter(export.endpoint, export.is_insecure, headers=headers)
    if export.protocol not in ("http", "http/protobuf", "http/json"):
        problem = f"must be grpc or http/protobuf, not {export.protocol!r}"
        raise ValueError(f"OTEL_EXPORTER_OTLP_PROTOCOL {problem}")
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as http

    return http.OTLPSpanExporter(export.endpoint, headers=headers)
