"""Ending a process and all that it started."""

import asyncio
import ctypes
import signal
import sys
import time
from collections.abc import Container
from contextlib import suppress

TERM_S = 3
"""How long a process gets to tidy up before it is killed."""
KILL_S = 2
LOOK_S = 0.05

_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36


def become_guardian() -> None:
    """On Linux, keep orphans below this process, and its keys out of their sight in /proc."""
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        for option, value in ((_PR_SET_CHILD_SUBREAPER, 1), (_PR_SET_DUMPABLE, 0)):
            prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


async def end_tree(root_pid: int, spared: Container[int] = ()) -> None:
    """TERM, then KILL. Parentage finds them, so a new session or group hides nothing."""
    import psutil

    found: set[psutil.Process] = set()

    def is_alive(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    def look() -> set[psutil.Process]:
        # Those seen earlier are asked too: where nobody adopts orphans, they have left the tree.
        below: set[psutil.Process] = set()
        for process in sorted(filter(is_alive, found), key=lambda known: known.pid != root_pid):
            if process not in below:
                with suppress(psutil.Error):
                    below.update(process.children(recursive=True))
        found.update(below)
        return {process for process in found if process.pid not in spared and is_alive(process)}

    with suppress(psutil.Error):
        found.add(psutil.Process(root_pid))
    for signals, patience_s in (
        ((signal.SIGTERM, signal.SIGCONT), TERM_S),
        ((signal.SIGKILL,), KILL_S),
    ):
        told: set[psutil.Process] = set()
        give_up = time.monotonic() + patience_s
        while (alive := look()) and time.monotonic() < give_up:
            for process in alive - told:
                for number in signals:
                    with suppress(psutil.Error):
                        process.send_signal(number)
            told |= alive
            await asyncio.sleep(LOOK_S)
