"""Hold and settle, for a model call that bypasses the proxy.

The call has a WebSocket to itself for as long as it lasts. That makes it a flight like any other:
a cancel reaches its client at once, and a client that dies is charged its hold at once. Opening
a socket costs as much as a hold, so one whose call was settled can carry the next.
"""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import TypeVar

from aiohttp import WSMsgType, web
from msgspec import json

from haltwire.dialects import direct
from haltwire.dialects.chat import Chat
from haltwire.dialects.decoding import UNREADABLE, unreadable
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.events import Outcome
from haltwire.kernel.verdicts import Door
from haltwire.runtime import refusals
from haltwire.runtime.access import AGENTS, Visitor
from haltwire.runtime.flight import Flight, Interrupted
from haltwire.runtime.governor import Governor
from haltwire.runtime.guarding.asker import Asker
from haltwire.runtime.guarding.screening import Screening
from haltwire.runtime.referee import off_loop
from haltwire.runtime.reports import find_run
from haltwire.server.errors import STATUS
from haltwire.server.guard import IS_CONTROL
from haltwire.server.streams import is_connected
from haltwire.wire import gate as wire

Message = TypeVar("Message")

PATH = "/v1/runs/{id:[^/]+}/calls"
FIRST_WORD_S = 60
LAST_WORD_S = 2
"""How long a client that is told to stop has to say what the call had used."""

_HOLD = json.Decoder(wire.Hold)
_REPORT = json.Decoder(wire.Settle | wire.Progress)


def add_routes(governor: Governor, app: web.Application) -> None:
    idle: set[asyncio.Timeout] = set()

    async def serve(request: web.Request) -> web.StreamResponse:
        return await _DirectCalls(governor, request, idle).serve()

    async def hang_up(_: web.Application) -> None:
        for timer in idle:
            if not timer.expired():
                timer.reschedule(0)

    app.router.add_get(PATH, serve)
    app.on_shutdown.append(hang_up)


class _DirectCalls:
    def __init__(
        self, governor: Governor, request: web.Request, idle: set[asyncio.Timeout]
    ) -> None:
        self._idle = idle
        self._governor = governor
        self._request = request
        self._run_id = request.match_info["id"]
        self._identify = partial(governor.access.identify, request.headers, AGENTS)
        self._socket = web.WebSocketResponse(compress=False, max_msg_size=wire.MAX_MESSAGE_BYTES)

    async def serve(self) -> web.StreamResponse:
        governor, request = self._governor, self._request
        request[IS_CONTROL] = True
        if not self._socket.can_prepare(request):
            raise Refused("bad_request", "This route speaks WebSocket. Ask for an upgrade.")
        await self._socket.prepare(request)
        with suppress(ConnectionError, TimeoutError):
            try:
                governor.check_capacity()
                visitor = await self._identify(from_memory=True)
                if visitor.caller.scope != self._run_id:
                    await governor.store.read(find_run, visitor.caller, self._run_id)
                while True:
                    await self._serve_call(await self._next_hold())
            except Refused as refused:
                await self._refuse(refused)
        return self._socket

    async def _next_hold(self) -> wire.Hold:
        self._idle.add(timer := asyncio.timeout(FIRST_WORD_S))
        try:
            async with timer:
                return await self._receive(_HOLD)
        except TimeoutError:
            if transport := self._request.transport:
                transport.close()  # Its client is not reading, and would not answer a goodbye.
            raise
        finally:
            self._idle.remove(timer)

    async def _serve_call(self, hold: wire.Hold) -> None:
        self._governor.guarded += 1
        try:
            self._governor.check_capacity()
            visitor = await self._identify(from_memory=True)  # Its key may be revoked by now.
            await self._fly(hold, *await self._admit(visitor, hold))
        finally:
            self._governor.guarded -= 1

    async def _admit(self, visitor: Visitor, hold: wire.Hold) -> tuple[Flight, dict[int, str]]:
        governor, asked = self._governor, direct.as_request(hold)
        asker = Asker(self._identify, self._is_gone, {})
        while True:
            try:
                body, edits = asked, {}
                if visitor.registry.bears_on_models:
                    case = governor.referee.case(visitor, self._run_id, Door.DIRECT)
                    screening = Screening(case, await case.rules(), Chat, hold.model, asker)
                    if (body := await screening.of(asked, [])) is not asked:
                        edits = await off_loop(len(body), direct.edits_in, body, hold)
                flight = await governor.admit_direct(
                    body, hold, visitor, self._run_id, self._is_gone
                )
                return flight, edits
            except Stale:
                visitor = await self._identify()

    async def _fly(self, hold: wire.Hold, flight: Flight, edits: dict[int, str]) -> None:
        outcome, limit = Outcome.UNSENT, flight.hold.output_limit
        try:
            await self._send(wire.Held(flight.hold.id, limit, edits))
            outcome, flight.sent_s = Outcome.LOST, time.monotonic()
            try:
                with flight:
                    settle = await self._report(flight)
                outcome = Outcome(settle.outcome)
            except Interrupted as interrupted:
                outcome = interrupted.outcome
                await self._refuse(refusals.interrupted(self._run_id, outcome, waiting=False))
                async with asyncio.timeout(LAST_WORD_S):
                    settle = await self._report(flight)
                outcome = outcome if settle.outcome == "failed" else Outcome(settle.outcome)
            flight.is_streaming = settle.streamed_bytes is not None
            direct.read_report(flight.meter, settle, hold)
        finally:
            await self._governor.land(flight, outcome)
        await self._send(wire.Settled())

    async def _report(self, flight: Flight) -> wire.Settle:
        while isinstance(report := await self._receive(_REPORT), wire.Progress):
            flight.heard = True
        return report

    async def _receive(self, decoder: json.Decoder[Message]) -> Message:
        message = await self._socket.receive()
        if message.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
            raise ConnectionResetError
        try:
            return decoder.decode(message.data)
        except UNREADABLE as error:
            raise unreadable(error) from None

    async def _send(self, message: object) -> None:
        await self._socket.send_frame(json.encode(message), WSMsgType.TEXT)

    async def _refuse(self, refused: Refused) -> None:
        code = refused.code
        await self._send(wire.Refusal(code, refused.message, refused.halted, STATUS[code]))

    def _is_gone(self) -> bool:
        return not is_connected(self._request)
