"""The start of an event stream to a client, and its end when something has gone wrong."""

import asyncio
from collections.abc import Mapping

from aiohttp import HttpVersion10, web
from multidict import CIMultiDict

from haltwire.dialects.call import Call
from haltwire.kernel.errors import Refused
from haltwire.server.errors import STATUS
from haltwire.server.headers import writable

LAST_WORDS_S = 1
"""How long a client that has stopped reading can delay the error event that ends its stream."""


def is_connected(request: web.Request) -> bool:
    transport = request.transport
    return transport is not None and not transport.is_closing()


def new_stream(
    request: web.Request, headers: Mapping[str, str], status: int = 200
) -> web.StreamResponse:
    """For any reply whose length is not known when it starts."""
    stream = web.StreamResponse(status=status, headers=headers)
    stream.headers["X-Accel-Buffering"] = "no"  # Or nginx in front would hold events back.
    if request.version == HttpVersion10:  # It has no chunks, so only a hang-up ends the stream.
        stream.force_close()
    return stream


async def open_stream(
    request: web.Request, status: int, headers: CIMultiDict[str]
) -> web.StreamResponse:
    try:
        return await _opened(request, status, headers)
    except ValueError:
        return await _opened(request, status, writable(headers))


async def _opened(
    request: web.Request, status: int, headers: CIMultiDict[str]
) -> web.StreamResponse:
    stream = new_stream(request, headers, status)
    await stream.prepare(request)
    return stream


async def end_with_error(
    request: web.Request, stream: web.StreamResponse, call: Call, refused: Refused
) -> None:
    """Clients take a stream that merely stops for a whole reply, so say that it is not."""
    if not is_connected(request):
        return
    try:
        async with asyncio.timeout(LAST_WORDS_S):
            await stream.write(
                call.stream_error(STATUS[refused.code], refused.code, refused.message)
            )
            await request.writer.drain()
    except (ConnectionError, TimeoutError):
        if transport := request.transport:
            transport.abort()
