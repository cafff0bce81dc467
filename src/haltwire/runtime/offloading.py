"""Keep long work on an agent's text from holding up the event loop."""

import asyncio
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Result = TypeVar("Result")
Given = ParamSpec("Given")

INLINE_BYTES = 16 * 1024
"""Reading more than this could, at worst, keep other calls waiting noticeably."""
TRIED_INLINE_BYTES = 256 * 1024
"""At worst, masking this takes no longer than reading a request of a million objects."""
SLOW_S = 0.01
"""About what `INLINE_BYTES` of the worst text take."""
REST_FACTOR = 50


async def off_loop(
    size: int, work: Callable[Given, Result], *args: Given.args, **kwargs: Given.kwargs
) -> Result:
    """Do work on `size` bytes of an agent's text, in a thread if that could take long."""
    if size <= INLINE_BYTES:
        return work(*args, **kwargs)
    return await asyncio.to_thread(work, *args, **kwargs)


class Optimist:
    """For work that is slow only on contrived text, where a thread would add a fifth to it.

    It is done on the loop until it proves slow, and then in threads for fifty times as long as it
    took. So slow work gets a fiftieth of the loop's time at most.
    """

    def __init__(self) -> None:
        self._wary_until_s = 0.0

    async def do(
        self, size: int, work: Callable[Given, Result], *args: Given.args, **kwargs: Given.kwargs
    ) -> Result:
        if size > TRIED_INLINE_BYTES or time.monotonic() < self._wary_until_s:
            return await off_loop(size, work, *args, **kwargs)
        start_s = time.thread_time()
        try:
            return work(*args, **kwargs)
        finally:
            if (taken_s := time.thread_time() - start_s) > SLOW_S:
                self._wary_until_s = time.monotonic() + REST_FACTOR * taken_s
