"""The client's side of the tool gate: hold a reply's end back, and keep the client waiting."""

import asyncio
import time
from contextlib import suppress

from aiohttp import web
from multidict import CIMultiDict

from haltwire.dialects.call import Call
from haltwire.dialects.gates import MAX_HELD_BYTES, Gate
from haltwire.dialects.gates.assembling import assemble_message
from haltwire.dialects.gates.onlooker import Onlooker
from haltwire.dialects.gates.retries import without_items
from haltwire.dialects.messages import Messages
from haltwire.kernel.errors import Refused
from haltwire.runtime.guarding.guard import Guard
from haltwire.runtime.guarding.held import Transcript
from haltwire.runtime.recording.replies import Reel
from haltwire.server.streams import end_with_error, open_stream

KEEPALIVE_S = 10.0
MAX_TRANSCRIPT_BYTES = 2 * MAX_HELD_BYTES
REPLAYED = "X-Haltwire-Replayed", "true"


class Gated:
    """One reply on its way through a gate."""

    def __init__(
        self, guard: Guard, gate: Gate, transcript: Transcript, reel: Reel | None = None
    ) -> None:
        self._reel = reel
        self.is_released = False
        self._guard = guard
        self._gate = gate if guard.enforces else Onlooker(gate)
        self._is_recording = guard.may_hold and not transcript.held_id
        self._room = MAX_TRANSCRIPT_BYTES
        self._spoke_s = time.monotonic()
        self.transcript = transcript

    def feed(self, events: bytes) -> bytes:
        """What may go to the client now."""
        if self._is_recording:
            self._record(events)
        passed, now_s = self._gate.feed(events), time.monotonic()
        # A model can take minutes to write one call, and the client hears none of it.
        if passed := passed or (self._gate.keepalive() if self._is_overdue(now_s) else b""):
            self._spoke_s = now_s
        return self._reel.feed(passed) if self._reel else passed

    async def whole(self, body: bytes) -> bytes:
        """A plain reply, as the client may have it."""
        self.transcript.chunks = [body]
        self._gate.read(body)
        return await self.rest()

    async def rest(self) -> bytes:
        """All that was held back, once it is decided."""
        self._gate.finish()
        rest = self._gate.release(await self._guard.decide(self._gate.calls, self.transcript))
        self.is_released = not self._guard.was_stopped
        if self._reel:
            self._reel.is_whole = self.is_released and self.transcript.is_whole
            return await self._reel.finish(rest)
        return rest

    async def end_stream(
        self, request: web.Request, stream: web.StreamResponse, call: Call
    ) -> None:
        ticking = asyncio.create_task(self._tick(stream))
        with suppress(ConnectionError):
            try:
                try:
                    rest = await self.rest()
                finally:
                    ticking.cancel()
                await stream.write(rest)
            except Refused as refused:
                await end_with_error(request, stream, call, refused)

    def _is_overdue(self, now_s: float) -> bool:
        return now_s - self._spoke_s >= KEEPALIVE_S

    def _record(self, events: bytes) -> None:
        self.transcript.chunks.append(events)
        self._room -= len(events)
        if self._room < 0:
            problem = f"The reply is over {MAX_TRANSCRIPT_BYTES >> 20} MiB, too much to hold back."
            raise Refused("provider_error", f"{problem} Lower the output limit.")

    async def _tick(self, stream: web.StreamResponse) -> None:
        with suppress(ConnectionError):
            while True:
                await asyncio.sleep(KEEPALIVE_S)
                await stream.write(self._gate.keepalive())


async def replay(request: web.Request, call: Call, gated: Gated) -> web.StreamResponse:
    """Answer a retry with the reply that its first attempt left waiting. It costs nothing."""
    transcript = gated.transcript
    headers = CIMultiDict([*transcript.headers, REPLAYED])
    content = b"".join(transcript.chunks)
    if not transcript.is_stream:
        return web.Response(headers=headers, body=await gated.whole(content))
    if not transcript.held_id:
        transcript.chunks = []  # It is taken down anew as it passes, in case it must be held.
    start = without_items(gated.feed(content), transcript.quoted_ids)
    if isinstance(call, Messages) and not call.stream:
        headers["Content-Type"] = "application/json"
        return web.Response(headers=headers, body=assemble_message(start + await gated.rest()))
    stream = await open_stream(request, 200, headers)
    with suppress(ConnectionError):
        await stream.write(start)
        await gated.end_stream(request, stream, call)
    return stream
