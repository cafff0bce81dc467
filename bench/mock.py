"""A model provider on loopback that answers at once, or streams at the pace the prompt asks.

It reports usage in each format's own way. Input tokens follow the size of the request that
arrived, so a client can tell that a proxy passed its whole conversation on.
"""

import asyncio
import sys
from functools import lru_cache
from typing import cast

import msgspec
import uvloop

from bench import script
from bench.formats import FORMATS, Format
from bench.framing import LAST_CHUNK, Message, MessageReader, chunk

_FORMAT_AT = {each.path.encode(): each for each in FORMATS}
_STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
)


class _StreamOptions(msgspec.Struct):
    include_usage: bool = False


class _Request(msgspec.Struct):
    model: str
    stream: bool | None = None
    stream_options: _StreamOptions | None = None


class _Provider(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._loop = asyncio.get_running_loop()
        self._reader = MessageReader()

    def data_received(self, data: bytes) -> None:
        if message := self._reader.feed(data):
            self._answer(message)

    def _answer(self, message: Message) -> None:
        path = message.first_line.split()[1].partition(b"?")[0]
        wire = _FORMAT_AT.get(path)
        if wire is None:
            self._transport.write(_error("404 Not Found", f"The mock has no {path.decode()}."))
            return
        try:
            request = msgspec.json.decode(message.body, type=_Request)
        except msgspec.DecodeError as error:
            self._transport.write(_error("400 Bad Request", str(error)))
            return
        tokens = script.input_tokens(len(message.body))
        if not request.stream:
            self._transport.write(_plain_reply(wire, tokens))
            return
        pace = script.requested_pace(message.body)
        usage_asked = bool(request.stream_options and request.stream_options.include_usage)
        writes = _stream_writes(wire, tokens, pace.parts, usage_asked)
        self._drip(writes, 0, self._loop.time(), pace.gap_ms / 1000)

    def _drip(self, writes: list[bytes], index: int, due_at: float, gap_s: float) -> None:
        if self._transport.is_closing():
            return
        self._transport.write(writes[index])
        if index + 1 < len(writes):
            due_at += gap_s
            self._loop.call_at(due_at, self._drip, writes, index + 1, due_at, gap_s)


@lru_cache
def _plain_reply(wire: Format, input_tokens: int) -> bytes:
    return _json("200 OK", wire.reply(script.answer_parts(script.PLAIN_PARTS), input_tokens))


@lru_cache
def _stream_writes(wire: Format, input_tokens: int, parts: int, usage_asked: bool) -> list[bytes]:
    events = wire.stream(script.answer_parts(parts), input_tokens, usage_asked)
    first, *middle, last = map(chunk, events)
    return [_STREAM_HEAD + first, *middle, last + LAST_CHUNK]


def _error(status: str, message: str) -> bytes:
    return _json(status, {"error": {"type": "invalid_request_error", "message": message}})


def _json(status: str, content: object) -> bytes:
    body = msgspec.json.encode(content)
    head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


async def _serve(port: int) -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(_Provider, "127.0.0.1", port, backlog=4096)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1])))
