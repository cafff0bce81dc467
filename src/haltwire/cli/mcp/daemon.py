"""Have a daemon govern a server that runs here. No line passes but through that daemon."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress

import aiohttp
from msgspec import json

from haltwire.cli.mcp.stdio import Stdio, running
from haltwire.cli.remote import TIMEOUT_S, Remote
from haltwire.kernel.errors import Refused, SetupError
from haltwire.runtime.mcp.links import MAX_REPLY_BYTES
from haltwire.runtime.mcp.pipes import EXIT_S, Process
from haltwire.wire.addresses import is_local
from haltwire.wire.gate import Refusal
from haltwire.wire.wrapping import PATH, Frame, Wrapped

HEARTBEAT_S = 30
"""Reverse proxies commonly end a socket that is silent for a minute."""


async def through_daemon(
    remote: Remote, wrapped: Wrapped, command: Sequence[str], tokens: Sequence[str]
) -> int:
    """Gives the server's exit status."""

    async def upgraded(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Even a redirect is a refusal, so that the key goes to this address alone."""
        if (reply := await send(request)).status == 404:
            problem = f"What answers at {remote.url} is no haltwire of this version."
            raise SetupError(f"{problem} Upgrade that daemon, or check HALTWIRE_URL.")
        if reply.status != 101:
            raise remote.refusal(reply.status, await reply.read())
        return reply

    async with aiohttp.ClientSession(
        timeout=aiohttp.ClientTimeout(TIMEOUT_S),
        trust_env=not is_local(remote.url),
        middlewares=[upgraded],
    ) as http:
        try:
            socket = await http.ws_connect(
                remote.url + PATH,
                headers={"X-Haltwire-Key": remote.key},
                heartbeat=HEARTBEAT_S,
                max_msg_size=0,
            )
        except (aiohttp.ClientError, OSError) as error:
            raise remote.unreachable(str(error) or "it took too long") from None
        async with socket:
            courier = _Courier(remote.url, socket)
            await courier.send(Frame.OPEN, json.encode(wrapped))
            await courier.receive()
            async with running(command, tokens) as process:
                await courier.carry(process)
    return process.status


class _Courier:
    def __init__(self, url: str, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._url = url
        self._socket = socket
        self._stdio = Stdio()
        self._errands: set[asyncio.Task[None]] = set()
        self._unread_bytes = 0

    async def send(self, kind: Frame, content: bytes = b"") -> None:
        with suppress(ConnectionError):  # `receive` tells of it.
            await self._socket.send_bytes(kind + content)

    async def receive(self) -> tuple[bytes, bytes]:
        if (message := await self._socket.receive()).type is not aiohttp.WSMsgType.BINARY:
            problem = (
                f"The connection to haltwire at {self._url} was lost, so the server is stopped."
            )
            raise SetupError(f"{problem} Have the client start it again.")
        kind, content = message.data[:1], message.data[1:]
        if kind == Frame.END and content:
            refusal = json.decode(content, type=Refusal)
            raise Refused(refusal.code, refusal.message)
        return kind, content

    async def carry(self, process: Process) -> None:
        """Nothing here waits for a slow reader, or the heartbeat would go unheard."""
        at_end = self._stdio.listen(lambda line: self._start(self.send(Frame.CLIENT, line)))
        at_end.add_done_callback(lambda _: self._start(self.send(Frame.CLIENT)))
        self._start(self._pass_output(process))
        try:
            while (frame := await self.receive())[0] != Frame.END:
                match frame:
                    case Frame.CLIENT, line:
                        self._pass_on(line)
                    case Frame.SERVER, line:
                        process.write(line)
                    case Frame.NEXT, _:
                        self._start(self._ask_next(process))
                    case Frame.STOP, patience_s:
                        self._start(process.stop(float(patience_s)))
                    case Frame.WARN, text:
                        self._stdio.warn(text.decode(errors="replace"))
        finally:
            await process.stop(EXIT_S)
            await self._stdio.flush()

    async def _ask_next(self, process: Process) -> None:
        with suppress(ConnectionError):
            await process.drain()
        self._stdio.ask_next()

    def _pass_on(self, line: bytes) -> None:
        def count_off(_: object) -> None:
            self._unread_bytes -= len(line)

        self._unread_bytes += len(line)
        self._stdio.write(line).add_done_callback(count_off)

    async def _pass_output(self, process: Process) -> None:
        try:
            while not self._stdio.is_closed and (line := await process.read()):
                await self.send(Frame.SERVER, line)
                if self._unread_bytes > MAX_REPLY_BYTES:
                    await self._stdio.flush()
        except ValueError:
            await self.send(Frame.TOO_LONG)
        else:
            await self.send(Frame.SERVER)

    def _start(self, errand: Coroutine[None, None, None]) -> None:
        self._errands.add(task := asyncio.create_task(errand))
        task.add_done_callback(self._errands.discard)
