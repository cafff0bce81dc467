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
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._open: set[_Wrapper] = set()

    def mount(self, app: web.Application) -> None:
        app.router.add_get(PATH, self._serve)
        app.on_shutdown.append(self._hang_up)

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        request[IS_CONTROL] = True
        governor = self._gateway.governor
        await governor.access.identify(request.headers, AGENTS)
        governor.check_capacity(len(self._open))
        socket = web.WebSocketResponse(compress=False, max_msg_size=MAX_REPLY_BYTES + 3)
        if not socket.can_prepare(request):
            raise no_upgrade()
        await socket.prepare(request)
        self._open.add(wrapper := _Wrapper(socket))
        try:
            wrapped = await wrapper.opening()
            async with Wrapping.opened(self._gateway, wrapped, request.headers) as wrapping:
                await wrapping.serve(wrapper, _Server(wrapper))
            wrapper.end()
        except Refused as refused:
            wrapper.end(refused)
        finally:
            self._open.remove(wrapper)
            await wrapper.close()
        return socket

    async def _hang_up(self, _: web.Application) -> None:
        for wrapper in self._open:
            wrapper.end(shutting_down())


class _Wrapper:
    """The client's side, and the socket that both sides share."""

    def __init__(self, socket: web.WebSocketResponse) -> None:
        self.is_closed = False
        self.servers_lines: asyncio.Queue[bytes] = asyncio.Queue()
        self.server_ended = asyncio.Event()
        self._socket = socket
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._tasks = [asyncio.create_task(self._send_all())]
        self._client_ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._expects_line = False

    async def opening(self) -> Wrapped:
        with suppress(TimeoutError):
            message = await self._socket.receive(OPENING_S)
            if message.type is WSMsgType.BINARY and message.data[:1] == Frame.OPEN:
                try:
                    return json.decode(message.data[1:], type=Wrapped)
                except UNREADABLE as error:
                    raise unreadable(error) from None
        raise _out_of_turn()

    def listen(self, take: Callable[[bytes], None]) -> "asyncio.Future[None]":
        self._tasks.append(asyncio.create_task(self._receive_all(take)))
        self.ask_next()
        return self._client_ended

    def ask_next(self) -> None:
        self._expects_line = True
        self.send(Frame.NEXT)

    async def write(self, line: bytes) -> None:
        self.send(Frame.CLIENT, line)
        await self.drain()

    def complain(self, refused: Refused) -> None:
        if refused.code == "unauthorized":  # No later message would get an answer either.
            self.end(refused)
        else:
            self.send(Frame.WARN, refused.message.encode())

    def send(self, kind: Frame, content: bytes = b"") -> None:
        if not self.is_closed:
            self._outbox.put_nowait(kind + content)

    async def drain(self) -> None:
        await self._outbox.join()

    def end(self, refused: Refused | None = None) -> None:
        self.send(
            Frame.END, json.encode(Refusal(refused.code, refused.message)) if refused else b""
        )
        self.is_closed = True
        self._end_client()
        self._end_server()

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

    async def _send_all(self) -> None:
        while True:
            frame = await self._outbox.get()
            try:
                with suppress(ConnectionError):
                    await self._socket.send_bytes(frame)
            finally:
                self._outbox.task_done()

    async def _receive_all(self, take: Callable[[bytes], None]) -> None:
        """It never waits for the client's turn, which can need an answer from the server."""
        while (message := await self._socket.receive()).type is WSMsgType.BINARY:
            kind, line = message.data[:1], message.data[1:]
            if self.is_closed:
                continue
            if kind == Frame.SERVER and not line:
                self._end_server()
            elif kind == Frame.SERVER and not self.server_ended.is_set():
                self.servers_lines.put_nowait(line)
            elif kind != Frame.CLIENT or not self._expects_line:
                break
            elif line:
                self._expects_line = False
                take(line)
            else:
                self._expects_line = False
                self._end_client()
        self.end(_out_of_turn())

    def _end_client(self) -> None:
        if not self._client_ended.done():
            self._client_ended.set_result(None)

    def _end_server(self) -> None:
        self.server_ended.set()
        self.servers_lines.put_nowait(b"")


class _Server:
    def __init__(self, wrapper: _Wrapper) -> None:
        self._wrapper = wrapper
        self.read = wrapper.servers_lines.get
        self.drain = wrapper.drain

    def write(self, line: bytes) -> bool:
        self._wrapper.send(Frame.SERVER, line)
        return not self._wrapper.server_ended.is_set()

    async def stop(self, patience_s: float) -> None:
        self._wrapper.send(Frame.STOP, json.encode(patience_s))
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wrapper.server_ended.wait(), patience_s + EXIT_S)


def _out_of_turn() -> Refused:
    problem = "That is not what `haltwire mcp` would send. Give it and the daemon the same version."
    return Refused("bad_request", problem)
