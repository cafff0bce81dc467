"""A caller's place in a trace, as the W3C `traceparent` header gives it."""

import re
from contextvars import ContextVar
from typing import NamedTuple

OTLP = "otlp"
"""The `source` of a charge that a span reported."""
TRACEPARENT = ContextVar[str]("traceparent")
"""That of the request being served, while spans are exported."""

_TRACEPARENT = re.compile(r"(?!ff)[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})(-.*)?")


class Parent(NamedTuple):
    trace_id: str
    span_id: str
    is_sampled: bool


def parent_of(traceparent: str) -> Parent | None:
    """None for a malformed header, which the standard says to ignore."""
    found = _TRACEPARENT.fullmatch(traceparent)
    if found and int(found[1], 16) and int(found[2], 16):
        return Parent(found[1], found[2], bool(int(found[3], 16) & 1))
    return None


def span_mark(trace_id: str, span_id: str) -> str:
    """Says that a call made within this span is paid for."""
    return f"span:{trace_id}:{span_id}"


def nested_mark(trace_id: str, span_id: str) -> str:
    """Says that a span below this one has reported a call."""
    return f"nested:{trace_id}:{span_id}"


def trace_mark(trace_id: str) -> str:
    """Says that the calls of this trace are charged one by one."""
    return f"trace:{trace_id}"


def marks_of(traceparent: str) -> tuple[str, ...]:
    """What a call with this header leaves behind, for the spans that will report it."""
    if parent := parent_of(traceparent):
        return span_mark(parent.trace_id, parent.span_id), trace_mark(parent.trace_id)
    return ()
