"""Hold and settle, for a model call that bypasses the proxy.

The call has a WebSocket to itself for as long as it lasts. That makes it a flight like any other:
a cancel reaches its client at once, and a client that dies is charged its hold at once.
"""

import asyncio
import math
import time
from collections.abc import Mapping
from functools import partial
from typing import TypeVar

from aiohttp import WSMsgType, web
from msgspec import Raw, json

from haltwire.dialects import direct
from haltwire.dialects.chat import Chat
from haltwire.dialects.decoding import UNREADABLE, unreadable
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.events import Outcome
from haltwire.kernel.verdicts import Door
from haltwire.loops import may_go_unawaited
from haltwire.runtime import refusals
from haltwire.runtime.access import AGENTS, Visitor
from haltwire.runtime.flight import Flight
from haltwire.runtime.guarding import ahead
from haltwire.runtime.guarding.asker import Asker
from haltwire.runtime.guarding.screening import Screening
from haltwire.runtime.interrupts import Interrupted
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.reports import find_run
from haltwire.server.api.door import Api
from haltwire.server.errors import STATUS
from haltwire.server.streams import is_connected
from haltwire.wire import gate as wire

Message = TypeVar("Message")

LAST_WORD_S = 2
"""How long a client that is told to stop has to say what the call had used."""

_REPORT = json.Decoder(wire.Settle | wire.Progress)


class Line:
    """A socket, and the run and key that it speaks for just now."""

    def __init__(self, request: web.Request) -> None:
        self.request = request
        self.socket = web.WebSocketResponse(compress=False, max_msg_size=wire.MAX_MESSAGE_BYTES)
        self.run_id = request.match_info["id"]
        self.headers: Mapping[str, str] = request.headers

    async def receive(self, decoder: json.Decoder[Message]) -> Message:
        message = await self.socket.receive()
        if message.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
            raise ConnectionResetError
        try:
            return decoder.decode(message.data)
        except UNREADABLE as error:
            raise unreadable(error) from None

    async def send(self, message: object) -> None:
        await self.socket.send_frame(json.encode(message), WSMsgType.TEXT)

    async def refuse(self, refused: Refused) -> None:
        refusal = wire.Refusal(refused.code, refused.message, refused.halted, STATUS[refused.code])
        refusal.denied = isinstance(refused, refusals.Unapproved)
        if isinstance(refused, refusals.Undecided):
            refusal.approval_id = refused.approval_id
        await self.send(refusal)

    def is_gone(self) -> bool:
        return not is_connected(self.request)

    def hang_up(self) -> None:
        """With no goodbye, which a client that is not reading would not answer."""
        if transport := self.request.transport:
            transport.close()


class DirectCall:
    def __init__(self, api: Api, line: Line) -> None:
        self._api = api
        self._governor = governor = api.governor
        self._line = line
        self._run_id = line.run_id
        self._identify = partial(governor.access.identify, line.headers, AGENTS)

    async def let_in(self) -> Visitor:
        visitor = await self._identify(from_memory=True)
        if visitor.caller.scope != self._run_id:
            await self._governor.store.read(find_run, visitor.caller, self._run_id)
        return visitor

    async def serve(self, asked: wire.Hold | wire.Screen) -> None:
        governor = self._governor
        governor.guarded += 1
        try:
            governor.check_capacity()
            visitor = await self.let_in()
            if isinstance(asked, wire.Screen):
                await self._line.send(await self._screen(visitor, asked))
            else:
                await self._fly(asked, *await self._admit(visitor, asked))
        finally:
            governor.guarded -= 1

    async def post(self, asked: wire.Post) -> wire.Posted:
        line = self._line
        about = line.request, line.headers, line.run_id, asked.route, bytes(asked.body)
        return wire.Posted(Raw(await self._api.post(*about)))

    async def _screen(self, visitor: Visitor, asked: wire.Screen) -> wire.Screened:
        while visitor.registry.bears_on_models:
            case = self._governor.referee.case(visitor, self._run_id, Door.DIRECT)
            try:
                return await ahead.screen(case, asked, self._asker(asked.wait_seconds))
            except Stale:
                visitor = await self._identify()
        return wire.Screened()

    def _asker(self, wait_s: float | None, screening: str = "") -> Asker:
        wait_s = math.inf if wait_s is None else wait_s
        return Asker(self._identify, self._line.is_gone, {}, wait_s, screening)

    async def _admit(self, visitor: Visitor, hold: wire.Hold) -> tuple[Flight, dict[int, str]]:
        governor, asked = self._governor, direct.as_request(hold)
        asker = self._asker(hold.wait_seconds, hold.screening)
        while True:
            try:
                body, edits = asked, {}
                if visitor.registry.bears_on_models:
                    case = governor.referee.case(visitor, self._run_id, Door.DIRECT)
                    screening = Screening(case, await case.rules(), Chat, hold.model, asker)
                    if (body := await screening.of(asked, [])) is not asked:
                        edits = await off_loop(len(body), direct.edits_in, body, hold)
                flight = await governor.admit_direct(
                    body, hold, visitor, self._run_id, self._line.is_gone
                )
                return flight, edits
            except Stale:
                visitor = await self._identify()

    async def _fly(self, hold: wire.Hold, flight: Flight, edits: dict[int, str]) -> None:
        outcome, limit = Outcome.UNSENT, flight.hold.output_limit
        then, posting = None, None
        try:
            await self._line.send(wire.Held(flight.hold.id, limit, edits))
            outcome, flight.sent_s = Outcome.LOST, time.monotonic()
            try:
                with flight:
                    settle = await self._report(flight)
                outcome = Outcome(settle.outcome)
            except Interrupted as interrupted:
                outcome = interrupted.outcome
                await self._line.refuse(refusals.interrupted(self._run_id, outcome, waiting=False))
                async with asyncio.timeout(LAST_WORD_S):
                    settle = await self._report(flight)
                outcome = outcome if settle.outcome == "failed" else Outcome(settle.outcome)
            flight.is_streaming = settle.streamed_bytes is not None
            direct.read_report(flight.meter, settle, hold)
            if (then := settle.then) and not flight.lacks_input_count(outcome):
                # It starts once the charge is queued, so it is judged after that, in one commit.
                posting = asyncio.create_task(self.post(then))
                may_go_unawaited(posting)
        finally:
            await self._governor.land(flight, outcome)
        await self._line.send(wire.Settled())
        if then:
            await self._line.send(await (posting or self.post(then)))

    async def _report(self, flight: Flight) -> wire.Settle:
        while isinstance(report := await self._line.receive(_REPORT), wire.Progress):
            flight.heard = True
        return report
