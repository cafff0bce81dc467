"""Event loops, and the signals that end a process's work on one."""

import asyncio
import sys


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
