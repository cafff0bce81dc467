"""The SDK's socket. It serves one exchange at a time, and another after each that ends well.

A handshake costs more than a hold does, so a client keeps its sockets. Each exchange is let in
afresh, and can be for another run and key.
"""

import asyncio
from contextlib import suppress

from aiohttp import web
from msgspec import json
from multidict import CIMultiDict

from haltwire.kernel.errors import Refused
from haltwire.runtime.access import FORWARDING_HEADERS
from haltwire.server.api.door import Api
from haltwire.server.direct import DirectCall, Line
from haltwire.server.guard import IS_CONTROL
from haltwire.wire import gate as wire

PATH = "/v1/runs/{id:[^/]+}/calls"
SILENCE_S = 60

Opener = wire.Hold | wire.Screen | wire.Post | wire.Next
_OPENER = json.Decoder(Opener)


class Sockets:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._idle: set[Line] = set()

    def mount(self, app: web.Application) -> None:
        app.router.add_get(PATH, self._serve)
        app.on_shutdown.append(self._hang_up)

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        request[IS_CONTROL] = True
        line = Line(request)
        if not line.socket.can_prepare(request):
            raise no_upgrade()
        await line.socket.prepare(request)
        with suppress(ConnectionError, TimeoutError):
            try:
                await DirectCall(self._api, line).let_in()  # A stranger gets no socket.
                while True:
                    await self._answer(line, await self._next_message(line))
            except Refused as refused:
                await line.refuse(refused)
        return line.socket

    async def _next_message(self, line: Line) -> Opener:
        self._idle.add(line)
        try:
            async with asyncio.timeout(SILENCE_S):
                opener: Opener = await line.receive(_OPENER)
                return opener
        except TimeoutError:
            line.hang_up()
            raise
        finally:
            self._idle.discard(line)

    async def _answer(self, line: Line, asked: Opener) -> None:
        match asked:
            case wire.Next():
                line.run_id, line.headers = asked.run, _headers_with(asked.key, line.request)
            case wire.Post():
                await line.send(await DirectCall(self._api, line).post(asked))
            case _:
                await DirectCall(self._api, line).serve(asked)

    async def _hang_up(self, _: web.Application) -> None:
        for line in list(self._idle):
            line.hang_up()


def no_upgrade() -> Refused:
    remedy = "Ask for an upgrade, and have any reverse proxy pass that header on."
    return Refused("bad_request", f"This route speaks WebSocket. {remedy}")


def _headers_with(key: str, request: web.Request) -> CIMultiDict[str]:
    """With any that show that the caller is not on this machine, where it could do without one."""
    kept = {name: request.headers[name] for name in FORWARDING_HEADERS if name in request.headers}
    return CIMultiDict({**kept, "X-Haltwire-Key": key})
