"""Carry one admitted call to its provider and the reply back, and settle it however it ends."""

import asyncio
import time

from aiohttp import (
    ClientConnectorError,
    ClientError,
    ClientHttpProxyError,
    ClientResponse,
    ConnectionTimeoutError,
    web,
)
from multidict import CIMultiDict

from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Outcome
from haltwire.kernel.money import NANOS_PER_DOLLAR
from haltwire.runtime import refusals
from haltwire.runtime.flight import Flight, Interrupted
from haltwire.runtime.governor import Governor
from haltwire.runtime.providers import Route, relayed_headers
from haltwire.server.bodies import MIB
from haltwire.server.errors import STATUS

MAX_REPLY_BYTES = 512 * MIB
"""Of a plain reply, or of one event in a stream."""
LAST_WORDS_S = 1
"""How long a client that has stopped reading can delay the error event that ends its stream."""

_NEVER_SENT = (ClientConnectorError, ClientHttpProxyError, ConnectionTimeoutError)


class Relay:
    def __init__(self, governor: Governor, flight: Flight, request: web.Request) -> None:
        self._governor = governor
        self._flight = flight
        self._request = request
        self._outcome = Outcome.UNSENT
        self._stream: web.StreamResponse | None = None

    async def run(self) -> web.StreamResponse:
        flight = self._flight
        try:
            response = await self._attempt()
            if isinstance(response, Refused) and self._stream is not None:
                response = await self._end_stream(self._stream, response)
        finally:
            halt_reason = await self._governor.land(flight, self._outcome)
        if isinstance(response, Refused):
            raise response
        if self._stream is None:
            charge, headers = flight.charge, response.headers
            tokens = charge.usage.input_tokens + charge.usage.output_tokens
            headers["X-RiskKernel-Cost-Usd"] = f"{charge.nanos / NANOS_PER_DOLLAR:.6f}"
            headers["X-RiskKernel-Tokens"] = str(tokens)
            if halt_reason:
                headers["X-RiskKernel-Halt-Reason"] = halt_reason
        return response

    async def _attempt(self) -> web.StreamResponse | Refused:
        flight = self._flight
        try:
            with flight:
                return await self._exchange()
        except Interrupted as stop:
            self._cut(stop.outcome)
            return refusals.interrupted(flight.run_id, stop.outcome, waiting=False)
        except (ClientError, ConnectionError) as error:
            if isinstance(error, _NEVER_SENT):
                self._outcome = Outcome.UNSENT
            elif self._stream is not None and not self._is_connected():
                self._cut(Outcome.DISCONNECTED)
            return provider_error(flight.route, error)
        except Refused as refused:
            return refused

    async def _exchange(self) -> web.StreamResponse:
        flight = self._flight
        if flight.is_gone():
            raise Interrupted(Outcome.DISCONNECTED)
        body = flight.body()
        self._outcome, flight.sent_s = Outcome.FAILED, time.monotonic()
        async with await self._governor.providers.send(
            flight.route, flight.call.path, body
        ) as reply:
            flight.heard = True
            kind = reply.headers.get("Content-Type", "")
            if reply.status >= 300 or kind.startswith("text/html"):
                self._outcome = Outcome.REJECTED
                check_reply(flight.route, reply)
            flight.is_streaming = reply.status < 300 and (
                "text/event-stream" in kind or (flight.call.stream and "json" not in kind)
            )
            if flight.is_streaming:
                return await self._relay_stream(reply)
            content = await self._read_whole(reply)
        if reply.status < 300:
            flight.meter.read(content)
            self._outcome = Outcome.OK
        return web.Response(status=reply.status, headers=self._headers(reply), body=content)

    async def _read_whole(self, reply: ClientResponse) -> bytes:
        chunks, size = [], 0
        while chunk := await reply.content.readany():
            self._flight.heard = True
            chunks.append(chunk)
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise _too_large()
        return b"".join(chunks)

    async def _relay_stream(self, reply: ClientResponse) -> web.StreamResponse:
        flight, meter = self._flight, self._flight.meter
        self._stream = stream = web.StreamResponse(
            status=reply.status, headers=self._headers(reply)
        )
        stream.headers["X-Accel-Buffering"] = "no"  # Or nginx in front would hold events back.
        await stream.prepare(self._request)
        read, feed, write = reply.content.readany, meter.feed, self._request.writer.write
        while chunk := await read():
            flight.heard = True
            events = feed(chunk)
            if meter.ended and meter.exact and not meter.failed:
                # Queued before the last event leaves, so whatever the client does next sees it.
                self._outcome = Outcome.OK
                self._governor.settle(flight, Outcome.OK)
            if events:
                await write(events)
            elif len(meter.partial) > MAX_REPLY_BYTES:
                raise _too_large()
        if rest := meter.finish():
            await write(rest)
        if not (meter.ended or meter.answered):
            raise Refused("provider_error", "The provider's stream ended before its reply did.")
        self._outcome = Outcome.FAILED if meter.failed else Outcome.OK
        return stream

    async def _end_stream(self, stream: web.StreamResponse, refused: Refused) -> web.StreamResponse:
        """Clients take a stream that merely stops for a whole reply, so say that it is not."""
        if not self._flight.meter.ended and self._is_connected():
            event = self._flight.call.stream_error(
                STATUS[refused.code], refused.code, refused.message
            )
            try:
                async with asyncio.timeout(LAST_WORDS_S):
                    await stream.write(event)
                    await self._request.writer.drain()
            except (ConnectionError, TimeoutError):
                if transport := self._request.transport:
                    transport.abort()
        return stream

    def _cut(self, outcome: Outcome) -> None:
        if self._outcome is Outcome.FAILED:
            self._outcome = outcome

    def _is_connected(self) -> bool:
        transport = self._request.transport
        return transport is not None and not transport.is_closing()

    def _headers(self, reply: ClientResponse) -> CIMultiDict[str]:
        hold, headers = self._flight.hold, relayed_headers(reply)
        headers["X-Haltwire-Run-Id"] = headers["X-RiskKernel-Run-Id"] = hold.run_id
        headers["X-RiskKernel-Step"] = str(hold.step)
        if hold.output_limit:
            headers["X-Haltwire-Output-Limit"] = str(hold.output_limit)
        return headers


def check_reply(route: Route, reply: ClientResponse) -> None:
    """Refuse what no model's API sends. A client would follow a redirect around the meter."""
    is_redirect = 300 <= reply.status < 400 and "Location" in reply.headers
    if is_redirect or (reply.status < 300 and reply.content_type == "text/html"):
        raise Refused(
            "provider_error",
            f"{route.provider.base_url} answered with a {'redirect' if is_redirect else 'web page'}"
            f". Set HALTWIRE_{route.provider.name.upper()}_BASE_URL to the address of its API.",
        )


def provider_error(route: Route, error: Exception) -> Refused:
    # The text of most of aiohttp's errors can hold a proxy's password, so only the kind is told.
    cause = error.strerror if isinstance(error, ClientConnectorError) else None
    return Refused(
        "provider_error",
        f"The connection to {route.provider.name} at {route.provider.base_url} failed "
        f"({cause or type(error).__name__}). Check that it is up, and try again.",
    )


def _too_large() -> Refused:
    return Refused(
        "provider_error", f"The provider sent over {MAX_REPLY_BYTES // MIB} MiB at once."
    )
