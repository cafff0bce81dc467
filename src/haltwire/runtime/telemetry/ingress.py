"""Charge the model calls that spans tell of, each once.

One call can show in several spans: its own, sent twice; one from a second instrumentation, around
it; an agent's, which sums its calls; and haltwire's, if it was proxied. Each span is therefore
reported with the marks that would show it to be paid for, inner spans first.
"""

import asyncio
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from uuid import uuid4

from haltwire.kernel.errors import Refused
from haltwire.kernel.pricing import Usage
from haltwire.kernel.spans import ChargeSpan
from haltwire.runtime.access import Visitor
from haltwire.runtime.governor import Governor
from haltwire.runtime.metering import MAX_COUNT, Report, charge_of
from haltwire.runtime.telemetry.attributes import CHARGED, PROVIDER_NAMES
from haltwire.runtime.telemetry.deferred import AT_ONCE
from haltwire.runtime.telemetry.otlp import Attributes, Received
from haltwire.runtime.telemetry.traces import OTLP, nested_mark, span_mark, trace_mark
from haltwire.store.connection import StoreDown
from haltwire.store.under_way import latest_starts
from haltwire.threads import in_thread

MAX_DEPTH = 32
MAX_INNER_SPANS = 16

_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
_OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
_CACHE_READ = ("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens")
_CACHE_WRITE = (
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
)
_RUN = ("haltwire.run.id", "riskkernel.run.id")
_SUMMING = ("invoke_agent", "invoke_workflow")
_PROVIDERS = {theirs: ours for ours, theirs in PROVIDER_NAMES.items()}


async def charge_spans(
    governor: Governor, visitor: Visitor, named: str, spans: Sequence[Received]
) -> list[str]:
    """Why each rejected span was. `named` is the run for spans that name none.

    If this raises, some may have been charged, and all can safely be sent again.
    """
    forest, rejections = await in_thread(_Forest, spans), []
    store = governor.store
    under_way = await store.read(latest_starts, store.clock())

    async def charge(span: Received) -> None:
        try:
            run = _text(span.attributes, *_RUN) or _text(span.resource, *_RUN) or named
            if not (run or visitor.caller.scope):
                problem = "A span with usage names no run. Set haltwire.run.id on it"
                raise Refused("bad_request", f"{problem} or on its resource.")
            run_id = await governor.run_meant(visitor.caller, run)
            report = charge_of(governor, visitor, run_id, forest.report(span))
            await store.submit(ChargeSpan(report, under_way))
        except StoreDown:
            raise
        except Refused as refused:
            rejections.append(refused.message)

    for level in forest.levels():
        for start in range(0, len(level), AT_ONCE):
            await asyncio.gather(*map(charge, level[start : start + AT_ONCE]))
    return rejections


class _Forest:
    """The spans of one request, and how they nest."""

    def __init__(self, spans: Sequence[Received]) -> None:
        self._by_id = {(span.trace_id, span.span_id): span for span in spans if span.span_id}
        self._levels: defaultdict[tuple[bool, int], list[Received]] = defaultdict(list)
        self._inner: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        """By a span with usage, those without that lie in it, such as its HTTP request."""
        for span in spans:
            if _has_usage(span):
                self._levels[_sums_calls(span), -len([*self._callers(span)])].append(span)
            elif caller := next(self._callers(span), ""):
                self._inner[span.trace_id, caller].append(span.span_id)

    def levels(self) -> list[list[Received]]:
        """The spans to charge. None contains a span of its own level or a later one."""
        return [spans for _, spans in sorted(self._levels.items())]

    def report(self, span: Received) -> Report:
        said, trace_id = span.attributes, span.trace_id
        response_id = _text(said, "gen_ai.response.id")
        provider = _text(said, "gen_ai.provider.name", "gen_ai.system").lower()
        same_as, covers = [], []
        if is_placed := bool(trace_id and span.span_id):
            ids = [span.span_id, *self._inner[trace_id, span.span_id][:MAX_INNER_SPANS]]
            same_as += [span_mark(trace_id, id) for id in ids]
            # A response of its own makes it a call of its own, whatever ran inside it.
            if _sums_calls(span) or not response_id:
                same_as += [nested_mark(trace_id, id) for id in ids]
            if not _sums_calls(span):
                covers.append(trace_mark(trace_id))
            elif not span.is_client:  # A remote agent's calls have no spans here.
                same_as.append(trace_mark(trace_id))
            if caller := next(self._callers(span), ""):
                covers.append(nested_mark(trace_id, caller))
        return Report(
            source=OTLP,
            id=f"{trace_id}-{span.span_id}" if is_placed else uuid4().hex,
            usage=_usage(said),
            model=_text(said, "gen_ai.response.model"),
            requested_model=_text(said, "gen_ai.request.model"),
            provider=_PROVIDERS.get(provider, provider),
            response_id=response_id,
            same_as=tuple(same_as),
            covers=tuple(covers),
        )

    def _callers(self, span: Received) -> Iterator[str]:
        """The spans above it that have usage, and then the first that is not in this request."""
        id = span.parent_id
        for _ in range(MAX_DEPTH):
            above = self._by_id.get((span.trace_id, id))
            if id and (above is None or _has_usage(above)):
                yield id
            if above is None:
                return
            id = above.parent_id


def _has_usage(span: Received) -> bool:
    said = span.attributes
    return CHARGED not in said and not said.keys().isdisjoint(_INPUT + _OUTPUT)


def _sums_calls(span: Received) -> bool:
    return span.attributes.get("gen_ai.operation.name") in _SUMMING


def _usage(said: Attributes) -> Usage:
    total, read, written = (_count(said, *names) for names in (_INPUT, _CACHE_READ, _CACHE_WRITE))
    # The conventions count cached tokens in the input. A sum above it shows a sender that does not.
    fresh = total - read - written if total >= read + written else total
    return Usage(input=fresh, cache_read=read, cache_write=written, output=_count(said, *_OUTPUT))


def _count(said: Attributes, *names: str) -> int:
    if (name := next((name for name in names if name in said), None)) is None:
        return 0
    value = said[name]
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        value = int(value)
    if isinstance(value, bool) or not (isinstance(value, int | float) and 0 <= value <= MAX_COUNT):
        raise Refused("bad_request", f"{name} must be a number from 0 to {MAX_COUNT:,}.")
    return math.trunc(value)


def _text(said: Attributes, *names: str) -> str:
    for name in names:
        if isinstance(value := said.get(name), str | int) and value != "":
            return str(value)
    return ""
