"""The database as an event loop sees it: one writer thread, a few reader threads."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from haltwire.kernel.commands import Command
from haltwire.store.connection import Connect, Connection, StoreDown
from haltwire.store.transaction import Clock, Writer

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
Job = tuple[Command[Any], "asyncio.Future[Any]"]

MAX_BATCH = 256
READERS = 4


class Store:
    """Commands that arrive while a commit is syncing share the next one; there is no timer.

    The queue is bounded by its callers: the governor admits only so many calls at once, and each
    has one command here at most.
    """

    def __init__(self, connect: Connect, clock: Clock) -> None:
        self.clock = clock
        self._connect = connect
        self._loop = asyncio.get_running_loop()
        self._queue: deque[Job] = deque()
        self._newest: asyncio.Future[Any] | None = None
        self._writing = False
        self._batches: SimpleQueue[list[Job] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._write, name="haltwire-writer", daemon=True)
        self._thread.start()
        self._readers = ThreadPoolExecutor(READERS, thread_name_prefix="haltwire-reader")
        self._idle_readers: SimpleQueue[Connection] = SimpleQueue()

    def submit(self, command: Command[Result]) -> "asyncio.Future[Result]":
        """Resolves once the command is durable. It runs whether or not anyone awaits it."""
        self._newest = future = self._loop.create_future()
        self._queue.append((command, future))
        if not self._writing:
            self._writing = True
            self._loop.call_soon(self._dispatch)
        return future

    async def caught_up(self) -> None:
        """Wait until every command submitted so far has been dealt with."""
        if self._newest and not self._newest.done():
            await asyncio.wait([self._newest])

    async def read(
        self,
        query: Callable[Concatenate[Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        return await self._loop.run_in_executor(
            self._readers, self._read, lambda db: query(db, *args, **kwargs)
        )

    async def close(self) -> None:
        while self._writing:
            await asyncio.sleep(0.005)
        self._batches.put(None)
        self._thread.join()
        self._readers.shutdown()
        while not self._idle_readers.empty():
            self._idle_readers.get().close()

    def _dispatch(self) -> None:
        size = min(len(self._queue), MAX_BATCH)
        self._writing = size > 0
        if size:
            self._batches.put([self._queue.popleft() for _ in range(size)])

    def _write(self) -> None:
        writer = Writer(self._connect, self.clock)
        while batch := self._batches.get():
            results = writer.run([command for command, _ in batch])
            self._loop.call_soon_threadsafe(self._answer, batch, results)
        writer.close()

    def _answer(self, batch: list[Job], results: list[Any]) -> None:
        if isinstance(results[-1], StoreDown):  # Spare the queue a wait for the same fault.
            batch += self._queue
            results += [results[-1]] * len(self._queue)
            self._queue.clear()
        for (_, future), result in zip(batch, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)
        self._loop.call_soon(self._dispatch)

    def _read(self, query: Callable[[Connection], Result]) -> Result:
        while True:
            try:
                db, reused = self._idle_readers.get_nowait(), True
            except Empty:
                db, reused = self._connect(), False
            try:
                result = query(db)
            except Exception as error:
                db.close()
                if not (reused and isinstance(error, StoreDown) and error.connection_lost):
                    raise
            else:
                self._idle_readers.put(db)
                return result
