"""Background tasks, at most one for each name, that all end with the app."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from secrets import token_hex
from weakref import WeakSet

log = logging.getLogger("haltwire.slack")


class Tasks:
    def __init__(self) -> None:
        self._running: dict[str, asyncio.Task[None]] = {}
        self._cancelled: WeakSet[asyncio.Task[None]] = WeakSet()
        self._is_closed = False

    def ensure(self, name: str, work: Callable[[], Coroutine[None, None, None]]) -> None:
        """A running task must look for more to do, without awaiting, before it returns."""
        if name not in self._running and not self._is_closed:
            self._running[name] = asyncio.create_task(self._run(name, work), name=name)

    def interrupt(self, name: str) -> None:
        """Only once, since a second time would cut its cleaning up short."""
        if (task := self._running.get(name)) and task not in self._cancelled:
            self._cancelled.add(task)
            task.cancel()

    async def cancel(self, name: str) -> None:
        if task := self._running.get(name):
            self.interrupt(name)
            await asyncio.wait([task])
            if self._running.get(name) is task:  # It was cancelled before its first step.
                del self._running[name]

    async def close(self) -> None:
        self._is_closed = True
        await asyncio.gather(*map(self.cancel, list(self._running)))

    async def _run(self, name: str, work: Callable[[], Coroutine[None, None, None]]) -> None:
        try:
            await work()
        except Exception:
            log_fault(f"The task {name} failed")
        finally:
            del self._running[name]


def log_fault(what: str) -> str:
    """Logs the exception being handled. Slack is shown the id that this gives, and no more."""
    log_id = token_hex(4)
    log.exception("%s (log id %s)", what, log_id)
    return log_id
