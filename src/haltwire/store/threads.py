"""Threads for reads, which go on working after the main thread has ended.

The standard pool refuses work from then on, while a program's other threads may still be in their
runs, and before the server in that program has settled its calls and closed.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")


class Threads:
    """Give it work from one thread only."""

    def __init__(self, most: int, name: str) -> None:
        self._most = most
        self._name = name
        self._started: list[threading.Thread] = []
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._is_closed = False

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        if self._is_closed:
            raise RuntimeError("The store has closed.")
        if len(self._started) < self._most:
            (thread := threading.Thread(target=self._serve, name=self._name, daemon=True)).start()
            self._started.append(thread)
        future: Future[Result] = Future()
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

    def _do(self, work: Callable[[], Result], future: Future[Result]) -> None:
        if self._is_closed:
            future.cancel()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)
