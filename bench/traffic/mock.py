"""A model provider on loopback that answers at once, or streams at the pace the prompt asks.

Its replies are the scripted provider's, written once and kept, so that it takes little of the
machine. Input tokens follow the size of the request that arrived, so a client can tell that a proxy
passed its whole conversation on. It is also an MCP server, at /mcp/json and /mcp/sse.
"""

import asyncio
import re
import sys
from functools import lru_cache
from typing import NamedTuple, cast

import uvloop
from msgspec import Struct, json

from bench.harness.framing import LAST_CHUNK, Message, MessageReader, chunk
from bench.traffic import mcp_server, script
from haltwire.testing import Received, Reply, converse, formats

_WRITERS = {
    b"completions": (formats.chat, formats.chat_events),
    b"messages": (formats.messages, formats.messages_events),
    b"responses": (formats.responses, formats.responses_events),
    b"embeddings": (formats.embeddings, None),
    b"converse": (converse.converse, None),
    b"converse-stream": (converse.converse, converse.converse_events),
}
"""By the last segment of the path."""
_EVENT_STREAM = "text/event-stream"
_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\nTransfer-Encoding: chunked\r\n\r\n"
_SNAPSHOTS = {"gpt-4o": "gpt-4o-2024-08-06"}
_IN_EVERY_CHUNK = {"service_tier": "default", "system_fingerprint": "fp_0000000000"}


class _Request(Struct):
    model: str = ""
    stream: bool | None = None
    stream_options: dict[str, bool] | None = None


class _Order(NamedTuple):
    route: bytes
    model: str
    asks_usage: bool
    input_tokens: int
    parts: int

    def answer(self) -> formats.Answer:
        model = _SNAPSHOTS.get(self.model, self.model)
        asked = json.encode({"model": model, "stream_options": {"include_usage": self.asks_usage}})
        request, parts = Received("", "", {}, asked), script.answer_parts(self.parts)
        return formats.Answer(request, Reply(), f"bench-{0:032}", self.input_tokens, parts, False)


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
        elif (route := path.rpartition(b"/")[2]) in _WRITERS:
            self._play(route, message.body)
        else:
            self._transport.write(_whole(b"The mock has no %b." % path, status="404 Not Found"))

    def _play(self, route: bytes, body: bytes) -> None:
        request = json.decode(body, type=_Request)
        asks_usage = (request.stream_options or {}).get("include_usage", False)
        asked = route, request.model, asks_usage, script.input_tokens(len(body))
        if request.stream or route == b"converse-stream":
            pace = script.requested_pace(body)
            writes = _stream_writes(_Order(*asked, pace.parts))
            self._drip(writes, 0, self._loop.time(), pace.gap_ms / 1000)
        else:
            parts = script.plain_parts(script.MASKED_SIGNATURE in body)
            self._transport.write(_plain_reply(_Order(*asked, parts)))

    def _drip(self, writes: list[bytes], index: int, due_at: float, gap_s: float) -> None:
        if self._transport.is_closing():
            return
        self._transport.write(writes[index])
        if index + 1 < len(writes):
            due_at += gap_s
            self._loop.call_at(due_at, self._drip, writes, index + 1, due_at, gap_s)


@lru_cache
def _plain_reply(order: _Order) -> bytes:
    return _whole(json.encode(_WRITERS[order.route][0](order.answer())))


@lru_cache
def _stream_writes(order: _Order) -> list[bytes]:
    """The opening events, then one write for each part, then the closing events."""
    write_events, is_binary = _WRITERS[order.route][1], order.route == b"converse-stream"
    assert write_events
    events, tokens = zip(*write_events(order.answer()), strict=True)
    if not is_binary:
        events = tuple(re.sub(rb"(?<=data: )\{.*", _as_providers_write, each) for each in events)
    start = tokens.index(1)
    end = start + order.parts
    head = _STREAM_HEAD % (converse.STREAM_TYPE if is_binary else _EVENT_STREAM).encode()
    opening, closing = chunk(b"".join(events[:start])), chunk(b"".join(events[end:]))
    return [head + opening, *map(chunk, events[start:end]), closing + LAST_CHUNK]


def _as_providers_write(payload: re.Match[bytes]) -> bytes:
    event = json.decode(payload[0])
    return json.encode(_IN_EVERY_CHUNK | event if "choices" in event else event)


@lru_cache
def _mcp_reply(request: bytes, is_stream: bool) -> bytes:
    answer = mcp_server.answer(request)
    if is_stream:
        return _whole(b"event: message\r\ndata: %b\r\n\r\n" % answer, _EVENT_STREAM)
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
