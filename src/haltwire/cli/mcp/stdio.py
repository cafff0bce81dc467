"""This process's standard streams, on which its client speaks, and the server that it starts."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from queue import SimpleQueue

from haltwire.cli.terminal import plain
from haltwire.kernel.errors import Refused, SetupError
from haltwire.runtime.environment import PREFIXES
from haltwire.runtime.mcp.links import MAX_REQUEST_BYTES
from haltwire.runtime.mcp.pipes import Process
from haltwire.runtime.tokens import OUR_PREFIXES
from haltwire.threads import Threads

LAST_S = 5
"""How long this process lasts after a signal, if a client, a daemon or a ledger is stuck."""


class Stdio:
    """In threads, because either may be a file or a terminal, which no event loop can wait on."""

    def __init__(self) -> None:
        self.is_closed = False
        self._loop = asyncio.get_running_loop()
        self._writer = Threads(1, "haltwire-output")
        self._turns: SimpleQueue[None] = SimpleQueue()
        # Not `sys.stdout`, nor `sys.stdin` below, whose locks a thread could hold as Python exits.
        self._stdout = open(1, "wb", closefd=False)

    def listen(self, take: Callable[[bytes], None]) -> "asyncio.Future[None]":
        """A line that is too long is cut just past the limit."""
        at_end: asyncio.Future[None] = self._loop.create_future()
        threading.Thread(target=self._read, args=[take, at_end], daemon=True).start()
        return at_end

    def ask_next(self) -> None:
        self._turns.put(None)

    def write(self, line: bytes) -> "asyncio.Future[None]":
        return self._writer.run(partial(self._write, line))

    async def flush(self) -> None:
        await self._writer.run(lambda: None)

    def warn(self, text: str) -> None:
        print(f"haltwire: {plain(text)}", file=sys.stderr)

    def dismiss(self, why: Refused) -> None:
        self.warn(why.message)

    def _read(self, take: Callable[[bytes], None], at_end: "asyncio.Future[None]") -> None:
        with suppress(RuntimeError), open(0, "rb", closefd=False) as stdin:
            with suppress(OSError):
                while line := (rest := stdin.readline(MAX_REQUEST_BYTES + 1)):
                    while len(rest) > MAX_REQUEST_BYTES and not rest.endswith(b"\n"):
                        rest = stdin.readline(MAX_REQUEST_BYTES + 1)
                    if line.strip() or len(line) > MAX_REQUEST_BYTES:
                        self._loop.call_soon_threadsafe(take, line)
                        self._turns.get()
            self._loop.call_soon_threadsafe(at_end.set_result, None)

    def _write(self, line: bytes) -> None:
        try:
            self._stdout.write(line + b"\n")
            self._stdout.flush()
        except OSError:
            self.is_closed = True


@asynccontextmanager
async def running(command: Sequence[str], tokens: Sequence[str]) -> AsyncIterator[Process]:
    """It gets this process's signals, and its environment less whatever is haltwire's."""
    loop = asyncio.get_running_loop()
    try:
        process = await Process.start(command, _without_ours(os.environ, set(tokens) - {""}))
    except OSError as error:
        problem = f"{command[0]!r} cannot be started ({error.strerror})."
        raise SetupError(f"{problem} If it is a script, check its first line.") from None

    def pass_on(number: int) -> None:
        """Our client's next step is to kill us, and the server must not be left behind."""
        process.signal(number)
        loop.call_later(1, process.signal, signal.SIGKILL)
        loop.call_later(LAST_S, os._exit, 128 + number)

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, pass_on, number)
    try:
        yield process
    finally:
        await process.stop(0)


def _without_ours(environment: Mapping[str, str], tokens: set[str]) -> dict[str, str]:
    return {
        name: value
        for name, value in environment.items()
        if not (name.startswith(PREFIXES) or value.startswith(OUR_PREFIXES) or value in tokens)
    }
