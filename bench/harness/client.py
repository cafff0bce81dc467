"""One keep-alive connection to a server on loopback. No wait is endless."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any, Self, cast

import msgspec

from bench.harness.failure import Failure
from bench.harness.framing import Message, MessageReader

_REPLY_TIMEOUT_S = 60
_FIRST_EVENT_WITHIN = 4096


def request_head(method: str, port: int, path: str, headers: Mapping[str, str], size: int) -> bytes:
    fields = {
        "Host": f"127.0.0.1:{port}",
        "Content-Type": "application/json",
        "Content-Length": size,
        **headers,
    }
    lines = (f"{name}: {value}\r\n" for name, value in fields.items())
    return f"{method} {path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode()


class _Exchange(asyncio.Protocol):
    """Resolves `reply` with the next message."""

    def __init__(self) -> None:
        self.reader = MessageReader()
        self.reply: asyncio.Future[Message] | None = None
        self.first_event_at = 0.0

    def data_received(self, data: bytes) -> None:
        if self.reply is None or self.reply.done():
            return
        if not self.first_event_at and b"data:" in data[:_FIRST_EVENT_WITHIN]:
            self.first_event_at = time.perf_counter()
        if message := self.reader.feed(data):
            self.reply.set_result(message)

    def connection_lost(self, exc: Exception | None) -> None:
        if self.reply is not None and not self.reply.done():
            self.reply.set_exception(Failure("the connection closed before the reply ended"))


class Client:
    """Connects when first used, and again after a hang-up."""

    def __init__(self, port: int, headers: Mapping[str, str] = {}) -> None:
        self._port = port
        self._headers = headers
        self._transport: asyncio.Transport | None = None
        self._exchange = _Exchange()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def first_event_at(self) -> float:
        """When the latest reply's first server-sent event came, or 0 if none has."""
        return self._exchange.first_event_at

    async def connect(self) -> None:
        if self._transport is None or self._transport.is_closing():
            connect = asyncio.get_running_loop().create_connection
            try:
                self._transport, self._exchange = await connect(_Exchange, "127.0.0.1", self._port)
            except OSError as error:
                raise Failure(f"could not connect: {error}") from None

    async def send(self, *request: bytes) -> Message:
        try:
            async with asyncio.timeout(_REPLY_TIMEOUT_S):
                await self.connect()
                self._exchange.first_event_at = 0
                self._exchange.reply = asyncio.get_running_loop().create_future()
                cast(asyncio.Transport, self._transport).writelines(request)
                reply = await self._exchange.reply
        except TimeoutError:
            raise Failure(f"no whole reply came within {_REPLY_TIMEOUT_S} s") from None
        if reply.headers.get(b"connection") == b"close":
            self.close()
        return reply

    async def request(self, method: str, path: str, body: bytes = b"") -> Message:
        head = request_head(method, self._port, path, self._headers, len(body))
        return await self.send(head, body)

    async def fetch(self, method: str, path: str, body: bytes = b"", holding: bytes = b"") -> bytes:
        """The body of a reply that is a success, and has `holding` in it."""
        reply = await self.request(method, path, body)
        if reply.status >= 300 or holding not in reply.body:
            raise Failure(f"{method} {path} gave {describe(reply)}")
        return reply.body

    async def json(self, method: str, path: str, content: object = None) -> Any:
        body = b"" if content is None else msgspec.json.encode(content)
        return msgspec.json.decode(await self.fetch(method, path, body))

    def close(self) -> None:
        if self._transport is not None:
            self._transport.close()


def describe(reply: Message) -> str:
    body = reply.body if len(reply.body) <= 600 else reply.body[:300] + b" ... " + reply.body[-300:]
    return f"{reply.first_line.decode()}: {body.decode(errors='replace')}"
