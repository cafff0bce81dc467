"""One stdio client and its own stdio server, in this process's reach or behind a socket."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Protocol
from uuid import uuid4

from haltwire.dialects.mcp.messages import INVALID_REQUEST, error_reply
from haltwire.dialects.mcp.streams import Event
from haltwire.kernel.accounts import Budget
from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Outcome
from haltwire.kernel.lifecycle import Finish, OpenRun
from haltwire.runtime.access import AGENTS, Visitor
from haltwire.runtime.mcp.child import Child
from haltwire.runtime.mcp.exchange import Exchange
from haltwire.runtime.mcp.gateway import Gateway
from haltwire.runtime.mcp.links import MAX_BODIES_BYTES, MAX_REQUEST_BYTES
from haltwire.runtime.mcp.pipes import EXIT_S, Pipes
from haltwire.runtime.mcp.servers import Server
from haltwire.runtime.mcp.visit import Visit
from haltwire.wire.wrapping import Wrapped

RETRY_S = 1


class Front(Protocol):
    """The client's side."""

    @property
    def is_closed(self) -> bool: ...

    def listen(self, take: Callable[[bytes], None]) -> "asyncio.Future[None]":
        """Gives each line once `ask_next` has been called for the one before, until they end."""

    def ask_next(self) -> None: ...

    def write(self, line: bytes) -> Awaitable[None]:
        """It does not raise if the client is gone."""

    def warn(self, text: str) -> None:
        """Of a message that can have no answer."""

    def dismiss(self, why: Refused) -> None:
        """Its key is no longer valid, so no later message will get an answer either."""


class Wrapping:
    def __init__(
        self,
        gateway: Gateway,
        wrapped: Wrapped,
        headers: Mapping[str, str],
        visitor: Visitor,
        run_id: str,
    ) -> None:
        self.headers = headers
        self.run_id = run_id
        self._gateway = gateway
        self._wrapped = wrapped
        self._visitor = visitor
        self._connection = str(uuid4())
        self._visits: dict[asyncio.Task[None], Visit] = {}

    @classmethod
    @asynccontextmanager
    async def opened(
        cls, gateway: Gateway, wrapped: Wrapped, headers: Mapping[str, str]
    ) -> AsyncIterator["Wrapping"]:
        """A new run has no limit on time, since people keep a client open for days."""
        governor, run_id, parent_id = gateway.governor, str(uuid4()), wrapped.parent_id
        visitor = await governor.access.identify(headers, AGENTS)
        caller = visitor.caller
        if parent_id and caller.role is Role.OPERATOR:
            # An agent may have chosen the bundle, so it can only add limits.
            caller = Caller(caller.key, Role.AGENT, parent_id)
        if wrapped.run_id:
            run_id, parent_id = await governor.run_meant(visitor.caller, wrapped.run_id), ""
        budget, name = Budget(nanos=governor.settings.default_budget.nanos), f"mcp {wrapped.name}"
        about = run_id, caller, visitor.registry, budget, name
        await governor.store.submit(OpenRun(*about, policy=wrapped.policy, parent_id=parent_id))
        try:
            yield cls(gateway, wrapped, headers, visitor, run_id)
        finally:
            if not wrapped.run_id:
                await governor.store.submit(Finish(run_id, visitor.caller))

    async def serve(self, front: Front, pipes: Pipes) -> None:
        """Until the client or the server is done."""
        wrapped, child = self._wrapped, Child(pipes, is_shared=False)
        server = Server(wrapped.name, child, wrapped.read_only, trusts_hints=wrapped.trusts_hints)

        def new_visit(verb: str) -> Visit:
            client = _Client(self, front, verb)
            return Visit(self._gateway, server, client, self._visitor, self._connection)

        def take(body: bytes) -> None:
            visit = new_visit("POST")
            self._visits[task := asyncio.create_task(self._post(front, visit, body))] = visit
            task.add_done_callback(self._visits.pop)

        async def stand_by() -> None:
            """For what the server says unasked. A fault of the ledger ends that only for a time."""
            while not (child.reading.done() or self._gateway.governor.closing):
                with suppress(Refused):
                    await self._exchange(front, new_visit("GET"), b"")
                await asyncio.wait([child.reading], timeout=RETRY_S)

        standing = asyncio.create_task(stand_by())
        await asyncio.wait([front.listen(take), child.reading], return_when=asyncio.FIRST_COMPLETED)
        for visit in self._visits.values():
            if visit.live.approval_id:
                visit.live.interrupt(Outcome.SHUTDOWN)
        await child.stop(self._gateway.governor.settings.drain_s if child.is_busy else EXIT_S)
        await asyncio.wait([standing, *self._visits], timeout=EXIT_S)

    async def _post(self, front: Front, visit: Visit, body: bytes) -> None:
        self._gateway.wrapped_bytes += len(body)
        try:
            if problem := self._too_much(body):
                await front.write(error_reply(None, INVALID_REQUEST, problem).line())
            else:
                await self._exchange(front, visit, body)
        except Refused as refused:
            front.warn(refused.message)
        finally:
            self._gateway.wrapped_bytes -= len(body)
            visit.client.is_underway()

    async def _exchange(self, front: Front, visit: Visit, body: bytes) -> None:
        try:
            await Exchange(visit).run(body)
        except Refused as refused:
            if refused.code != "unauthorized":
                raise
            front.dismiss(refused)
        finally:
            self._visitor = visit.visitor

    def _too_much(self, body: bytes) -> str:
        if len(body) > MAX_REQUEST_BYTES:
            return f"The message is larger than {MAX_REQUEST_BYTES >> 20} MiB. Send less."
        if self._gateway.wrapped_bytes > MAX_BODIES_BYTES:
            return "haltwire holds as many messages as it has room for. Send this one again later."
        return ""


class _Client:
    def __init__(self, wrapping: Wrapping, front: Front, verb: str) -> None:
        self.verb = verb
        self.headers = wrapping.headers
        self.named_run = wrapping.run_id
        self._front = front
        self._holds_up_next = verb == "POST"

    def is_gone(self) -> bool:
        return self._front.is_closed

    def is_underway(self) -> None:
        """Only now may the next message follow, so that the server gets them in order."""
        if self._holds_up_next:
            self._holds_up_next = False
            self._front.ask_next()

    async def begin(self, status: int, content_type: str, session: str) -> None:
        pass

    async def send(self, event: Event) -> None:
        await self._front.write(event.data)
