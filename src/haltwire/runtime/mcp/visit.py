"""One request to the gateway: who sent it, to which server, and under which rules."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from hashlib import sha256
from itertools import count
from typing import TypeVar

from msgspec import json

from haltwire.dialects.mcp.messages import PROGRESS, Message, request
from haltwire.dialects.mcp.streams import Event
from haltwire.kernel.approvals import State
from haltwire.kernel.checking import Checked
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.events import Outcome
from haltwire.kernel.parking import Claim, Park, Parked, StopWaiting
from haltwire.kernel.verdicts import Door
from haltwire.runtime.access import AGENTS, Visitor
from haltwire.runtime.interrupts import Interrupted
from haltwire.runtime.mcp.gateway import Gateway
from haltwire.runtime.mcp.links import Client
from haltwire.runtime.mcp.servers import Server
from haltwire.runtime.mcp.watch import Live
from haltwire.runtime.referee import Case
from haltwire.store.tables import PARKED

Result = TypeVar("Result")

BEAT_S = 5
PARKED_US = 24 * 3600 * 10**6


class Denied(Refused):
    def __init__(self, why: str, *, by_approver: bool) -> None:
        super().__init__("denied" if by_approver else "blocked_by_policy", why)


class Visit:
    def __init__(
        self,
        gateway: Gateway,
        server: Server,
        client: Client,
        visitor: Visitor,
        connection: str = "",
    ) -> None:
        """`connection` names one whose requests are numbered apart, though it has no session."""
        self.gateway = gateway
        self.store = gateway.store
        self.server = server
        self.client = client
        self.visitor = visitor
        self.connection = connection
        self.message = Message()
        self.session = ""
        self.run_id = ""
        self.live = Live(object(), client.is_gone)

    async def identify(self) -> None:
        self.visitor = await self.gateway.governor.access.identify(self.client.headers, AGENTS)

    async def ask(self, question: Callable[[Case], Awaitable[Result]]) -> Result:
        """Put something to the referee, and again if keys or policies have just changed."""
        while True:
            try:
                return await question(self.case())
            except Stale:
                await self.identify()

    def name_for(self, kind: str, handle: object) -> str:
        """What a later request can find this one by. No other caller or session gets the name."""
        context = self.server.name, self.visitor.caller.name, self.session, kind, handle
        return sha256(json.encode(context)).hexdigest()[:32]

    def park(self, name: str, call_id: str, call_json: str = "") -> "asyncio.Future[None]":
        parked = Parked(name, self.run_id, call_id, call_json, self.store.clock() + PARKED_US)
        return self.store.submit(Park(self.run_id, parked))

    async def parked(self, name: str) -> Parked | None:
        await self.store.caught_up()
        return await self.store.read(PARKED.get, name)

    async def clear(self, checked: Checked) -> None:
        """Return if the action may go ahead, which can take a person's yes."""
        if checked.approval and checked.approval.state == State.PENDING:
            why_not = await self._wait(checked)
        else:
            why_not = await self.case().clear(checked, self.client.is_gone)
        if why_not:
            raise Denied(why_not, by_approver=checked.approval is not None)

    async def withdraw(self, request_id: object) -> None:
        """Take up a client's cancel of an earlier request, in whichever process that waits.

        Its approval stays open. Clients cancel when they time out, and a person may be reading.
        """
        name = self.request_name(request_id)
        if live := self.gateway.watch.lives.get(name):
            live.is_withdrawn = True
            live.interrupt(Outcome.DISCONNECTED)
        elif waiting := await self.parked(name):
            await self.store.submit(Claim(waiting.run_id, waiting.id))

    def request_name(self, request_id: object) -> str:
        return self.name_for(
            "request", (self.session or self.connection or self.run_id, request_id)
        )

    def case(self) -> Case:
        return self.gateway.governor.referee.case(self.visitor, self.run_id, Door.MCP)

    async def _wait(self, checked: Checked) -> str:
        live, approval_id = self.live, checked.call_id
        live.approval_id, live.heard_s = approval_id, None
        self.gateway.watch.tie(live, self.run_id)
        self.client.is_underway()
        if isinstance(live.name, str):
            self.gateway.meanwhile(self.park(live.name, approval_id))
        give_up = time.monotonic() + self.gateway.governor.settings.mcp.wait_s
        beating = asyncio.create_task(self._beat(approval_id))
        try:
            with live:
                await self.case().approvals.await_decision(
                    approval_id, self.client.is_gone, give_up
                )
            await self._heed_cancel_elsewhere()
            await self.identify()  # The wait may have outlasted its key, or the rules.
            return await self.case().clear(checked, self.client.is_gone, give_up - time.monotonic())
        except (Interrupted, Refused):
            await self.store.submit(StopWaiting(self.run_id, approval_id))
            raise
        finally:
            live.approval_id = ""
            beating.cancel()

    async def _heed_cancel_elsewhere(self) -> None:
        live = self.live
        if isinstance(live.name, str) and (wait := await self.parked(live.name)) and wait.claimed:
            live.is_withdrawn = True
            raise Interrupted(Outcome.DISCONNECTED)

    async def _beat(self, approval_id: str) -> None:
        """Progress must grow, so ours stays below any that the tool will go on to report."""
        if token := self.message.meta.get("progressToken"):
            text = f"Waiting for a person to decide approval {approval_id}."
            for beat in count(1):
                params = {"progressToken": token, "progress": beat / 1e6, "message": text}
                await self.client.send(Event.of(request(PROGRESS, params)))
                await asyncio.sleep(BEAT_S)
