"""One request's way through the gateway, whichever door it came in by."""

import time

from msgspec.structs import replace

from haltwire.dialects.mcp import messages
from haltwire.dialects.mcp.headers import passed_on
from haltwire.dialects.mcp.messages import CALL, CANCELLED, Invalid, Message
from haltwire.dialects.mcp.streams import Event
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Outcome
from haltwire.runtime.interrupts import Interrupted
from haltwire.runtime.mcp import held, wording
from haltwire.runtime.mcp.admission import arguments_of, continues
from haltwire.runtime.mcp.calls import Call
from haltwire.runtime.mcp.links import Reply, Sending, Unreachable, no_such_session
from haltwire.runtime.mcp.screening import screened
from haltwire.runtime.mcp.visit import Visit
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.recording.tools import ToolTake


class Exchange:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._client = visit.client
        self._gateway = visit.gateway
        self._call: Call | None = None
        self._sending: Sending | None = None
        self._take: ToolTake | None = None
        self._was_sent = False
        self._can_resume = False

    async def run(self, body: bytes) -> None:
        """Whatever happens is told to the client. The visitor may be known from memory."""
        visit = self._visit
        try:
            await self._serve(body)
        except Invalid as invalid:
            await self._client.begin(invalid.status, "application/json", "")
            reply = messages.error_reply(visit.message.id, invalid.code, str(invalid))
            await self._client.send(Event.of(reply))
        except Refused as refused:
            if refused.code == "unauthorized" and not self._was_sent:
                raise
            await self._refuse(refused)
        except Unreachable as fault:
            self._end(Outcome.FAILED if self._was_sent else Outcome.UNSENT)
            await self._refuse(wording.unreachable(str(fault)))
        except Interrupted as interrupted:
            await self._cut(interrupted.outcome)
        finally:
            self._end(Outcome.FAILED)
            await self._close_take()

    async def _serve(self, body: bytes) -> None:
        visit, governor, watch = self._visit, self._gateway.governor, self._gateway.watch
        if self._client.verb == "POST":
            visit.message = await off_loop(len(body), messages.read_request, body)
        message, live = visit.message, visit.live
        if message.method != CALL:  # The command that judges a call checks its caller too.
            await visit.identify()
        visit.run_id = await governor.run_meant(visit.visitor.caller, self._client.named_run)
        sending = await self._address(body)
        stands_by = sending.verb == "GET" and bool(visit.connection)
        if message.method == CANCELLED:
            await visit.withdraw(message.param("requestId"))
        elif message.is_request or (sending.verb == "GET" and not stands_by):
            governor.check_capacity(len(watch.lives) - watch.standing_by)
        if message.is_request:
            if (name := visit.request_name(message.id)) not in watch.lives:
                live.name = name
            elif visit.session:
                raise Invalid("A request with this `id` is still open. Give each one its own.")
        watch.lives[live.name] = live
        watch.standing_by += stands_by
        try:
            await self._answer(sending)
        finally:
            del watch.lives[live.name]
            watch.standing_by -= stands_by

    async def _answer(self, sending: Sending) -> None:
        visit, message = self._visit, sending.message
        if message.method == CALL:
            visit.server.link.check(sending)
            if earlier := await self._held_answer() or await self._recorded_answer():
                await self._client.begin(200, "application/json", "")
                await self._client.send(Event.of(earlier))
                return
            self._call, sending = await Call.admit(visit, sending)
            if self._take:
                await self._take.begin(self._call.side_effect)
            visit.live.is_gone = self._hangs_up_on_call
        elif message.method in ("tasks/result", "tasks/get"):
            name = visit.name_for("task", message.param("taskId"))
            self._call = await Call.recall(visit, name)
        self._sending = sending
        await self._relay(sending)

    async def _held_answer(self) -> Message | None:
        visit, params = self._visit, self._visit.message.params or {}
        if not await held.is_possible(visit) or "task" in params or continues(params):
            return None
        _, arguments = await arguments_of(params)
        if (kept := await held.find(visit, arguments)) is None:
            return None
        self._was_sent = True
        return await held.take(visit, kept)

    async def _recorded_answer(self) -> Message | None:
        self._take = await ToolTake.of(self._visit)
        return await self._take.replay() if self._take else None

    async def _address(self, body: bytes) -> Sending:
        visit, given, seals = self._visit, self._client.headers, self._gateway.seals
        headers = passed_on(given, visit.message)
        if sealed := given.get("Mcp-Session-Id"):
            visit.session = seals.unseal(sealed, *self._context("session"))
            if not visit.session:
                raise no_such_session()
        owner = visit.visitor.caller.name, visit.run_id
        if self._client.verb == "GET" and (sealed := given.get("Last-Event-ID")):
            name, _, event_id = seals.unseal(sealed, *self._context(visit.session)).partition(".")
            if not event_id:
                raise Invalid("That Last-Event-ID is not one of this session's. Leave it out.")
            headers["last-event-id"] = event_id
            self._call = await Call.recall(visit, name) if name else None
        return Sending(self._client.verb, visit.message, body, headers, visit.session, owner)

    async def _relay(self, sending: Sending) -> None:
        visit, live, message = self._visit, self._visit.live, sending.message
        is_standing = sending.verb == "GET" or message.method == "subscriptions/listen"
        live.heard_s = None if is_standing else time.monotonic()
        with live:
            async with visit.server.link.open(sending) as reply:
                self._was_sent = True
                await self._begin(reply)
                answer = await self._await_answer(reply, is_standing)
        self._sending = None
        if answer and await self._pass_on(answer, self._call):
            return
        if message.is_request and reply.status == 200 and not (is_standing or self._can_resume):
            raise Unreachable("ended its reply with no answer that can be read")

    async def _await_answer(self, reply: Reply, is_standing: bool) -> Event | None:
        """Passes on whatever comes before it."""
        async for event in reply.events:
            if is_standing:  # Keys and rules can change while it stands.
                await self._visit.identify()
            else:
                self._visit.live.heard_s = time.monotonic()
            is_last = event.message.is_response if event.message else not reply.is_stream
            if is_last and (self._client.verb != "GET" or self._call):
                return event
            await self._pass_on(event, None)
        return None

    async def _begin(self, reply: Reply) -> None:
        sealed = ""
        if reply.session:
            sealed = self._gateway.seals.seal(reply.session, *self._context("session"))
            self._visit.session = self._visit.session or reply.session
        self._client.is_underway()
        await self._client.begin(reply.status, reply.content_type, sealed)

    async def _pass_on(self, event: Event, call: Call | None) -> bool:
        """Gives whether there was any data that the client may see."""
        visit, message = self._visit, event.message
        if event.id:
            name = self._call.make_resumable() if self._call else ""
            self._can_resume = True
            event.id = self._gateway.seals.seal(f"{name}.{event.id}", *self._context(visit.session))
        if message and message.method == "notifications/tools/list_changed" and self._sending:
            self._gateway.hints.forget(visit.server, self._sending)
        try:
            shown = await screened(visit, call, event) if event.data else event
        except Refused as refused:
            if not (message and message.is_response) or visit.message.is_request:
                raise
            error = wording.refusal(visit.server, Message(id=message.id), refused, was_sent=True)
            shown = replace(Event.of(error), id=event.id)
        if call and self._take and shown.message:
            await self._take.keep(shown.message)
        await self._client.send(shown)
        return bool(shown.data)

    def _hangs_up_on_call(self) -> bool:
        """After a handshake a hang-up is no cancel, so the call is seen to its outcome."""
        return self._client.is_gone() and (self._can_resume or self._visit.message.is_stateless)

    async def _cut(self, outcome: Outcome) -> None:
        visit = self._visit
        if outcome is Outcome.DISCONNECTED:
            if visit.live.is_withdrawn or visit.message.is_stateless:
                self._end("withdrawn", for_good=visit.live.is_withdrawn)
            return
        self._end(outcome, for_good=outcome is not Outcome.SHUTDOWN)
        if self._sending and visit.message.is_request:
            self._was_sent = True
            self._gateway.meanwhile(visit.server.link.abandon(self._sending))
        await self._refuse(wording.interrupted(visit.run_id, outcome))

    async def _refuse(self, refused: Refused) -> None:
        visit = self._visit
        await self._close_take()
        if self._client.verb == "GET" and self._was_sent:
            return
        is_answer = visit.message.is_request
        if not is_answer and refused.code != "provider_error":
            raise refused
        await self._client.begin(200 if is_answer else 502, "application/json", "")
        reply = wording.refusal(visit.server, visit.message, refused, was_sent=self._was_sent)
        await self._client.send(Event.of(reply))

    async def _close_take(self) -> None:
        if self._take:
            await self._take.close()

    def _end(self, outcome: str, *, for_good: bool = False) -> None:
        if self._call and for_good:
            self._call.end(outcome)
        elif self._call:
            self._call.leave(outcome)

    def _context(self, purpose: str) -> tuple[str, ...]:
        return purpose, self._visit.server.name, self._visit.visitor.caller.name
