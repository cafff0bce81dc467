"""A stdio server around a stdio server, on the user's ledger."""

import asyncio
import os
import shutil
import signal
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from queue import SimpleQueue
from uuid import uuid4

from haltwire.dialects.mcp.messages import INVALID_REQUEST, error_reply
from haltwire.dialects.mcp.streams import Event
from haltwire.kernel.accounts import Budget
from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.errors import Refused, SetupError
from haltwire.kernel.events import Outcome
from haltwire.kernel.lifecycle import Finish, OpenRun
from haltwire.runtime.access import AGENTS, Visitor
from haltwire.runtime.environment import PREFIXES
from haltwire.runtime.governor import Governor
from haltwire.runtime.mcp.child import EXIT_S, Child
from haltwire.runtime.mcp.exchange import Exchange
from haltwire.runtime.mcp.gateway import Gateway, running_gateway
from haltwire.runtime.mcp.links import MAX_REQUEST_BYTES
from haltwire.runtime.mcp.servers import Server
from haltwire.runtime.mcp.visit import Visit
from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import OUR_PREFIXES, operator_token
from haltwire.runtime.upkeep import running_governor
from haltwire.threads import Threads


@dataclass(frozen=True)
class Wrapped:
    command: Sequence[str]
    run_id: str
    policy: str
    read_only: Sequence[str]
    trusts_hints: bool
    parent_id: str
    """The run that a new one goes under, if any."""

    @property
    def name(self) -> str:
        """The record shows none of its arguments, which may hold a key."""
        digest = sha256(os.fsencode("\0".join(self.command))).hexdigest()
        return f"{ascii(Path(self.command[0]).name)[1:-1]}:{digest[:8]}"


async def wrap(settings: Settings, wrapped: Wrapped) -> int:
    """Serve until the client or the server is done, and give the server's exit status."""
    if not shutil.which(wrapped.command[0]):
        raise SetupError(f"{wrapped.command[0]!r} is not a command that can be run. Check PATH.")
    settings = replace(settings, host="127.0.0.1")  # Nothing is bound, so no key is needed.
    async with running_governor(settings) as governor, running_gateway(governor) as gateway:
        headers = {"X-Haltwire-Key": operator_token(settings)}
        visitor = await governor.access.identify(headers, AGENTS)
        run_id = await _open_run(governor, visitor, wrapped)
        child = await Child.start(wrapped.command, _without_ours(os.environ, settings))
        server = Server(wrapped.name, child, wrapped.read_only, trusts_hints=wrapped.trusts_hints)
        try:
            await _Door(gateway, server, visitor, headers, run_id).serve(child)
        finally:
            await child.stop(0)
            await gateway.drain()
            if not wrapped.run_id:
                await governor.store.submit(Finish(run_id, visitor.caller))
    status = child.process.returncode or 0
    return status if status >= 0 else 128 - status


async def _open_run(governor: Governor, visitor: Visitor, wrapped: Wrapped) -> str:
    """With no limit on time, since people keep a client open for days."""
    run_id = await governor.run_meant(visitor.caller, wrapped.run_id or str(uuid4()))
    budget = Budget(nanos=governor.settings.default_budget.nanos)
    name, policy = f"mcp {wrapped.name}", wrapped.policy
    caller = visitor.caller
    if wrapped.parent_id:  # An agent may have chosen the bundle, so it can only add limits.
        caller = Caller(caller.key, Role.AGENT, wrapped.parent_id)
    opening = OpenRun(run_id, caller, visitor.registry, budget, name, policy=policy)
    await governor.store.submit(opening)
    return run_id


def _without_ours(environment: Mapping[str, str], settings: Settings) -> dict[str, str]:
    tokens = {settings.api_token, settings.operator_token} - {""}
    return {
        name: value
        for name, value in environment.items()
        if not (name.startswith(PREFIXES) or value.startswith(OUR_PREFIXES) or value in tokens)
    }


class _Door:
    def __init__(
        self,
        gateway: Gateway,
        server: Server,
        visitor: Visitor,
        headers: Mapping[str, str],
        run_id: str,
    ) -> None:
        self.headers = headers
        self.run_id = run_id
        self.is_closed = False
        self._gateway = gateway
        self._server = server
        self._visitor = visitor
        self._loop = asyncio.get_running_loop()
        self._writer = Threads(1, "haltwire-output")
        self._exchanges: set[asyncio.Task[None]] = set()

    async def serve(self, child: Child) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            self._loop.add_signal_handler(number, self._pass_signal, child, number)
        at_end: asyncio.Future[None] = self._loop.create_future()
        self._take(_Client(self, "GET"), b"")
        # A thread, because input may be a file or a terminal, which no event loop can wait on.
        threading.Thread(target=self._read, args=[at_end], daemon=True).start()
        await asyncio.wait([at_end, child.reading], return_when=asyncio.FIRST_COMPLETED)
        for live in self._gateway.watch.lives.values():
            if live.approval_id:
                live.interrupt(Outcome.SHUTDOWN)
        await child.stop(self._gateway.governor.settings.drain_s if child.is_busy else EXIT_S)
        if self._exchanges:
            await asyncio.wait(self._exchanges, timeout=EXIT_S)

    async def write(self, line: bytes) -> None:
        try:
            await self._writer.run(partial(_write, line))
        except OSError:
            self.is_closed = True

    def _pass_signal(self, child: Child, number: int) -> None:
        """Our client's next step is to kill us, and the server must not be left behind."""
        child.signal(number)
        self._loop.call_later(1, child.signal, signal.SIGKILL)

    def _read(self, at_end: "asyncio.Future[None]") -> None:
        # Not `sys.stdin`, whose lock this thread would still hold when Python exits.
        with suppress(RuntimeError), open(0, "rb", closefd=False) as stdin:
            with suppress(OSError):
                while line := (rest := stdin.readline(MAX_REQUEST_BYTES + 1)):
                    while len(rest) > MAX_REQUEST_BYTES and not rest.endswith(b"\n"):
                        rest = stdin.readline(MAX_REQUEST_BYTES + 1)
                    if line.strip() or len(line) > MAX_REQUEST_BYTES:
                        self._loop.call_soon_threadsafe(self._take, client := _Client(self), line)
                        client.underway.get()  # So that the server gets messages in order.
            self._loop.call_soon_threadsafe(at_end.set_result, None)

    def _take(self, client: "_Client", body: bytes) -> None:
        self._exchanges.add(task := self._loop.create_task(self._exchange(client, body)))
        task.add_done_callback(self._exchanges.discard)

    async def _exchange(self, client: "_Client", body: bytes) -> None:
        visit = Visit(self._gateway, self._server, client, self._visitor)
        try:
            if len(body) > MAX_REQUEST_BYTES:
                problem = f"The message is larger than {MAX_REQUEST_BYTES >> 20} MiB. Send less."
                await self.write(error_reply(None, INVALID_REQUEST, problem).line())
            else:
                await Exchange(visit).run(body)
        except Refused as refused:
            print(f"haltwire: {refused.message}", file=sys.stderr)
        finally:
            self._visitor = visit.visitor
            client.is_underway()


class _Client:
    def __init__(self, door: _Door, verb: str = "POST") -> None:
        self.verb = verb
        self.headers = door.headers
        self.named_run = door.run_id
        self.underway: SimpleQueue[None] = SimpleQueue()
        self._door = door

    def is_gone(self) -> bool:
        return self._door.is_closed

    def is_underway(self) -> None:
        self.underway.put(None)

    async def begin(self, status: int, content_type: str, session: str) -> None:
        pass

    async def send(self, event: Event) -> None:
        await self._door.write(event.data)


def _write(line: bytes) -> None:
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()
