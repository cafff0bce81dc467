"""A model provider on loopback that answers at once, or streams at the pace the prompt asks.

It reports usage in each format's own way. Input tokens follow the size of the request that
arrived, so a client can tell that a proxy passed its whole conversation on. It is also an MCP
server, at /mcp/json and /mcp/sse.
"""

import asyncio
import sys
from functools import lru_cache
from typing import cast

import msgspec
import uvloop

from bench.harness.framing import LAST_CHUNK, Message, MessageReader, chunk
from bench.traffic import mcp_server, script
from bench.traffic.formats import CHAT, CONVERSE, EMBEDDINGS, MESSAGES, RESPONSES, Served
from bench.traffic.formats.format import EVENT_STREAM

_BY_LAST_SEGMENT: dict[bytes, Served] = {
    b"completions": CHAT,
    b"messages": MESSAGES,
    b"responses": RESPONSES,
    b"embeddings": EMBEDDINGS,
    b"converse": CONVERSE,
    b"converse-stream": CONVERSE,
}
_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\nTransfer-Encoding: chunked\r\n\r\n"


class _StreamOptions(msgspec.Struct):
    include_usage: bool = False


class _Request(msgspec.Struct):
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
        if path.startswith(b"/mcp/"):
            self._transport.write(_mcp_reply(message.body, path.endswith(b"sse")))
        elif wire := _BY_LAST_SEGMENT.get(path.rpartition(b"/")[2]):
            self._play(wire, message, path.endswith(b"-stream"))
        else:
            self._transport.write(_whole(b"The mock has no %b." % path, status="404 Not Found"))

    def _play(self, wire: Served, message: Message, is_stream: bool) -> None:
        request = msgspec.json.decode(message.body, type=_Request)
        tokens = script.input_tokens(len(message.body))
        if not (is_stream or request.stream):
            is_masked = script.MASKED_SIGNATURE in message.body
            self._transport.write(_plain_reply(wire, tokens, script.plain_parts(is_masked)))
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
def _plain_reply(wire: Served, input_tokens: int, parts: int) -> bytes:
    return _whole(msgspec.json.encode(wire.reply(script.answer_parts(parts), input_tokens)))


@lru_cache
def _stream_writes(wire: Served, input_tokens: int, parts: int, usage_asked: bool) -> list[bytes]:
    events = wire.stream(script.answer_parts(parts), input_tokens, usage_asked)
    first, *middle, last = map(chunk, events)
    return [_STREAM_HEAD % wire.stream_type.encode() + first, *middle, last + LAST_CHUNK]


@lru_cache
def _mcp_reply(request: bytes, is_stream: bool) -> bytes:
    answer = mcp_server.answer(request)
    if is_stream:
        return _whole(b"event: message\r\ndata: %b\r\n\r\n" % answer, EVENT_STREAM)
    return _whole(answer)


def _whole(body: bytes, kind: str = "application/json", status: str = "200 OK") -> bytes:
    head = f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


async def _serve(port: int) -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(_Provider, "127.0.0.1", port, backlog=4096)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1])))
