"""Child processes that never outlive their use.

Each runs in a session of its own, with no terminal. Its whole process group is killed when it
exits, when it passes a limit, and when the task that waits for it is cancelled.

They are started by `subprocess`, not by the loop. uvloop would hand each one every inheritable
descriptor, and sockets for its output, on which `echo > /dev/stderr` fails.
"""

import asyncio
import codecs
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, cast

from haltwire.slack.workspace.errors import WorkspaceError

Sink = Callable[[bytes], object]
Watch = Callable[[int], Awaitable[str]]
"""Given the process id, returns once a limit is passed, with a sentence that names it."""

_DRAIN_S = 5


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    environment: Mapping[str, str]
    directory: Path = Path("/")
    inherited_fds: Sequence[int] = ()
    tethered: bool = False
    """Have a second process kill it, should this one be killed outright."""


class Ends:
    """Keeps the first quarter and the last three quarters of a budget of characters."""

    def __init__(self, characters: int) -> None:
        self._head_size = characters // 4
        self._size = characters
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._kept = ""
        self._dropped = 0

    def add(self, data: bytes, final: bool = False) -> None:
        text = self._kept + self._decoder.decode(data, final)
        excess = max(0, len(text) - self._size)
        self._kept = text[: self._head_size] + text[self._head_size + excess :]
        self._dropped += excess

    def text(self) -> str:
        self.add(b"", final=True)
        gap = f"\n[{self._dropped:,} characters dropped]\n" if self._dropped else ""
        return self._kept[: self._head_size] + gap + self._kept[self._head_size :]


class _Child:
    def __init__(
        self, launch: Launch, stdin: bytes | None, stdout: Sink, stderr: Sink, output_bytes: int
    ) -> None:
        self.process = _start(launch, DEVNULL if stdin is None else PIPE)
        self.stopped, self.ending = "", asyncio.Event()
        self._limit = self._room = output_bytes
        self._loop = asyncio.get_running_loop()
        self._pipes: set[IO[bytes]] = set()
        self._drained = asyncio.Event()
        for pipe, sink in ((self.process.stdout, stdout), (self.process.stderr, stderr)):
            self._pipes.add(pipe := cast(IO[bytes], pipe))
            self._loop.add_reader(pipe.fileno(), self._read, pipe, sink)
        # A thread of its own, or a few long commands would use up the loop's.
        waiter = ThreadPoolExecutor(1)
        self._exited = self._loop.run_in_executor(waiter, self._feed_and_wait, stdin or b"")
        self._exited.add_done_callback(lambda _: self.ending.set())
        waiter.shutdown(wait=False)

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        self.ending.set()

    async def end(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        try:
            await self._exited
            # Outside a sandbox, a daemon that left the group can hold the pipes open for ever.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._drained.wait(), _DRAIN_S)
        finally:
            for pipe in list(self._pipes):
                self._close(pipe)

    def _feed_and_wait(self, data: bytes) -> None:
        if pipe := self.process.stdin:
            with suppress(BrokenPipeError), pipe:
                pipe.write(data)
        self.process.wait()

    def _read(self, pipe: IO[bytes], sink: Sink) -> None:
        data = os.read(pipe.fileno(), 2**16)
        self._room -= len(data)
        if not data:
            self._close(pipe)
        elif self._room < 0:
            self.stop(f"Stopped after printing more than {self._limit:,} bytes.")
        else:
            sink(data)

    def _close(self, pipe: IO[bytes]) -> None:
        self._loop.remove_reader(pipe.fileno())
        pipe.close()
        self._pipes.remove(pipe)
        if not self._pipes:
            self._drained.set()


async def execute(
    launch: Launch,
    stdout: Sink,
    stderr: Sink,
    *,
    timeout_s: float,
    output_bytes: int,
    stdin: bytes | None = None,
    watches: Sequence[Watch] = (),
) -> int | str:
    """The exit code, or a sentence that names the limit at which the process was stopped."""
    loop = asyncio.get_running_loop()
    child = _Child(launch, stdin, stdout, stderr, output_bytes)

    async def heed(watch: Watch) -> None:
        child.stop(await watch(child.process.pid))

    async with AsyncExitStack() as stack:
        stack.push_async_callback(child.end)
        timer = loop.call_later(timeout_s, child.stop, f"Timed out after {timeout_s:g} s.")
        stack.callback(timer.cancel)
        if launch.tethered:
            await stack.enter_async_context(_tether(child.process.pid))
        for watch in watches:
            stack.callback(asyncio.create_task(heed(watch)).cancel)
        await child.ending.wait()
    code = child.process.returncode
    return child.stopped or (code if code >= 0 else 128 - code)


def _start(launch: Launch, stdin: int) -> Popen[bytes]:
    try:
        return Popen(
            launch.argv,
            stdin=stdin,
            stdout=PIPE,
            stderr=PIPE,
            env=launch.environment,
            cwd=launch.directory,
            pass_fds=launch.inherited_fds,
            start_new_session=True,
        )
    except OSError as error:
        raise WorkspaceError(f"{launch.argv[0]} could not be started: {error.strerror}.") from None


@asynccontextmanager
async def _tether(group: int) -> AsyncIterator[None]:
    """A shell waits on a pipe from this process, which closes however this process ends."""
    script = f"read line; kill -s KILL -- -{group}"
    shell = await asyncio.create_subprocess_exec(
        "/bin/sh", "-c", script, stdin=PIPE, stderr=DEVNULL, env={}, start_new_session=True
    )
    try:
        yield
    finally:
        cast(asyncio.StreamWriter, shell.stdin).close()
        await shell.wait()
