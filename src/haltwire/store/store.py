"""The database as an event loop sees it: one writer thread, a few reader threads."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context, copy_context
from queue import Empty, SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from haltwire.kernel.commands import Command
from haltwire.kernel.errors import Refused
from haltwire.store.commits import Commit, Watcher
from haltwire.store.connection import Connect, Connection, StoreDown
from haltwire.store.transaction import Clock, Writer
from haltwire.threads import Threads

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
Job = tuple[Command[Any], "asyncio.Future[Any]", Context]

MAX_BATCH = 256
UNHURRIED_S = 0.003
GATHER_TURNS = 6
"""About how many turns of the loop it takes bytes at a socket to become a command."""
STALL_S = 8
READERS = 4
SCANNERS = 2
SCAN_S = 120


class Store:
    """Commands that arrive while a commit is syncing share the next one.

    After a batch of several, the next also waits a few turns of the loop for the calls that are
    just behind it, since a commit costs as much as twenty commands. A lone caller never waits.

    The queue is bounded by its callers: the doors take only so many requests at once, and each has
    one command here at most.
    """

    def __init__(self, connect: Connect, clock: Clock) -> None:
        self.clock = clock
        self.connect = connect
        self.watchers: list[Watcher] = []
        """Each hears of a commit before its commands are answered."""
        self._loop = asyncio.get_running_loop()
        self._queue: deque[Job] = deque()
        self._newest: asyncio.Future[Any] | None = None
        self._batch: list[Job] = []
        self._writing = False
        self._turns_to_gather = 0
        self.fault = ""
        """Why the last write failed, until one succeeds."""
        self._checks_without_answer = 0
        self._watchdog = self._loop.call_later(1, self._check_writer)
        self._batches: SimpleQueue[list[Command[Any]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._write, name="haltwire-writer", daemon=True)
        self._thread.start()
        self._readers = Threads(READERS, "haltwire-reader")
        self._scanners = Threads(SCANNERS, "haltwire-scanner")
        self._idle_readers: SimpleQueue[Connection] = SimpleQueue()

    def submit(self, command: Command[Result]) -> "asyncio.Future[Result]":
        """Resolves once the command is durable. It runs whether or not anyone awaits it.

        If it fails with `StoreDown`, it may or may not have been committed.
        """
        future = self._enqueue(command)
        if not self._writing:
            self._wake()
        return future

    def submit_unhurried(self, command: Command[Result]) -> "asyncio.Future[Result]":
        """For a record that nothing waits on. It shares the next commit, if one comes soon."""
        self._loop.call_later(UNHURRIED_S, self._wake)
        return self._enqueue(command)

    def _enqueue(self, command: Command[Result]) -> "asyncio.Future[Result]":
        self._newest = future = self._loop.create_future()
        if self._is_stalled:
            future.set_exception(_stalled())
        else:
            self._queue.append((command, future, copy_context()))
        return future

    def _wake(self) -> None:
        if self._queue and not self._writing:
            self._writing = True
            self._loop.call_soon(self._gather, self._turns_to_gather)

    async def caught_up(self) -> None:
        """Wait until every command submitted so far has been dealt with."""
        if self._newest and not self._newest.done():
            self._wake()
            await asyncio.wait([self._newest])

    async def read(
        self,
        query: Callable[Concatenate[Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        return await self._read_on(self._readers, STALL_S, lambda db: query(db, *args, **kwargs))

    async def scan(
        self,
        query: Callable[Concatenate[Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """A read that grows with the ledger, and must not keep keys or cancels from being read."""
        return await self._read_on(self._scanners, SCAN_S, lambda db: query(db, *args, **kwargs))

    async def close(self) -> None:
        self._wake()
        while self._writing and not self._is_stalled:
            await asyncio.sleep(0.005)
        self._watchdog.cancel()
        self._batches.put(None)
        self._thread.join(0 if self._is_stalled else None)
        for threads in (self._readers, self._scanners):
            threads.close(wait=not self._is_stalled)
        self._close_idle_readers()

    async def _read_on(
        self, threads: Threads, patience_s: int, query: Callable[[Connection], Result]
    ) -> Result:
        try:
            async with asyncio.timeout(patience_s):
                return await threads.run(lambda: self._read(query))
        except TimeoutError:
            raise _stalled(patience_s) from None

    def _gather(self, turns: int) -> None:
        if turns and 0 < len(self._queue) < MAX_BATCH:
            self._loop.call_soon(self._gather, turns - 1)
        else:
            self._dispatch()

    def _dispatch(self) -> None:
        self._batch = [self._queue.popleft() for _ in range(min(len(self._queue), MAX_BATCH))]
        self._writing = bool(self._batch)
        if self._batch:
            self._batches.put([command for command, _, _ in self._batch])

    def _write(self) -> None:
        commits: list[Commit] = []
        writer = Writer(self.connect, self.clock, commits.append)
        while commands := self._batches.get():
            self._loop.call_soon_threadsafe(self._answer, writer.run(commands), commits[:])
            commits.clear()
        writer.close()

    def _answer(self, results: list[Any], commits: list[Commit]) -> None:
        self._checks_without_answer = 0
        self._tell_watchers(commits)
        if isinstance(results[-1], StoreDown):
            self._fail_waiting(results[-1])
        elif self.fault:
            self.fault = ""
            log.warning("The ledger is back.")
        for (_, future, _), result in zip(self._batch, results, strict=True):
            if future.done():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)
        # Two can be from one caller: an unhurried record, and its next command.
        self._turns_to_gather = GATHER_TURNS if len(results) > 2 else 0
        self._loop.call_soon(self._gather, self._turns_to_gather)

    def _tell_watchers(self, commits: list[Commit]) -> None:
        contexts = {id(command): context for command, _, context in self._batch}
        for commit in commits:
            for watcher in self.watchers:
                try:
                    watcher(commit, contexts)
                except Exception:
                    log.exception("A commit could not be counted or exported.")

    def _fail_waiting(self, down: StoreDown) -> None:
        """Spare everyone a wait for the same fault."""
        if not self.fault:
            log.error("%s", down)
        self.fault = down.cause
        for _, future, _ in (*self._batch, *self._queue):
            if not future.done():
                future.set_exception(StoreDown(down.cause))
        self._queue.clear()

    def _check_writer(self) -> None:
        """A frozen server or disk raises nothing, so its silence is counted, in seconds."""
        self._watchdog = self._loop.call_later(1, self._check_writer)
        self._checks_without_answer += self._writing
        if self._is_stalled:
            self._fail_waiting(_stalled())

    @property
    def _is_stalled(self) -> bool:
        return self._checks_without_answer > STALL_S

    def _read(self, query: Callable[[Connection], Result]) -> Result:
        try:
            return self._read_through(self._idle_readers.get_nowait(), query)
        except Empty:
            pass
        except StoreDown as down:
            self._close_idle_readers()  # They went to the same server.
            if not down.connection_lost:
                raise
        return self._read_through(self.connect(), query)

    def _read_through(self, db: Connection, query: Callable[[Connection], Result]) -> Result:
        try:
            result = query(db)
        except Exception as error:
            if isinstance(error, Refused) and not isinstance(error, StoreDown):
                self._idle_readers.put(db)  # The query's answer, not the connection's fault.
            else:
                db.close()
            raise
        self._idle_readers.put(db)
        return result

    def _close_idle_readers(self) -> None:
        with suppress(Empty):
            while True:
                self._idle_readers.get_nowait().close()


def _stalled(waited_s: int = 0) -> StoreDown:
    return StoreDown(f"the database has not answered for {waited_s or STALL_S} s")
