"""The terminal, which is the child's for as long as the child runs."""

import logging
import os
import sys
import termios
from collections import deque
from contextlib import suppress
from io import FileIO
from typing import Any

from haltwire.kernel.spelling import plain
from haltwire.recent import Recent

STDERR = 2
MAX_WAITING_LINES = 100
REMEMBERED_LINES = 1000
_LOCAL_MODES = 3
# The main screen, a cursor and plain text; no reports of mouse, focus, pastes or key releases.
_RESET = b"\x1b[?1047l\x1b[?25h\x1b[0m\x1b[?1000;1002;1003;1004;1006;2004l\x1b[<u\r\n"


class Screen(logging.Handler):
    """Also takes the log of a server in this process."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._waiting: deque[str] = deque(maxlen=MAX_WAITING_LINES)
        self._said: Recent[bool] = Recent(REMEMBERED_LINES)
        self._modes = _modes()
        self._is_lent = True

    @property
    def is_taken(self) -> bool:
        """A program that draws the screen itself turns the terminal's line editing off."""
        modes = _modes() if self._is_lent and os.isatty(STDERR) else None
        return modes is not None and not modes[_LOCAL_MODES] & termios.ICANON

    def say(self, line: str) -> None:
        """Once only: now, or else when the child has let go of the screen."""
        if self._is_new(text := f"haltwire: {plain(line)}\n"):
            self._waiting.append(text)
        self.catch_up()

    def alert(self, line: str) -> None:
        """A bell and a desktop notification, neither of which draws anything."""
        if self._is_new(text := f"\x1b]9;haltwire: {plain(line)}\x07\x07"):
            write(text)

    def emit(self, record: logging.LogRecord) -> None:
        fault = f" ({record.exc_info[1]!r})" if record.exc_info else ""
        self.say(record.getMessage() + fault)

    def catch_up(self) -> None:
        if self._waiting and not self.is_taken:
            with suppress(IndexError):  # Another thread may be doing the same.
                while True:
                    write(self._waiting.popleft())

    def take_back(self, *, was_killed: bool) -> None:
        """A child that was killed may have had no time to put the terminal right."""
        if was_killed and self._modes and _modes() not in (None, self._modes):
            with suppress(OSError, termios.error), _terminal() as terminal:
                termios.tcsetattr(terminal, termios.TCSANOW, self._modes)
                terminal.write(_RESET)
        self._is_lent = False
        self.catch_up()

    def _is_new(self, text: str) -> bool:
        is_new = not self._said.get(text)
        self._said.put(text, True)
        return is_new


def write(text: str) -> None:
    """A terminal that has gone must not keep the run from being finished."""
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()


def foreground_group() -> int | None:
    """The process group that has the keyboard, or None if there is no terminal."""
    with suppress(OSError), _terminal() as terminal:
        return os.tcgetpgrp(terminal.fileno())
    return None


def _modes() -> list[Any] | None:
    """None if there is no terminal, or this job is in its background."""
    with suppress(OSError, termios.error), _terminal() as terminal:
        if os.tcgetpgrp(terminal.fileno()) == os.getpgrp():
            return termios.tcgetattr(terminal)
    return None


def _terminal() -> FileIO:
    return FileIO("/dev/tty", "r+")
