"""Carry one admitted call to its provider and the reply back, and settle it however it ends."""

import asyncio
import time
from contextlib import suppress

from aiohttp import web
from multidict import CIMultiDict

from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Outcome
from haltwire.runtime import refusals
from haltwire.runtime.flight import Flight
from haltwire.runtime.governor import Governor
from haltwire.runtime.guarding.guard import Guard
from haltwire.runtime.guarding.held import Transcript
from haltwire.runtime.interrupts import Interrupted
from haltwire.runtime.outbound import FAULTS, Answer
from haltwire.runtime.providers.reading import MAX_REPLY_BYTES, read_whole, too_large
from haltwire.runtime.recording.replies import Reel
from haltwire.server.gated import Gated
from haltwire.server.guard import client_name
from haltwire.server.headers import add_charge, opening_headers
from haltwire.server.streams import LAST_WORDS_S, end_with_error, is_connected, open_stream
from haltwire.server.upstream import check_reply, provider_error
from haltwire.server.whole import Whole


class Relay:
    def __init__(
        self,
        governor: Governor,
        flight: Flight,
        request: web.Request,
        guard: Guard | None,
        reel: Reel | None = None,
    ) -> None:
        self._reel = reel
        self._guard = guard
        self._gated: Gated | None = None
        self._governor = governor
        self._flight = flight
        self._request = request
        self._outcome = Outcome.UNSENT
        self._plain = b""
        self._stream: web.StreamResponse | None = None

    async def run(self) -> web.StreamResponse:
        flight = self._flight
        try:
            response = await self._attempt()
            if isinstance(response, Refused) and self._stream is not None:
                with suppress(TimeoutError):
                    async with asyncio.timeout(LAST_WORDS_S):
                        await self._end_reel(self._stream)
                if self._gated or flight.translator or not flight.meter.ended:
                    await end_with_error(self._request, self._stream, flight.asked, response)
                return self._stream
        finally:
            halt_reason = await self._governor.land(flight, self._outcome)
        if isinstance(response, Refused):
            raise response
        # The call is paid for and its hold released, however long a person now takes.
        if self._gated and is_connected(self._request):
            await self._pass_gate(self._gated, response)
        elif self._reel:
            await self._end_reel(response)
        if self._stream is None:
            add_charge(response.headers, flight.charge, halt_reason)
        return response

    async def _pass_gate(self, gated: Gated, response: web.StreamResponse) -> None:
        gated.transcript.response_id = self._flight.meter.response_id
        gated.transcript.is_whole = self._is_whole()
        if isinstance(response, Whole):
            response.body = await gated.whole(self._plain)
        else:
            await gated.end_stream(self._request, response, self._flight.asked)

    async def _end_reel(self, response: web.StreamResponse) -> None:
        """Store the reply if it is whole, and only then let its end go."""
        if (reel := self._reel) is None:
            return
        if isinstance(response, Whole):
            # If its client has left, it has passed no gate. A replay passes one in any case.
            reel.is_whole = self._is_whole()
            await reel.finish(self._plain)
        else:
            reel.is_whole = self._is_whole() and not self._gated
            if (rest := await reel.finish()) and is_connected(self._request):
                with suppress(ConnectionError):
                    await response.write(rest)

    def _is_whole(self) -> bool:
        flight = self._flight
        is_done = self._outcome is Outcome.OK and flight.settlement is not None
        return is_done and not (flight.meter.failed or flight.charge.cut_short)

    async def _attempt(self) -> web.StreamResponse | Refused:
        flight = self._flight
        try:
            with flight:
                return await self._exchange()
        except Interrupted as stop:
            self._cut(stop.outcome)
            return refusals.interrupted(flight.run_id, stop.outcome, waiting=False)
        except FAULTS as error:
            if self._stream is not None and not is_connected(self._request):
                self._cut(Outcome.DISCONNECTED)
            return provider_error(flight.route, error)
        except Refused as refused:
            return refused

    async def _send(self) -> Answer:
        """An edited copy of the body lives only in here, and not for the length of a stream."""
        flight, providers = self._flight, self._governor.providers
        if flight.is_gone():
            raise Interrupted(Outcome.DISCONNECTED)
        if self._guard:
            await self._guard.recorded()
        body = flight.body()
        if flight.route.provider.aws:
            flight.route = await providers.signed(flight.route, flight.call.path, body)
        flight.sent_s = time.monotonic()
        answer = await providers.send(flight.route, flight.call.path, body)
        self._outcome = Outcome.FAILED  # Only from here on can the provider bill it.
        if flight.travels_light:
            flight.drop_request()
        return answer

    async def _exchange(self) -> web.StreamResponse:
        flight = self._flight
        async with await self._send() as reply:
            flight.heard = True
            flight.meter.begin(reply.headers)
            kind = reply.headers.get("Content-Type", "")
            if reply.status >= 300 or kind.startswith("text/html"):
                self._outcome = Outcome.REJECTED
                check_reply(flight.route, reply)
            flight.is_streaming = reply.status < 300 and (
                "text/event-stream" in kind or (flight.call.stream and "json" not in kind)
            )
            headers = opening_headers(flight, reply)
            if (guard := self._guard) and guard.gate_type and reply.status < 300:
                names = [(str(name), value) for name, value in headers.items()]
                transcript = Transcript(names, flight.is_streaming)
                self._gated = Gated(guard, guard.gate_type(), transcript, self._reel)
            if self._reel and reply.status < 300:
                await self._reel.start(headers, is_stream=flight.is_streaming)
            if flight.is_streaming:
                # In a task of its own, an event wakes one coroutine and not a dozen above it.
                return await asyncio.create_task(self._relay_stream(reply, headers))
            content = await read_whole(reply, flight.hear)
        if reply.status < 300:
            flight.meter.read(content)
            self._outcome = Outcome.OK
        if back := flight.translator:
            content = (
                back.whole(content) if reply.status < 300 else back.error(reply.status, content)
            )
        self._plain = content
        return Whole(reply.status, headers, b"" if self._gated else content)

    async def _relay_stream(self, reply: Answer, headers: CIMultiDict[str]) -> web.StreamResponse:
        flight, meter, gated = self._flight, self._flight.meter, self._gated
        self._stream = stream = await open_stream(self._request, reply.status, headers)
        read, feed, write = reply.content.readany, meter.feed, self._request.writer.write
        back, reel = flight.translator, self._reel
        passage = gated or reel
        while chunk := await read():
            flight.heard = True
            events = feed(chunk)
            if meter.ended and meter.exact and not meter.failed:
                # Queued before the last event leaves, so whatever the client does next sees it.
                self._outcome = Outcome.OK
                self._governor.settle(flight, Outcome.OK)
                # Codex gives up at a cut reply, so it would never meet a refusal that says why.
                if flight.charge.cut_short and client_name(self._request).startswith("codex"):
                    self._gated, cut = None, refusals.cut_short(flight.hold)
                    await end_with_error(self._request, stream, flight.asked, cut)
                    return stream
            if reel:
                reel.is_ending = meter.answered or meter.ended
            if events:
                events = back.feed(events) if back else events
                if events := passage.feed(events) if passage else events:
                    await write(events)
                if reel and flight.settlement and not gated and (not back or back.has_ended):
                    await self._end_reel(stream)
            elif len(meter.partial) > MAX_REPLY_BYTES:
                raise too_large()
        rest = meter.finish()
        if rest := back.finish(rest) if back else rest:
            if reel:
                reel.is_ending = True
            await write(passage.feed(rest) if passage else rest)
        if not (meter.ended or meter.answered):
            raise Refused("provider_error", "The provider's stream ended before its reply did.")
        self._outcome = Outcome.FAILED if meter.failed else Outcome.OK
        return stream

    def _cut(self, outcome: Outcome) -> None:
        if self._outcome is Outcome.FAILED:
            self._outcome = outcome
