"""A governed run, whichever back end it has: its open rows, its latch and its end.

A refusal closes the run, so later calls are refused without asking anyone. A halt also cuts short
the checks and tools that are under way. The end is reported last, once every row has been.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import TypeVar
from weakref import WeakSet

from agent_rt import ModelProvider, ModelRequest, ToolCall

from haltwire.adapters.agent_rt.rows import ModelRow, Row, ToolRow
from haltwire.sdk.errors import NoRun

SomeRow = TypeVar("SomeRow", bound=Row)

STRAGGLER_S = 1
"""How long a call that outlives its scope has to finish."""

CURRENT: "ContextVar[RunState | None]" = ContextVar("haltwire.agent_rt.run", default=None)


class RunState(ABC):
    def __init__(self, owner: object, workflow_id: str, run_id: str) -> None:
        self.owner = owner
        self.workflow_id = workflow_id
        self.run_id = run_id
        self.pre_screen: object = None
        """The back end's verdict on the first prompt."""
        self.pre_screen_prompt: str | None = None
        self.pre_screen_used = False
        self.closed = False
        """No further call will be let through."""
        self.output: object = None
        """Set this inside the scope, to have it reported with the run's end."""
        self.refusal: Exception | None = None
        self.streams: WeakSet[AsyncGenerator[object, None]] = WeakSet()
        self._halt: Exception | None = None
        self._is_ending = False
        self._rows: dict[Row, asyncio.Future[None]] = {}
        self._timers: dict[asyncio.Timeout, bool] = {}
        self._loop = asyncio.get_running_loop()

    @abstractmethod
    async def begin(self, prompt: str, model: str) -> None:
        """Open the run and screen its prompt, unless that is blank. Raises on a refusal."""

    @abstractmethod
    def model_row(self, provider: ModelProvider, request: ModelRequest) -> ModelRow: ...

    @abstractmethod
    def tool_row(self, call: ToolCall, side_effect: str | None) -> ToolRow: ...

    @abstractmethod
    async def finish(self, error: BaseException | None) -> None:
        """Report the run's end, after all else. It never raises."""

    @abstractmethod
    def is_halt(self, error: Exception) -> bool: ...

    def entered(self) -> AbstractContextManager[object]:
        """Around the scope's body."""
        return nullcontext()

    @property
    def termination_reason(self) -> str:
        output = self.output if isinstance(self.output, Mapping) else {}
        return str(output.get("termination_reason") or "")

    def latch(self, error: BaseException) -> None:
        """Remember it if it is a halt. From any thread."""
        if isinstance(error, Exception) and self.is_halt(error) and not self._halt:
            self._halt = error
            with suppress(RuntimeError):  # That loop has closed.
                self._loop.call_soon_threadsafe(self._cut, False)

    def raise_if_halted(self) -> None:
        if self._halt:
            raise self._halt

    def raise_if_closed(self) -> None:
        if why := self._halt or self.refusal:
            self.closed, self.refusal = True, self.refusal or why
            raise why
        if self.closed:
            raise self._ended()

    @asynccontextmanager
    async def row(self, row: SomeRow) -> AsyncIterator[SomeRow]:
        """Its block runs only if the check passes. However that ends, the row is reported."""
        self.raise_if_closed()
        self._rows[row] = self._loop.create_future()
        try:
            await self._check(row)
            yield row
        except BaseException as error:
            self.latch(error)
            self._report(row, error)
            raise
        self._report(row, None)

    @asynccontextmanager
    async def interruptible(self, *, by_halt: bool = True) -> AsyncIterator[None]:
        """Its block is cut short by the run's end, and unless told otherwise by a halt."""
        try:
            async with asyncio.timeout(None) as timer:
                self._timers[timer] = by_halt
                try:
                    yield
                finally:
                    del self._timers[timer]
        except TimeoutError:
            if not timer.expired():
                raise
            why = self._halt or self._ended()
            self.closed, self.refusal = True, self.refusal or why
            raise why from None

    async def end(self, error: BaseException | None) -> None:
        """Close what is open, then report the end. Only the first end counts."""
        if self._is_ending:
            return
        self.closed = self._is_ending = True
        error = error or self.refusal
        for stream in list(self.streams):
            with suppress(Exception):  # It is being read, and is cut below. Or it is broken.
                await stream.aclose()
        if self._rows:
            await asyncio.wait(self._rows.values(), timeout=STRAGGLER_S)
            self._cut(True)
            for row in list(self._rows):
                self._report(row, self._ended())
        await self.finish(error)

    async def _check(self, row: Row) -> None:
        try:
            async with self.interruptible():
                await row.check()
        except Exception as refusal:
            self.closed, self.refusal = True, self.refusal or refusal
            raise

    def _report(self, row: Row, error: BaseException | None) -> None:
        if reported := self._rows.pop(row, None):
            reported.set_result(None)
            row.report(error)

    def _cut(self, everything: bool) -> None:
        for timer, by_halt in self._timers.items():
            if (everything or by_halt) and not timer.expired():
                timer.reschedule(0)

    def _ended(self) -> NoRun:
        return NoRun(f"Run {self.run_id} has ended. Finish each call inside its `run_scope`.")


def current_run() -> RunState | None:
    return CURRENT.get()


def require_run(owner: object = None) -> RunState:
    """Raises `NoRun`, a `RuntimeError`, unless a run is current and is that governance's."""
    if (run := CURRENT.get()) is None:
        raise NoRun(
            "This call is governed and no run is current, so it did not go ahead. Use "
            "`govern_loop`, or make it inside `async with governance.run_scope(prompt)`."
        )
    if owner not in (None, run.owner):
        raise NoRun(
            "The current run belongs to another governance, so this call did not go ahead. Open "
            "the scope with the one that made the wrapper."
        )
    return run
