"""The child process. It shares the wrapper's group, so the terminal treats the two as one job."""

import asyncio
import errno
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from haltwire.cli.wrapping.screen import foreground_group
from haltwire.cli.wrapping.standby import Standby

FROM_KEYS = frozenset({signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP})
"""The terminal sends these to the child itself, and a second Ctrl-C means more than the first."""
PASSED_ON = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
COMMIT_S = 0.1
"""Lets a write in progress end, or the suspended wrapper would keep the ledger locked."""
SIGNAL_BASE = 128
NOT_FOUND, NOT_RUNNABLE = 127, 126


class CannotStart(Exception):
    def __init__(self, program: str, number: int) -> None:
        cause = "no such command" if number == errno.ENOENT else os.strerror(number).lower()
        super().__init__(f"Cannot run {program!r}: {cause}. Check the words after `--`.")
        self.status = NOT_FOUND if number == errno.ENOENT else NOT_RUNNABLE


def check_runnable(program: str) -> None:
    if not shutil.which(program):
        is_there = os.sep in program and os.path.exists(program)
        raise CannotStart(program, errno.EACCES if is_there else errno.ENOENT)


class Child:
    """Make it before any thread: each must inherit the blocking of the keyboard's signals."""

    pid = 0
    interrupted_by = 0
    _was_ctrl_c = False
    _code = 0

    def __init__(self) -> None:
        self._standby = Standby()
        self._loop = loop = asyncio.get_running_loop()
        self.status: asyncio.Future[int] = loop.create_future()
        """As a shell reports it."""
        signal.pthread_sigmask(signal.SIG_BLOCK, FROM_KEYS)
        threading.Thread(target=self._listen_to_keys, daemon=True).start()
        for number in PASSED_ON:
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup, which must carry on.
                loop.add_signal_handler(number, self._on_signal, number, False)
        loop.add_signal_handler(signal.SIGCHLD, self._on_change)

    def start(
        self, command: list[str], variables: Mapping[str, str], guard: Callable[[int], None]
    ) -> None:
        """`guard` is told the process's id before the program can do anything."""
        if self.interrupted_by:
            self._end(-self.interrupted_by)
            return
        guard(self._standby.pid)
        if failure := self._standby.become(command, variables):
            raise CannotStart(command[0], failure)
        self.pid = self._standby.pid
        self._loop.call_soon(self._on_change)  # It may have been killed while it stood by.

    def follow_into_interrupt(self) -> None:
        """After Ctrl-C a shell leaves its loop only if the command died of that signal."""
        if self._was_ctrl_c and self._code == -signal.SIGINT:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
            signal.raise_signal(signal.SIGINT)

    def _listen_to_keys(self) -> None:
        while True:
            if sys.platform == "linux":
                info = signal.sigwaitinfo(FROM_KEYS)
                number, is_typed = info.si_signo, info.si_code > 0
            else:
                number, is_typed = signal.sigwait(FROM_KEYS), foreground_group() == os.getpgrp()
            with suppress(RuntimeError):  # The loop has closed, and the wrapper is about to exit.
                self._loop.call_soon_threadsafe(self._on_signal, number, is_typed)

    def _on_signal(self, number: int, has_reached_child: bool) -> None:
        if signal.getsignal(number) == signal.SIG_IGN:
            return
        if number != signal.SIGTSTP:
            self.interrupted_by = number
            self._was_ctrl_c = has_reached_child and number == signal.SIGINT
        if not has_reached_child:
            self._send(number)

    def _send(self, number: int) -> None:
        if self.pid and not self.status.done():
            with suppress(OSError):
                os.kill(self.pid, number)

    def _on_change(self) -> None:
        if self.pid:
            self._collect(self.pid)
            # Adopted orphans are ours to reap. The delay lets asyncio collect those that it began.
            self._loop.call_later(1, self._collect, -1)

    def _collect(self, wanted: int) -> None:
        with suppress(ChildProcessError):
            while (change := os.waitpid(wanted, os.WNOHANG | os.WUNTRACED))[0]:
                pid, status = change
                if pid != self.pid or self.status.done():
                    continue
                if os.WIFSTOPPED(status):
                    self._stop_too()
                else:
                    self._end(os.waitstatus_to_exitcode(status))

    def _end(self, code: int) -> None:
        self._code = code
        self.status.set_result(code if code >= 0 else SIGNAL_BASE - code)

    def _stop_too(self) -> None:
        """The shell waits for the wrapper, and takes the terminal back only when that stops."""
        if foreground_group() is not None:
            time.sleep(COMMIT_S)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTSTP})
            signal.raise_signal(signal.SIGTSTP)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTSTP})
            self._send(signal.SIGCONT)
