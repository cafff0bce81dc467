"""The terminal, which is the child's for as long as the child runs."""

import logging
import os
import sys
import termios
from collections import deque
from contextlib import suppress
from typing import Any

from haltwire.runtime.spelling import plain

STDERR = 2
MAX_WAITING_LINES = 100
_LOCAL_MODES = 3
# The main screen, a cursor and plain text; no reports of mouse, focus, pastes or key releases.
_RESET = "\x1b[?1047l\x1b[?25h\x1b[0m\x1b[?1000;1002;1003;1004;1006;2004l\x1b[<u\r\n"


class Screen(logging.Handler):
    """Also takes the log of a server in this process."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._waiting: deque[str] = deque(maxlen=MAX_WAITING_LINES)
        self._modes = _modes()

    @property
    def is_taken(self) -> bool:
        """A program that draws the screen itself turns the terminal's line editing off."""
        modes = _modes()
        return modes is not None and not modes[_LOCAL_MODES] & termios.ICANON

    def say(self, line: str) -> None:
        """Now, or else when the child has let go of the screen."""
        self._waiting.append(f"haltwire: {plain(line)}\n")
        self.catch_up()

    def alert(self, line: str) -> None:
        """A bell and a desktop notification, neither of which draws anything."""
        write(f"\x1b]9;haltwire: {plain(line)}\x07\x07")

    def emit(self, record: logging.LogRecord) -> None:
        fault = f" ({record.exc_info[1]!r})" if record.exc_info else ""
        self.say(record.getMessage() + fault)

    def catch_up(self, *, regardless: bool = False) -> None:
        if self._waiting and (regardless or not self.is_taken):
            with suppress(IndexError):  # Another thread may be doing the same.
                while True:
                    write(self._waiting.popleft())

    def restore(self) -> None:
        """After a child that was killed before it could."""
        if self._modes and self._modes != _modes() and foreground_group() == os.getpgrp():
            with suppress(termios.error):
                termios.tcsetattr(STDERR, termios.TCSANOW, self._modes)
                write(_RESET)


def write(text: str) -> None:
    """A terminal that has gone must not keep the run from being finished."""
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()


def foreground_group() -> int | None:
    """The process group that has the keyboard, or None if there is no terminal."""
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno())
    return None


def _modes() -> list[Any] | None:
    """None unless stderr is a terminal, and this job is not in its background."""
    with suppress(termios.error):
        modes = termios.tcgetattr(STDERR)
        return modes if foreground_group() in (None, os.getpgrp()) else None
    return None
