"""The double's time, and waiting for something to become true."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

Found = TypeVar("Found")

_LOOK_AGAIN_S = 0.05
"""For what changes without the double's knowledge: an injected clock, or the app's own state."""


class Clock:
    def __init__(self, source: Callable[[], float]) -> None:
        self._source = source
        self._offset_s = 0.0
        self._changed = asyncio.Event()

    def now(self) -> float:
        return self._source() + self._offset_s

    def advance(self, seconds: float) -> None:
        """Bring on retries, the end of streams and rate limits, and the lapse of a status."""
        self._offset_s += seconds
        self.wake()

    def wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, look: Callable[[], Found | None]) -> Found:
        while not (found := look()):
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_AGAIN_S):
                    await self._changed.wait()
        return found
