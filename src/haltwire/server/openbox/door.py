"""Serve OpenBox's clients, which read any error status but 401 and 403 as leave to go ahead.

So whatever goes wrong with an event, its answer is a 200 with a verdict that stops the action.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import web
from aiohttp.http import HttpProcessingError

from haltwire.kernel.errors import Refused
from haltwire.kernel.nonces import Nonce
from haltwire.runtime.access import AGENTS, Visitor
from haltwire.runtime.governor import Governor
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.openbox import answers, events, models, reading, signatures
from haltwire.runtime.openbox.visit import Visit
from haltwire.server.bodies import MIB, STALL_S, Bodies
from haltwire.server.errors import STATUS, json_response
from haltwire.store.connection import StoreDown
from haltwire.wire.openbox import Answer

MAX_BODY_BYTES = 8 * MIB
MAX_BODIES_BYTES = 128 * MIB

Handler = Callable[[web.Request, Visitor, bytes, Nonce | None], Awaitable[Answer]]


class OpenBoxDoor:
    def __init__(self, governor: Governor) -> None:
        self._governor = governor
        self._bodies = Bodies(MAX_BODY_BYTES, MAX_BODIES_BYTES)
        self._serving = 0

    async def validate(self, request: web.Request) -> web.Response:
        try:
            identify = self._governor.access.identify
            visitor = await identify(request.headers, AGENTS, checks_signature=True)
            await signatures.use_up(self._governor.store, self._verify(request, visitor, b""))
        except signatures.Unproven as refused:
            return _turned_away(refused)
        return json_response({"valid": True, "agent_name": visitor.caller.key})

    async def evaluate(self, request: web.Request) -> web.Response:
        answer = await self._serve(request, self._evaluate)
        if isinstance(answer, Refused):
            if STATUS.get(answer.code) in (401, 403):
                return _turned_away(answer)
            answer = answers.to_refusal(answer)
        return json_response(answer)

    async def poll(self, request: web.Request) -> web.Response:
        answer = await self._serve(request, self._poll)
        if isinstance(answer, Refused):
            if (status := STATUS.get(answer.code)) in (401, 403):
                return _turned_away(answer)
            # An approval outlives an outage, and so should the wait for it.
            pending = Answer("require_approval", answer.message)
            answer = pending if status == 503 else answers.to_refusal(answer)
        answer.action = answer.verdict
        return json_response(answer)

    async def _evaluate(
        self, request: web.Request, visitor: Visitor, body: bytes, nonce: Nonce | None
    ) -> Answer:
        event = await off_loop(len(body), reading.read_event, body)
        visit = Visit(self._governor, request.headers, visitor, event)
        # What has been spent must find room to be charged, and what will be sent, to be masked.
        if not (models.is_ended_by(event) or models.starts_regardless(visit, event)):
            self._check_room(self._governor.settings.max_calls)
        try:
            await signatures.use_up(self._governor.store, nonce)
            return await events.evaluate(visit, event, len(body))
        except StoreDown:
            models.owe(visit, event)
            raise

    async def _poll(
        self, request: web.Request, visitor: Visitor, body: bytes, nonce: Nonce | None
    ) -> Answer:
        await signatures.use_up(self._governor.store, nonce)
        ids = await off_loop(len(body), reading.read_poll, body)
        return await events.poll(Visit(self._governor, request.headers, visitor, ids))

    async def _serve(self, request: web.Request, handler: Handler) -> Answer | Refused:
        governor, body = self._governor, b""
        self._serving += 1
        try:
            self._check_room(2 * governor.settings.max_calls)
            visitor = await governor.access.identify(
                request.headers, AGENTS, from_memory=True, checks_signature=True
            )
            body = await self._bodies.read(request)
            nonce = await off_loop(len(body), self._verify, request, visitor, body)
            return await handler(request, visitor, body, nonce)
        except Refused as refused:
            if refused.code != "unauthorized":
                await _hear_out(request)
            return refused
        finally:
            self._serving -= 1
            self._bodies.release(len(body))

    def _check_room(self, places: int) -> None:
        if self._serving > places:
            problem = "haltwire is serving as many events as it takes at once."
            raise Refused("overloaded", f"{problem} Try again shortly.")

    def _verify(self, request: web.Request, visitor: Visitor, body: bytes) -> Nonce | None:
        if visitor.signer is None:
            return None
        signed = request.method, request.path, request.headers, body
        return signatures.verify(visitor.signer, *signed, self._governor.store.clock())


def _turned_away(refused: Refused) -> web.Response:
    cause = refused.reason_code if isinstance(refused, signatures.Unproven) else refused.code
    body = {"code": refused.code, "reason_code": cause, "message": refused.message}
    return json_response(body, STATUS[refused.code])


async def _hear_out(request: web.Request) -> None:
    """A client that is cut off while it is still sending sees an outage, and not the verdict."""
    with suppress(TimeoutError, ConnectionError, HttpProcessingError, web.RequestPayloadError):
        async with asyncio.timeout(STALL_S):
            await request.release()
