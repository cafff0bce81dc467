"""Keep long work on an agent's text from holding up the event loop."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from haltwire.threads import in_thread

Result = TypeVar("Result")
Given = ParamSpec("Given")

INLINE_BYTES = 16 * 1024
"""Reading more than this could, at worst, keep other calls waiting noticeably."""


async def off_loop(
    size: int, work: Callable[Given, Result], *args: Given.args, **kwargs: Given.kwargs
) -> Result:
    """Do work on `size` bytes of an agent's text, in a thread if that could take long."""
    if size <= INLINE_BYTES:
        return work(*args, **kwargs)
    return await in_thread(work, *args, **kwargs)
