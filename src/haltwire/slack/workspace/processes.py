"""Child processes that never outlive their use.

Each runs in a session of its own, with no terminal. Its whole process group is killed when it
exits, when it passes a limit, and when the task that waits for it is cancelled.
"""

import asyncio
import codecs
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import cast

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


class _Child(asyncio.SubprocessProtocol):
    def __init__(self, stdout: Sink, stderr: Sink, output_bytes: int) -> None:
        self._sinks = {1: stdout, 2: stderr}
        self._limit = self._room = output_bytes
        self.stopped = ""
        self.ending, self.exited, self.drained = asyncio.Event(), asyncio.Event(), asyncio.Event()

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        self.ending.set()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._room -= len(data)
        if self._room < 0:
            self.stop(f"Stopped after printing more than {self._limit:,} bytes.")
        else:
            self._sinks[fd](data)

    def process_exited(self) -> None:
        self.exited.set()
        self.ending.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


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
    child = _Child(stdout, stderr, output_bytes)

    async def heed(watch: Watch, pid: int) -> None:
        child.stop(await watch(pid))

    async with _started(launch, child, stdin) as transport, AsyncExitStack() as stack:
        timer = loop.call_later(timeout_s, child.stop, f"Timed out after {timeout_s:g} s.")
        stack.callback(timer.cancel)
        if launch.tethered:
            await stack.enter_async_context(_tether(transport.get_pid()))
        for watch in watches:
            stack.callback(asyncio.create_task(heed(watch, transport.get_pid())).cancel)
        await child.ending.wait()
    code = cast(int, transport.get_returncode())
    return child.stopped or (code if code >= 0 else 128 - code)


@asynccontextmanager
async def _started(
    launch: Launch, child: _Child, stdin: bytes | None
) -> AsyncIterator[asyncio.SubprocessTransport]:
    starting = asyncio.ensure_future(
        asyncio.get_running_loop().subprocess_exec(
            lambda: child,
            *launch.argv,
            stdin=DEVNULL if stdin is None else PIPE,
            env=dict(launch.environment),
            cwd=launch.directory,
            pass_fds=launch.inherited_fds,
            start_new_session=True,
        )
    )
    try:
        # Cancelled midway, asyncio would kill the process and leave its children.
        await asyncio.wait([starting])
        if isinstance(error := starting.exception(), OSError):
            raise WorkspaceError(f"{launch.argv[0]} could not be started: {error.strerror}.")
        transport, _ = starting.result()
        pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        if stdin is not None and not pipe.is_closing():
            pipe.write(stdin)
            pipe.close()
        yield transport
    finally:
        await asyncio.shield(_end(starting, child))


async def _end(
    starting: Awaitable[tuple[asyncio.SubprocessTransport, _Child]], child: _Child
) -> None:
    try:
        transport, _ = await starting
    except OSError:
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(transport.get_pid(), signal.SIGKILL)
    await child.exited.wait()
    # Outside a sandbox, a daemon that left the group can hold the pipes open for ever.
    with suppress(TimeoutError):
        await asyncio.wait_for(child.drained.wait(), _DRAIN_S)
    transport.close()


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
