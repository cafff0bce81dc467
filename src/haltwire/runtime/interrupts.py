"""End a request from outside, but only where it says that it may be.

So no cancellation can fall between a commit and the code that must know of it.
"""

import asyncio

from haltwire.kernel.events import Outcome


class Interrupted(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Interruptible:
    """Inside `with`, an interrupt cancels whatever is awaited and raises `Interrupted`."""

    stop: Outcome | None = None
    _task: "asyncio.Task[object] | None" = None

    def interrupt(self, outcome: Outcome) -> None:
        if self.stop is None:
            self.stop = outcome
            if self._task:
                self._task.cancel()

    def __enter__(self) -> None:
        if self.stop:
            raise Interrupted(self.stop)
        self._task = asyncio.current_task()

    def __exit__(self, *_: object) -> None:
        task, self._task = self._task, None
        if self.stop and task and not task.uncancel():
            raise Interrupted(self.stop) from None
