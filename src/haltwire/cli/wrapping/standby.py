"""A process that has its id before it has a program, so that it can be guarded before it runs.

It exits, having run nothing, if the wrapper goes away first.
"""

import json
import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from typing import NoReturn

IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Standby:
    """Make it before any thread or signal handler: it is a fork."""

    def __init__(self) -> None:
        orders, self._orders = os.pipe()
        self._failure, failure = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            os.close(self._orders)
            _stand_by(orders, failure)
        os.close(orders)
        os.close(failure)

    def become(self, command: list[str], variables: Mapping[str, str]) -> int:
        """Gives 0, or the number of the error that kept the program from starting."""
        with suppress(BrokenPipeError), open(self._orders, "w") as orders:  # A signal has ended it.
            json.dump([command, dict(variables)], orders)
        with open(self._failure) as failure:  # A successful exec closes the other end.
            return int(failure.read() or 0)


def _stand_by(orders: int, failure: int) -> NoReturn:
    try:
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        # The wrapper goes on through an early Ctrl-Z, and would wait for this process for ever.
        on_ctrl_z = signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        with open(orders) as pipe:
            command, variables = json.load(pipe)
        for number in IGNORED_BY_PYTHON:
            signal.signal(number, signal.SIG_DFL)
        signal.signal(signal.SIGTSTP, on_ctrl_z)
        os.execvpe(command[0], command, variables)
    except OSError as error:
        os.write(failure, str(error.errno).encode())
    finally:
        os._exit(1)
