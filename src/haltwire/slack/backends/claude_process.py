"""The CLI of the Claude Agent SDK, as a process that inherits nothing and outlives nobody.

The SDK's own transport hands it our whole environment, gives it five seconds to go on spending
after a stop, and leaves it running if we are killed.
"""

import asyncio
import socket
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import IO, Any, cast

from claude_agent_sdk import ProcessError, Transport
from msgspec import json

MAX_LINE_BYTES = 2**26
ERRORS_FILE = "errors.txt"

# The shell's input is a pipe that only we hold. When that closes, however it comes about, the shell
# kills the CLI and removes its folder, which has the transcript. Its output is the CLI's socket.
_KEEPER = f"""
"$@" <&1 2>{ERRORS_FILE} &
exec >&-
read -r _
kill -KILL $!
wait
rm -rf -- "$0"
"""


class ClaudeProcess(Transport):
    """Starts at once, with these variables and no others, in a folder that goes when it does."""

    def __init__(self, folder: Path, flags: Sequence[str], variables: Mapping[str, str]) -> None:
        self._folder = folder
        self._writer: asyncio.StreamWriter | None = None
        cli = str(files("claude_agent_sdk") / "_bundled" / "claude")
        self._socket, theirs = socket.socketpair()
        # Not by asyncio: cancelled in the act, that kills the shell and so sets the CLI free.
        with theirs:
            self._keeper = subprocess.Popen(
                ["/bin/sh", "-c", _KEEPER, folder, cli, *flags],
                cwd=folder,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._lifeline = cast(IO[bytes], self._keeper.stdin)

    async def connect(self) -> None:
        self._reader, self._writer = await asyncio.open_unix_connection(
            sock=self._socket, limit=MAX_LINE_BYTES
        )

    def is_ready(self) -> bool:
        return not self._lifeline.closed

    async def write(self, data: str) -> None:
        if self._writer and not self._writer.is_closing():
            self._writer.write(data.encode())

    async def read_messages(self) -> AsyncIterator[dict[str, Any]]:
        with suppress(ConnectionError):
            async for line in self._reader:
                if line.startswith(b"{") and line.endswith(b"\n"):
                    yield json.decode(line)
        if self.is_ready():
            errors = (self._folder / ERRORS_FILE).read_text(errors="replace")
            raise ProcessError("Claude's CLI ended early", stderr=errors[-2000:])

    async def end_input(self) -> None:
        """Never: the CLI would take it as leave to go on alone."""

    def kill(self) -> None:
        self._lifeline.close()

    async def close(self) -> None:
        self.kill()
        try:
            await asyncio.to_thread(self._keeper.wait)
        finally:
            (self._writer or self._socket).close()
