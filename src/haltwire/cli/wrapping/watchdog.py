"""What ends the child and its run if the wrapper is killed.

Until then it is only a shell that waits on a pipe, in a session of its own. `ps` shows its
environment to the child, so it has the child's, and gets the rest through the pipe.
"""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress

from haltwire.cli.wrapping.service import open_service
from haltwire.cli.wrapping.tree import end_tree
from haltwire.wire.redirecting import ENCLOSING_RUN
from haltwire.wire.runs import RunEnding

_SCRIPT = (
    'read -r pid own || exit; read -r _ && exit; kill -STOP "$pid"; printf %s "$own" | "$@" "$pid"'
)


class Watchdog:
    def __init__(self, run_id: str, childs_variables: Mapping[str, str]) -> None:
        self._own = {
            name: os.environ.get(name, "")
            for name in os.environ.keys() | childs_variables.keys()
            if os.environ.get(name) != childs_variables.get(name)
        }
        program = sys.executable, "-P", "-m", __name__, run_id
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, _name_under(os.getpid()), *program],
            env=childs_variables,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.pid = self._process.pid

    def guard(self, child_pid: int) -> None:
        if self._process.stdin:
            with suppress(OSError):
                self._process.stdin.write(f"{child_pid} {json.dumps(self._own)}\n".encode())

    def dismiss(self) -> None:
        self._process.kill()
        self._process.communicate()


def enclosing_variables() -> dict[str, str]:
    """What the nearest wrapper above this process gave its child, if there is one.

    Most MCP clients start a server with a nearly empty environment.
    """
    import psutil

    processes = list(psutil.process_iter(["ppid"]))
    for parent in psutil.Process().parents():
        for process in (each for each in processes if each.info["ppid"] == parent.pid):
            with suppress(psutil.Error):
                if _name_under(parent.pid) in (words := process.cmdline()):
                    # macOS may hide a shell's environment, but not its arguments.
                    return {ENCLOSING_RUN: words[-1]} | process.environ()
    return {}


def _name_under(wrapper_pid: int) -> str:
    return f"haltwire-watchdog-{wrapper_pid}"


async def _finish(run_id: str) -> None:
    async with open_service(os.environ) as service:
        await service.finish(run_id, RunEnding("failed", "`haltwire run` was killed."))


async def _clear_up(run_id: str, child_pid: int) -> None:
    await asyncio.gather(end_tree(child_pid), _finish(run_id), return_exceptions=True)


if __name__ == "__main__":
    os.environ.update(json.load(sys.stdin))
    asyncio.run(_clear_up(sys.argv[1], int(sys.argv[2])))
