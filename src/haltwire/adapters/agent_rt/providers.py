"""A model provider that is checked before each call, plain or streamed, and reported after."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from agent_rt import ModelProvider, ModelRequest, ModelResponse, ModelStreamEvent

from haltwire.adapters.agent_rt.rows import ModelRow
from haltwire.adapters.agent_rt.runs import RunState, require_run
from haltwire.adapters.agent_rt.scopes import Scopes

Result = TypeVar("Result")

_UNGOVERNED = ("stream", "embed", "create_batch", "count_tokens")
"""They spend money or send a prompt, so they must not seem to be under governance."""


class GovernedModelProvider:
    def __init__(self, governance: Scopes, inner: ModelProvider) -> None:
        self.governance = governance
        self.inner = inner

    @property
    def name(self) -> str:
        return str(self.inner.name)

    async def complete(self, request: ModelRequest) -> ModelResponse:
        run = require_run(self.governance)
        async with run.row(run.model_row(self.inner, request)) as row:
            row.response = await _step(run, row, partial(self.inner.complete, row.request))
        return row.response

    def __getattr__(self, name: str) -> Any:
        if name in _UNGOVERNED or name == "inner" or name.startswith("_"):
            raise AttributeError(f"This governed provider has no `{name}`. Its `inner` is bare.")
        return getattr(self.inner, name)


class GovernedStreamingModelProvider(GovernedModelProvider):
    def stream(self, request: ModelRequest) -> AsyncGenerator[ModelStreamEvent, None]:
        run = require_run(self.governance)
        events = self._events(run, request)
        run.streams.add(events)  # The loop never closes one.
        return events

    async def _events(
        self, run: RunState, request: ModelRequest
    ) -> AsyncGenerator[ModelStreamEvent, None]:
        """Under a deadline each step has a task of its own, so nothing stays bound between two."""
        async with run.row(run.model_row(self.inner, request)) as row:
            with row.bound():
                events = aiter(self.inner.stream(row.request))
            try:
                row.saw("")
                while event := await _step(run, row, partial(anext, events, None)):
                    if event.type == "completed":
                        row.response = event.response
                    row.saw(event.text or event.arguments_delta or "")
                    yield event
            except GeneratorExit:
                if row.response is None:
                    raise
            finally:
                if close := getattr(events, "aclose", None):
                    with row.bound():
                        await close()


async def _step(run: RunState, row: ModelRow, work: Callable[[], Awaitable[Result]]) -> Result:
    """A halt lets a call finish that is being paid for already."""
    async with run.interruptible(by_halt=False):
        with row.bound():
            return await row.wait(work())
