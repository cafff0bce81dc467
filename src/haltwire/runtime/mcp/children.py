"""The stdio servers that a daemon runs: one for each session, or for each run that has none."""

import asyncio
import logging
import os
import secrets
import time
from collections.abc import AsyncIterator, Collection, Hashable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from haltwire.dialects.mcp.messages import Invalid
from haltwire.dialects.mcp.streams import Event
from haltwire.runtime.mcp.child import Child
from haltwire.runtime.mcp.links import Reply, Sending, Unreachable, no_such_session
from haltwire.runtime.mcp.pipes import Process
from haltwire.wire.policies import McpServer

log = logging.getLogger(__name__)

SPARE_S = 300
INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LC_ALL")


class Children:
    def __init__(self, most: int, idle_s: float) -> None:
        self._most = most
        self._idle_s = idle_s
        self._running: dict[tuple[Program, Hashable], Child] = {}
        self._starting = asyncio.Lock()
        self._chores: set[asyncio.Task[None]] = set()

    def find(self, program: "Program", name: Hashable) -> Child | None:
        child = self._running.get((program, name))
        return child if child and not child.reading.done() else None

    async def start(self, program: "Program", name: Hashable, *, is_shared: bool) -> Child:
        async with self._starting:
            if child := self.find(program, name):
                return child
            self.stop(program, name)
            self._make_room()
            entry = program.entry
            env = {name: os.environ[name] for name in INHERITED if name in os.environ} | entry.env
            try:
                process = await Process.start(
                    [entry.command, *entry.args],
                    env,
                    cwd=Path.home(),  # The daemon's own folder may hold its `.env`.
                    stderr=asyncio.subprocess.PIPE,
                )
            except OSError as error:
                raise Unreachable(f"cannot be started ({error.strerror})") from None
            self._running[program, name] = child = Child(process, is_shared=is_shared)
            self._keep(asyncio.create_task(program.log_errors(process)))
            return child

    def stop(self, program: "Program", name: Hashable) -> None:
        if child := self._running.pop((program, name), None):
            self._keep(asyncio.create_task(child.stop()))

    def reap(self) -> None:
        """Stop those that are done, idle, or were started by a request that they turned down."""
        for (program, name), child in list(self._running.items()):
            idle_s = self._idle_s if child.has_served and not program.is_retired else 1
            is_idle = not child.users and time.monotonic() - child.used_s > idle_s
            if is_idle or child.reading.done():
                self.stop(program, name)

    async def close(self) -> None:
        for program, name in list(self._running):
            self.stop(program, name)
        if self._chores:
            await asyncio.wait(self._chores, timeout=10)

    def _make_room(self) -> None:
        """Many clients never end their sessions, so one that is out of use gives way."""
        self.reap()
        if len(self._running) < self._most:
            return
        spare = [k for k, c in self._running.items() if _is_spare(c)]
        if not spare:
            raise Unreachable(f"cannot be started while {self._most} others run. Close a session")
        self.stop(*min(spare, key=lambda key: self._running[key].used_s))

    def _keep(self, task: asyncio.Task[None]) -> None:
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)


@dataclass(eq=False)
class Program:
    """The link to a server that has a `command`."""

    children: Children
    entry: McpServer
    hidden: Collection[str]
    """What its variables stood for, which no log may show."""
    is_retired: bool = False

    @asynccontextmanager
    async def open(self, sending: Sending) -> AsyncIterator[Reply]:
        children, session = self.children, sending.session
        if session:
            if (child := children.find(self, session)) is None or self.is_retired:
                raise no_such_session()
        elif sending.message.method == "initialize":
            child = await children.start(self, session := secrets.token_hex(16), is_shared=False)
        else:
            self.check(sending)
            child = await children.start(self, sending.owner, is_shared=True)
        if sending.verb == "DELETE":
            children.stop(self, session)
            yield Reply(200, _nothing())
        else:
            async with child.open(sending) as reply:
                yield replace(reply, session=session)

    def check(self, sending: Sending) -> None:
        if sending.session:
            if not self.children.find(self, sending.session):
                raise no_such_session()
        elif sending.verb != "POST":
            raise Invalid(f"{sending.verb} needs the header Mcp-Session-Id.", status=405)
        elif not sending.message.is_stateless:
            raise Invalid("This needs the header Mcp-Session-Id. Send `initialize` for one.")

    async def abandon(self, sending: Sending) -> None:
        pass

    async def log_errors(self, process: Process) -> None:
        assert process.errors
        hidden = {line for value in self.hidden for line in value.splitlines() if line}
        while not process.errors.at_eof():
            with suppress(ValueError):  # An endless line is dropped.
                text = (await process.errors.readline()).decode(errors="replace").rstrip()
                for value in sorted(hidden, key=len, reverse=True):
                    text = text.replace(value, "[SECRET]")
                if text:
                    log.info("MCP server %s says: %r", self.entry.name, text[:2000])


def _is_spare(child: Child) -> bool:
    return not child.users and (child.is_shared or time.monotonic() - child.used_s > SPARE_S)


async def _nothing() -> AsyncIterator[Event]:
    events: tuple[Event, ...] = ()
    for event in events:
        yield event
