"""What agents report of themselves: OpenBox's events, and spans in OTLP's JSON."""

from contextlib import suppress
from functools import cache
from random import Random

from msgspec import json
from msgspec.structs import astuple

from fuzz.mutating import Mutator
from haltwire.kernel.errors import Refused
from haltwire.runtime.openbox import reading
from haltwire.runtime.openbox.spans import io_in
from haltwire.runtime.openbox.usage import report_in
from haltwire.runtime.telemetry.ingress import _Forest
from haltwire.runtime.telemetry.otlp import encoding_of

_IDS = {"workflow_id": "w", "run_id": "r", "activity_id": "a", "event_type": "ActivityStarted"}
_COUNTS = {"llm_model": "m", "input_tokens": 9, "total_tokens": 12, "cached_tokens": 3}
_PRINTED = "a response_metadata={'model': 'm'} usage_metadata={'input_tokens': 5}"
_URLS = ("http://a.b/c/../%2e", "//[::1]:1", "http://é。%ff\\@a", "http://[", "x://%00/%ff")
_SPANS: list[dict[str, str]] = [
    *({"hook_type": "http_request", "http_url": url, "http_method": "get"} for url in _URLS),
    {"hook_type": "db_query", "db_system": "mysql", "db_statement": "/*!1 DROP */"},
    {"hook_type": "file_operation", "file_path": "//a/..", "file_operation": "w"},
    {"hook_type": "function_call", "function": "f", "module": "m"},
]
EVENTS: list[dict[str, object]] = [
    {"activity_type": "t", "activity_input": [{"a": 1}, {"__openbox": {"side_effect": "w"}}]},
    {"activity_type": "llm_call", "activity_input": [{"prompt": "p"}], "signal_args": ["p"]},
    {"activity_type": "llm_call", "result": _COUNTS, "activity_output": _PRINTED, **_COUNTS},
    {"activity_type": "t", "error": {"type": "E"}, "workflow_output": {"termination_reason": "x"}},
]
EVENTS += [{"activity_type": "t", "spans": [{"stage": "started", **span}]} for span in _SPANS]

_ATTRIBUTES = [
    {"key": "gen_ai.usage.input_tokens", "value": {"intValue": "9"}},
    {"key": "gen_ai.usage.cache_read.input_tokens", "value": {"doubleValue": 3.0}},
    {"key": "gen_ai.operation.name", "value": {"stringValue": "invoke_agent"}},
    {"key": "gen_ai.response.id", "value": {"intValue": 1}},
]
_TRACED = [
    {"traceId": "ab", "spanId": id, "parentSpanId": above, "kind": 3, "attributes": _ATTRIBUTES}
    for id, above in (("01", "00"), ("Ag==", "01"))
]
TRACES = {"resourceSpans": [{"resource": {"attributes": []}, "scopeSpans": [{"spans": _TRACED}]}]}


@cache
def _mutator() -> Mutator:
    return Mutator([_IDS, EVENTS, TRACES])


def event(random: Random) -> bytes:
    return _mutator().written(random, _IDS | random.choice(EVENTS), random.randint(1, 3))


def check_event(body: bytes) -> None:
    with suppress(Refused):
        event = reading.read_event(body)
        for read in (reading.start_of, reading.signalled_prompt, reading.ending_of):
            with suppress(Refused):
                json.encode(read(event))
        if report := report_in(event, reading.result_of(event), "id"):
            assert min(astuple(report.usage)) >= 0
        json.encode([io_in(span) for span in reading.spans_of(event)])


def traces(random: Random) -> bytes:
    return _mutator().written(random, TRACES, random.randint(1, 3))


def check_traces(body: bytes) -> None:
    with suppress(Refused):
        forest = _Forest(encoding_of("application/json").read(body))
        for span in (span for level in forest.levels() for span in level):
            assert min(astuple(forest.report(span).usage)) >= 0
