"""The door for `haltwire mcp` on another machine, or with no way into the ledger."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from aiohttp import WSMsgType, web
from msgspec import json

from haltwire.dialects.decoding import UNREADABLE, unreadable
from haltwire.kernel.errors import Refused
from haltwire.runtime.access import AGENTS
from haltwire.runtime.mcp.gateway import Gateway
from haltwire.runtime.mcp.links import MAX_REPLY_BYTES
from haltwire.runtime.mcp.pipes import EXIT_S
from haltwire.runtime.refusals import shutting_down
from haltwire.server.guard import IS_CONTROL
from haltwire.server.mcp.wrapping import Wrapping
from haltwire.server.sockets import no_upgrade
from haltwire.wire.gate import Refusal
from haltwire.wire.wrapping import PATH, Frame, Wrapped

OPENING_S = 10


class WrapperSockets:
    """An idle one takes no call's place, so they have a count of their own, with the same limit."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._open: set[_Session] = set()

    def mount(self, app: web.Application) -> None:
        app.router.add_get(PATH, self._serve)
        app.on_shutdown.append(self._hang_up)

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        request[IS_CONTROL] = True
        governor = self._gateway.governor
        await governor.access.identify(request.headers, AGENTS)
        if governor.closing:
            raise shutting_down()
        if (count := len(self._open)) >= governor.settings.max_calls:
            problem = f"haltwire has {count} of `haltwire mcp` connected, which is all it takes."
            raise Refused("overloaded", f"{problem} Close some clients.")
        socket = web.WebSocketResponse(compress=False, max_msg_size=MAX_REPLY_BYTES + 3)
        if not socket.can_prepare(request):
            raise no_upgrade()
        await socket.prepare(request)
        self._open.add(session := _Session(socket))
        try:
            await session.serve(self._gateway, request)
        except Refused as refused:
            session.end(refused)
        finally:
            self._open.remove(session)
            await session.close()
        return socket

    async def _hang_up(self, _: web.Application) -> None:
        for session in self._open:
            session.end(shutting_down())


class _Session:
    """Frames in and out, for the two sides that share the socket."""

    def __init__(self, socket: web.WebSocketResponse) -> None:
        self.is_closed = False
        self._socket = socket
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self.drain = self._outbox.join
        self._tasks = [asyncio.create_task(self._send_all())]
        self._client, self._server = _Client(self), _Server(self)

    async def serve(self, gateway: Gateway, request: web.Request) -> None:
        async with Wrapping.opened(gateway, await self._opening(), request.headers) as wrapping:
            self._tasks.append(asyncio.create_task(self._receive_all()))
            await wrapping.serve(self._client, self._server)
        self.end()

    def send(self, kind: Frame, content: bytes = b"") -> None:
        if not self.is_closed:
            self._outbox.put_nowait(kind + content)

    def end(self, why: Refused | None = None) -> None:
        self.send(Frame.END, json.encode(Refusal(why.code, why.message)) if why else b"")
        self.is_closed = True
        self._client.hear(b"")
        self._server.hear(b"")

    async def close(self) -> None:
        self.is_closed = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self.drain(), EXIT_S)
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        while not self._outbox.empty():  # Or an exchange would wait for ever to be heard.
            self._outbox.get_nowait()
            self._outbox.task_done()

    async def _opening(self) -> Wrapped:
        with suppress(TimeoutError):
            message = await self._socket.receive(OPENING_S)
            if message.type is WSMsgType.BINARY and message.data[:1] == Frame.OPEN:
                try:
                    return json.decode(message.data[1:], type=Wrapped)
                except UNREADABLE as error:
                    raise unreadable(error) from None
        raise _out_of_turn()

    async def _send_all(self) -> None:
        while True:
            frame = await self._outbox.get()
            try:
                with suppress(ConnectionError):
                    await self._socket.send_bytes(frame)
            finally:
                self._outbox.task_done()

    async def _receive_all(self) -> None:
        """It never waits for the client's turn, which can need an answer from the server."""
        while (message := await self._socket.receive()).type is WSMsgType.BINARY:
            match message.data[:1]:
                case Frame.SERVER:
                    self._server.hear(message.data[1:])
                case Frame.TOO_LONG:
                    self._server.hear(None)
                case Frame.CLIENT if self._client.has_turn:
                    self._client.hear(message.data[1:])
                case _:
                    break
            await self.drain()  # Whoever does not read is not heard.
        self.end(_out_of_turn())


class _Client:
    def __init__(self, session: _Session) -> None:
        self.has_turn = False
        self._session = session
        self._take: Callable[[bytes], None]
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @property
    def is_closed(self) -> bool:
        return self._session.is_closed

    def hear(self, line: bytes) -> None:
        self.has_turn = False
        if self._ended.done():
            return
        if line:
            self._take(line)
        else:
            self._ended.set_result(None)

    def listen(self, take: Callable[[bytes], None]) -> "asyncio.Future[None]":
        self._take = take
        self.ask_next()
        return self._ended

    def ask_next(self) -> None:
        self.has_turn = True
        self._session.send(Frame.NEXT)

    async def write(self, line: bytes) -> None:
        self._session.send(Frame.CLIENT, line)
        await self._session.drain()

    def warn(self, text: str) -> None:
        self._session.send(Frame.WARN, text.encode())

    def dismiss(self, why: Refused) -> None:
        self._session.end(why)


class _Server:
    def __init__(self, session: _Session) -> None:
        self.drain = session.drain
        self._session = session
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._ended = asyncio.Event()

    def hear(self, line: bytes | None) -> None:
        """None stands for one that was too long."""
        if not self._ended.is_set():
            self._lines.put_nowait(line)
        if not line:
            self._ended.set()

    async def read(self) -> bytes:
        if (line := await self._lines.get()) is None:
            raise ValueError
        return line

    def write(self, line: bytes) -> bool:
        self._session.send(Frame.SERVER, line)
        return not self._ended.is_set()

    async def stop(self, patience_s: float) -> None:
        self._session.send(Frame.STOP, json.encode(patience_s))
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ended.wait(), patience_s + EXIT_S)


def _out_of_turn() -> Refused:
    problem = "That is not what `haltwire mcp` would send. Give it and the daemon the same version."
    return Refused("bad_request", problem)
