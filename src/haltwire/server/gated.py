"""The client's side of the tool gate: hold a reply's end back, and keep the client waiting."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import web
from multidict import CIMultiDict

from haltwire.dialects.call import Call
from haltwire.dialects.gates import MAX_HELD_BYTES, Gate
from haltwire.dialects.gates.assembling import assemble_message
from haltwire.kernel.errors import Refused
from haltwire.runtime.guarding.gating import Guard
from haltwire.runtime.guarding.held import Transcript
from haltwire.server.streams import end_with_error, open_stream

KEEPALIVE_S = 10


class Gated:
    """One reply on its way through a gate."""

    def __init__(self, guard: Guard, gate: Gate, transcript: Transcript) -> None:
        self._guard = guard
        self._gate = gate
        self._transcript = transcript
        self._room = 2 * MAX_HELD_BYTES

    def feed(self, events: bytes) -> bytes:
        """What may go to the client now."""
        if self._guard.may_hold and not self._transcript.held_id:
            self._transcript.chunks.append(events)
            self._room -= len(events)
            if self._room < 0:
                problem = (
                    f"The reply is over {2 * MAX_HELD_BYTES >> 20} MiB, too much to hold back."
                )
                raise Refused("provider_error", f"{problem} Lower the output limit.")
        return self._gate.feed(events)

    async def whole(self, body: bytes, response_id: str) -> bytes:
        """A plain reply, as the client may have it."""
        self._transcript.chunks = [body]
        self._gate.read(body)
        return await self._rest(response_id)

    async def rest_of_stream(
        self, write: Callable[[bytes], Awaitable[None]], response_id: str
    ) -> bytes:
        """`write` takes keep-alives while a person decides."""
        self._gate.finish()
        ticking = asyncio.create_task(self._tick(write)) if self._guard.may_hold else None
        try:
            return await self._rest(response_id)
        finally:
            if ticking:
                ticking.cancel()

    async def _rest(self, response_id: str) -> bytes:
        decisions = await self._guard.decide(self._gate.calls, self._transcript, response_id)
        return self._gate.release(decisions)

    async def _tick(self, write: Callable[[bytes], Awaitable[None]]) -> None:
        with suppress(ConnectionError):
            while True:
                await asyncio.sleep(KEEPALIVE_S)
                await write(self._gate.keepalive())


async def replay(
    request: web.Request, call: Call, guard: Guard, gate: Gate, transcript: Transcript
) -> web.StreamResponse:
    """Answer a retry with the reply that its first attempt left waiting. It costs nothing."""
    gated, meter = Gated(guard, gate, transcript), call.meter()
    headers = CIMultiDict([*transcript.headers, ("X-Haltwire-Replayed", "true")])
    content = b"".join(transcript.chunks)
    if not transcript.is_stream:
        meter.read(content)
        return web.Response(headers=headers, body=await gated.whole(content, meter.response_id))
    meter.feed(content)
    start = gated.feed(content)
    if not call.stream:
        headers["Content-Type"] = "application/json"
        rest = await gated.rest_of_stream(_discard, meter.response_id)
        return web.Response(headers=headers, body=assemble_message(start + rest))
    stream = await open_stream(request, 200, headers)
    with suppress(ConnectionError):
        try:
            await stream.write(start)
            await stream.write(await gated.rest_of_stream(stream.write, meter.response_id))
        except Refused as refused:
            await end_with_error(request, stream, call, refused)
    return stream


async def _discard(keepalive: bytes) -> None:
    """A plain reply has no way to say that it is still coming."""
