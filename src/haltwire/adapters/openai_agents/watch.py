"""Inside a run, a model call that neither `govern` nor the proxy would see is refused.

A `Runner.run` that a tool or a guardrail starts inherits no configuration. But each model asks the
trace provider for a span before it sends, even with tracing off. A processor could not say no.
"""

from typing import Any, cast

from agents import Model
from agents.tracing import (
    GenerationSpanData,
    ResponseSpanData,
    SpanData,
    TraceProvider,
    get_trace_provider,
    set_trace_provider,
)

from haltwire.adapters.strays import address_of, calling, is_stray, is_unmetered, ungoverned

_REMEDY = "Give its `Runner.run` `run_config=govern(agent)`."


def watch() -> None:
    """Call it before each use, since a program can set a provider of its own at any time."""
    if type(provider := get_trace_provider()) is not _Watching:  # type: ignore[comparison-overlap]
        set_trace_provider(cast(TraceProvider, _Watching(provider)))


class _Watching:
    """In all else it is the provider that it stands for."""

    def __init__(self, provider: TraceProvider) -> None:
        self._provider = provider

    def create_span(self, span_data: SpanData, *args: Any, **kwargs: Any) -> Any:
        if isinstance(span_data, GenerationSpanData | ResponseSpanData) and is_stray():
            if (model := calling(Model)) and is_unmetered(address_of(model)):
                raise ungoverned(getattr(model, "model", ""), _REMEDY)
        return self._provider.create_span(span_data, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._provider, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The framework bounds its wait at exit only for a provider of its own class."""
        return type(self._provider)
