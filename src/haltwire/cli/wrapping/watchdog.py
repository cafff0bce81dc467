"""What ends the child and its run if the wrapper is killed.

Until then it is only a shell that waits on a pipe, in a session of its own.
"""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress

from haltwire.cli.wrapping.service import open_service
from haltwire.cli.wrapping.tree import end_tree
from haltwire.wire.runs import RunEnding

_SCRIPT = 'read -r pid || exit; read -r _ && exit; kill -STOP "$pid"; exec "$@" "$pid"'


class Watchdog:
    def __init__(self, run_id: str) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "haltwire", sys.executable, "-P", "-m", __name__, run_id],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.pid = self._process.pid

    def guard(self, child_pid: int) -> None:
        if child_pid and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.write(b"%d\n" % child_pid)

    def dismiss(self) -> None:
        self._process.kill()
        self._process.communicate()


async def _finish(run_id: str) -> None:
    async with open_service(os.environ) as service:
        await service.finish(run_id, RunEnding("failed", "`haltwire run` was killed."))


async def _clear_up(run_id: str, child_pid: int) -> None:
    await asyncio.gather(end_tree(child_pid), _finish(run_id), return_exceptions=True)


if __name__ == "__main__":
    asyncio.run(_clear_up(sys.argv[1], int(sys.argv[2])))
