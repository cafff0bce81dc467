"""The little that asyncio leaves to a program: which loop to run, signals, and stray failures."""

import asyncio
import sys
from typing import Any


def new_loop() -> asyncio.AbstractEventLoop:
    """The quickest that this platform has."""
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def set_by(*signals: int) -> asyncio.Event:
    """From now on, each of these signals sets the event and does nothing else."""
    event = asyncio.Event()
    for number in signals:
        asyncio.get_running_loop().add_signal_handler(number, event.set)
    return event


def may_go_unawaited(future: asyncio.Future[Any]) -> None:
    """If it fails and nobody awaits it, asyncio is not to log that."""
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
