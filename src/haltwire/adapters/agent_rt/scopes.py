"""What the wrappers need of a governance: a scope for each run, and its options about tools."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager

from haltwire.adapters.agent_rt.runs import CURRENT, RunState
from haltwire.sdk.errors import HaltwireError

CLOSING_S = 5
"""How long a run's last reports can keep its caller waiting. They go on after that."""
HURRIED_CLOSING_S = 1
"""The same after a cancellation or a deadline."""


class Scopes(ABC):
    def __init__(self, skipped_tools: Collection[str], side_effects: Mapping[str, str]) -> None:
        if isinstance(skipped_tools, str):
            raise TypeError("`skip_tool_types` is a set of tools' names, and not one name.")
        self.skipped_tools = frozenset(skipped_tools)
        self.side_effects = dict(side_effects)
        self._endings: set[asyncio.Task[None]] = set()
        self._is_closed = False

    @abstractmethod
    def _new_run(self) -> RunState: ...

    @abstractmethod
    async def _disconnect(self) -> None: ...

    @asynccontextmanager
    async def run_scope(self, prompt: str = "", *, model: str = "") -> AsyncIterator[RunState]:
        """One governed run. Its block is entered only if `prompt` may go to `model`."""
        if self._is_closed:
            raise HaltwireError("This governance has been closed. Create another.")
        run = self._new_run()
        token, failure = CURRENT.set(run), None
        try:
            await run.begin(prompt if prompt.strip() else "", model)
            with run.entered():
                yield run
        except BaseException as error:
            failure = error
            raise
        finally:
            CURRENT.reset(token)
            await self.close_run(run, failure)

    async def close_run(self, run: RunState, error: BaseException | None = None) -> None:
        """End it, as failed if there is an error or was a refusal. Leaving its scope does this."""
        self._endings.add(ending := asyncio.create_task(run.end(error)))
        ending.add_done_callback(self._endings.discard)
        is_cancelled = isinstance(error, asyncio.CancelledError)
        is_hurried = is_cancelled or run.termination_reason in ("timeout", "cancelled")
        await asyncio.wait([ending], timeout=HURRIED_CLOSING_S if is_hurried else CLOSING_S)

    async def aclose(self) -> None:
        """Wait for reports that are still under way, and let go of the server."""
        self._is_closed = True
        try:
            if self._endings:
                await asyncio.wait(self._endings)
        finally:
            await self._disconnect()
