"""A real daemon that can be started a hundred times, and pays for its imports once."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from haltwire.testing import Daemon
from tests.support.shell import wait_for


class RespawningDaemon(Daemon):
    _pid = None

    def __enter__(self):
        with self._log.open("ab") as log:
            self._respawner = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("respawner.py")],
                env=self.environment,
                cwd=self.environment["HOME"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
            )
        return super().__enter__()

    def start(self):
        self._log.write_bytes(b"")
        self._respawner.stdin.write(b"\n")
        self._pid = int(self._respawner.stdout.readline())
        try:
            self.url = wait_for(lambda: re.search(r"listening on (\S+) ", self.log))[1]
        except AssertionError:
            raise RuntimeError(f"haltwire did not start:\n{self.log}") from None

    def kill(self):
        assert self._end(signal.SIGKILL) == -signal.SIGKILL, self.log

    def stop(self):
        with self._respawner:
            if self._pid:
                self._end(signal.SIGTERM)

    def _end(self, number):
        pid, self._pid = self._pid, None
        os.kill(pid, number)
        return os.waitstatus_to_exitcode(int(self._respawner.stdout.readline()))
