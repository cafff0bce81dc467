"""The real command line, as a person's shell would start it."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.support.measuring import is_for_coverage

AGENT = sys.executable, str(Path(__file__).parent.parent / "run/agent.py")
HALTED = 112
COVERED_IN_PROCESS = ("approvals", "audit", "runs", "stop")
"""Commands that tests/cli and tests/audit measure, at a fraction of the cost."""


class Shell:
    """Each command gets an emptied environment and a session of its own. None unsets a variable."""

    def __init__(self, home, variables):
        self.home = home
        self.variables = variables
        self.started = ExitStack()

    def start(self, *arguments, **variables):
        if arguments[0] in COVERED_IN_PROCESS:
            variables |= dict.fromkeys(filter(is_for_coverage, self.variables))
        process = subprocess.Popen(
            [sys.executable, "-m", "haltwire", *map(str, arguments)],
            env={k: v for k, v in (self.variables | variables).items() if v is not None},
            cwd=self.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.enter_context(process)
        self.started.callback(process.kill)
        return process

    def __call__(self, *arguments, **variables):
        return finish(self.start(*arguments, **variables))

    def runs(self):
        return json.loads(self("runs", "list", "--json").stdout)


def finish(process, typed=None):
    out, err = process.communicate(typed, timeout=200)
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def receipt_of(done):
    return json.loads(done.stderr.splitlines()[-1])


def wait_for(condition):
    give_up = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.02)
    return found


def is_gone(pid):
    """A process's first thread can be a zombie while its others still run."""
    try:
        process = psutil.Process(int(pid))
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True
