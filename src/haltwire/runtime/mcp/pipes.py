"""The two pipes of a stdio server, and the process behind them."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from haltwire.runtime.mcp.links import MAX_REPLY_BYTES

EXIT_S = 2


class Pipes(Protocol):
    async def read(self) -> bytes:
        """A line, or nothing at the end. Raises ValueError for one that is too long."""

    def write(self, line: bytes) -> bool:
        """Gives whether its input was open."""

    async def drain(self) -> None:
        """Wait for it to catch up with its input. Raises `ConnectionError`."""

    async def stop(self, patience_s: float) -> None:
        """Close its input, then insist."""


class Process:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._input = process.stdin
        self._output = process.stdout
        self.errors = process.stderr

    @classmethod
    async def start(
        cls,
        command: Sequence[str],
        env: Mapping[str, str],
        *,
        cwd: Path | None = None,
        stderr: int | None = None,
    ) -> "Process":
        """Raises `OSError`."""
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=stderr,
            env=env,
            cwd=cwd,
            limit=MAX_REPLY_BYTES,
            start_new_session=True,  # A launcher such as npx has children of its own to end.
        )
        return cls(process)

    @property
    def status(self) -> int:
        """As a shell gives it."""
        status = self._process.returncode or 0
        return status if status >= 0 else 128 - status

    async def read(self) -> bytes:
        return await self._output.readline()

    def write(self, line: bytes) -> bool:
        if is_open := not self._input.is_closing():
            self._input.write(line + b"\n")
        return is_open

    async def drain(self) -> None:
        await self._input.drain()

    async def stop(self, patience_s: float) -> None:
        self._input.close()
        for wait_s, insistence in ((patience_s, signal.SIGTERM), (EXIT_S, signal.SIGKILL)):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), wait_s)
            self.signal(insistence)
        await self._process.wait()

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)
