"""An event loop on a thread of its own, for callers that block and callers that await alike.

A program's own loop can be busy, or be one of many that `asyncio.run` makes and closes. A cancel
must be heard and a charge reported all the same.
"""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Future
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from haltwire.loops import new_loop
from haltwire.sdk.errors import HaltwireError

Result = TypeVar("Result")
Given = ParamSpec("Given")


class Pending(Generic[Result]):
    """Work under way. `await` it, or from code that may block, `wait` for it."""

    def __init__(self, future: Future[Result]) -> None:
        self._future = future

    def __await__(self) -> Generator[Any, None, Result]:
        return asyncio.wrap_future(self._future).__await__()

    def wait(self) -> Result:
        try:
            return self._future.result()
        finally:
            self._future.cancel()  # On Ctrl-C, a wait for a person must not go on unseen.


class Portal:
    def __init__(self) -> None:
        self.loop = new_loop()
        self._closing = asyncio.Event()
        self._process = os.getpid()
        threading.Thread(target=self._serve, name="haltwire", daemon=True).start()

    @property
    def is_inherited(self) -> bool:
        """Its thread was left behind in a fork."""
        return self._process != os.getpid()

    @property
    def is_open(self) -> bool:
        return not (self._closing.is_set() or self.is_inherited)

    def start(self, work: Coroutine[Any, Any, Result]) -> Pending[Result]:
        if not self.is_open:
            work.close()
            raise HaltwireError(
                "This run's connection has closed, or belongs to the process that this one was "
                "forked from. Use a run inside its block, and enter `haltwire.run()` in each "
                "process."
            )
        return Pending(asyncio.run_coroutine_threadsafe(work, self.loop))

    def close(self) -> None:
        """From the loop itself. Whatever is still under way is cancelled."""
        self._closing.set()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.run(self._closing.wait())


class OnPortal(Protocol):
    @property
    def portal(self) -> Portal: ...


Core = TypeVar("Core", bound=OnPortal)


class Facade(Generic[Core]):
    def __init__(self, core: Core) -> None:
        self._core = core


def blocking(
    method: Callable[Concatenate[Core, Given], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[Facade[Core], Given], Result]:
    @wraps(method)
    def call(self: Facade[Core], /, *args: Given.args, **kwargs: Given.kwargs) -> Result:
        return self._core.portal.start(method(self._core, *args, **kwargs)).wait()

    return call


def awaiting(
    method: Callable[Concatenate[Core, Given], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[Facade[Core], Given], Coroutine[Any, Any, Result]]:
    @wraps(method)
    async def call(self: Facade[Core], /, *args: Given.args, **kwargs: Given.kwargs) -> Result:
        return await self._core.portal.start(method(self._core, *args, **kwargs))

    return call
