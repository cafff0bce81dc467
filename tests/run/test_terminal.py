"""The wrapper between a real interactive shell and a child, on a pseudo-terminal."""

import fcntl
import os
import re
import select
import shlex
import struct
import subprocess
import sys
import termios

import pytest

from tests.support.shell import AGENT, wait_for

REPORTER = """
import os, signal, sys
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"[int]"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"[%d wide]" % os.get_terminal_size()[0]))
print("[up]")
print(f"[read {input()}]")
sys.exit(3)
"""


class Terminal:
    def __init__(self, master):
        self.master = master
        self.shown = ""
        self._seen = 0

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, pattern):
        def look():
            while select.select([self.master], [], [], 0)[0]:
                self.shown += os.read(self.master, 65536).decode(errors="replace")
            return re.compile(pattern).search(self.shown, self._seen)

        match = wait_for(look)
        self._seen = match.end()
        return match


@pytest.fixture
def terminal(shell):
    master, slave = os.openpty()
    command = ["setsid", "--ctty", "bash", "--norc", "--noediting", "-i"]
    streams = {"stdin": slave, "stdout": slave, "stderr": slave}
    variables = shell.variables | {"PS1": "ready> ", "TERM": "dumb"}
    with subprocess.Popen(command, env=variables, cwd=shell.home, **streams):
        os.close(slave)
        terminal = Terminal(master)
        try:
            terminal.expect("ready> ")
            yield terminal
        finally:
            os.close(master)


def test_ctrl_c_comes_once_and_resize_ctrl_z_and_fg_work(shell, terminal):
    (shell.home / "reporter.py").write_text(REPORTER)
    terminal.type(f"haltwire run -- {shlex.quote(sys.executable)} reporter.py\n")
    terminal.expect(r"\[up]")

    terminal.type("\x03")
    terminal.expect(r"\[int]")
    fcntl.ioctl(terminal.master, termios.TIOCSWINSZ, struct.pack("4H", 30, 99, 0, 0))
    terminal.expect(r"\[99 wide]")
    terminal.type("\x1a")
    terminal.expect(r"Stopped(.|\n)*ready> ")
    terminal.type("fg\n")
    terminal.expect("reporter.py")
    terminal.type("hello\n")
    terminal.expect(r"\[read hello](.|\n)*ready> ")
    terminal.type("echo status $?\n")

    assert terminal.expect(r"status (\d+)")[1] == "3"
    assert terminal.shown.count("[int]") == 1


def test_a_child_that_suspends_itself_gives_the_shell_back(terminal):
    terminal.type("haltwire run -- sh -c 'kill -STOP $$; exit 4'\n")
    terminal.expect(r"Stopped(.|\n)*ready> ")

    terminal.type("fg; echo status $?\n")

    assert terminal.expect(r"status (\d+)")[1] == "4"


def test_ctrl_c_ends_a_scripts_loop(shell, terminal):
    (shell.home / "loop").write_text(
        "for n in 1 2; do haltwire run -- sh -c 'echo turn $0; exec sleep 9' $n; done"
    )
    terminal.type("bash loop\n")
    terminal.expect("turn 1")

    terminal.type("\x03")

    terminal.expect("ready> ")
    assert "turn 2" not in terminal.shown


def test_nothing_is_drawn_over_a_full_screen_child_and_the_terminal_is_put_right(shell, terminal):
    # The cancel ends the agent's wait, and a child that left by itself would keep its own modes.
    child = shlex.quote(f"stty raw -echo; {shlex.join(AGENT)} deploy; exec sleep 90")
    terminal.type(f"haltwire run -- sh -c {child}; stty -a\n")
    terminal.expect("\x1b]9;haltwire: A call to 'deploy' waits for approval[^\x07]*\x07")

    shell("runs", "cancel", shell.runs()[0]["id"])

    assert terminal.expect(r"it was cancelled(.|\n)*\s(-?icanon)")[2] == "icanon"
    assert terminal.shown.count("waits for approval") == 1
