"""Threads for an event loop's blocking work, which go on after the main thread has ended.

The standard pool refuses work from then on, while a program's other threads may still be in their
runs, and before the server in that program has settled its calls and closed. It also takes twice as
long to hand work over and back.
"""

import asyncio
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

Result = TypeVar("Result")
Given = ParamSpec("Given")
Job = tuple[Callable[[], Any], "asyncio.Future[Any]"]

SHARED_THREADS = 8


class Threads:
    def __init__(self, most: int, name: str) -> None:
        self._most = most
        self._name = name
        self._started: list[threading.Thread] = []
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._unfinished: set[asyncio.Future[Any]] = set()
        self._is_closed = False

    def run(self, work: Callable[[], Result]) -> "asyncio.Future[Result]":
        """If it is cancelled before it has begun, it never does."""
        if self._is_closed:
            raise RuntimeError(f"The {self._name} threads have closed.")
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        if len(self._started) <= min(len(self._unfinished), self._most - 1):
            (thread := threading.Thread(target=self._serve, name=self._name, daemon=True)).start()
            self._started.append(thread)
        self._unfinished.add(future)
        self._jobs.put((work, future))
        return future

    def close(self, *, wait: bool) -> None:
        """Work that has not begun is cancelled."""
        self._is_closed = True
        for _ in self._started:
            self._jobs.put(None)
        for thread in self._started if wait else ():
            thread.join()

    def _serve(self) -> None:
        while job := self._jobs.get():
            self._do(*job)
            del job  # A result can be large, and the next job long in coming.

    def _do(self, work: Callable[[], Result], future: "asyncio.Future[Result]") -> None:
        settle: Callable[[], object] = future.cancel
        if not (self._is_closed or future.cancelled()):
            try:
                settle = partial(future.set_result, work())
            except BaseException as error:
                settle = partial(future.set_exception, error)
        self._unfinished.remove(future)
        with suppress(RuntimeError):  # Its loop has closed.
            future.get_loop().call_soon_threadsafe(_unless_cancelled, future, settle)


def in_thread(
    work: Callable[Given, Result], *args: Given.args, **kwargs: Given.kwargs
) -> "asyncio.Future[Result]":
    return _shared(os.getpid()).run(partial(work, *args, **kwargs))


@cache
def _shared(process: int) -> Threads:
    """A fork has none of its parent's threads."""
    return Threads(SHARED_THREADS, "haltwire-worker")


def _unless_cancelled(future: "asyncio.Future[Any]", settle: Callable[[], object]) -> None:
    if not future.cancelled():
        settle()
