"""Carries events, commands and clicks to the app, over a socket or by signed HTTP.

An event that is not acknowledged is sent three more times. Commands and clicks are sent once.
With no request URL and no open socket, a delivery waits for a socket.
"""

import asyncio
import hashlib
import hmac
import itertools
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from haltwire.testing.slack.clock import Clock
from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.switches import Switches

APP_ID = "A0HALTWIRE"
SIGNING_SECRET = "made-up-signing-secret"

_RETRY_AFTER_S = (0, 60, 300)
_MOST_SOCKETS = 10


@dataclass(eq=False)
class Delivery:
    type: Literal["events_api", "slash_commands", "interactive"]
    payload: Json
    attempts: int = 0
    failures: list[str] = field(default_factory=list)
    ack_s: float | None = None
    """How long the app took to acknowledge it, if it did so in time."""
    response: Json | None = None
    """What the acknowledgement carried."""
    is_resting: bool = False
    """Acknowledged, given up on, or due again only in a minute or more."""

    @property
    def is_acked(self) -> bool:
        return self.ack_s is not None


@dataclass(eq=False)
class _Socket:
    stream: web.WebSocketResponse
    transport: asyncio.Transport | None
    acks: dict[str, asyncio.Future[Json | str]] = field(default_factory=dict)


class Courier:
    def __init__(self, clock: Clock, switches: Switches) -> None:
        self.request_url: str | None = None
        self.deliveries: list[Delivery] = []
        self.sockets: list[_Socket] = []
        self.copies = 1
        self._clock = clock
        self._switches = switches
        self._held: list[Delivery] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._envelopes = itertools.count(1)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        connector = aiohttp.TCPConnector(limit=0, force_close=True)
        async with aiohttp.ClientSession(connector=connector) as self._http:
            try:
                yield
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    def send(self, delivery: Delivery) -> list[Delivery]:
        """Returns it with its duplicates."""
        copies = self.copies if delivery.type == "events_api" else 1
        sent = [delivery]
        sent += [Delivery(delivery.type, delivery.payload, attempts=n) for n in range(1, copies)]
        self.deliveries += sent
        for each in sent:
            if self._held is None:
                self._start(each)
            else:
                self._held.append(each)
        return sent

    async def arrival(self, deliveries: list[Delivery]) -> None:
        """Wait until the app has had these, unless they cannot reach it for now."""
        await self._clock.until(
            lambda: (
                self._held is not None
                or not (self.request_url or self.sockets)
                or all(delivery.is_resting for delivery in deliveries)
            )
        )

    @asynccontextmanager
    async def holding(self, reverse: bool) -> AsyncIterator[None]:
        held: list[Delivery] = []
        self._held = held
        try:
            yield
        finally:
            self._held = None
        for delivery in reversed(held) if reverse else held:
            self._start(delivery)
            await self.arrival([delivery])

    async def serve_socket(self, request: web.Request) -> web.StreamResponse:
        if float(request.query.get("until", 0)) < self._clock.now():
            raise web.HTTPGone
        if len(self.sockets) >= _MOST_SOCKETS:
            raise web.HTTPTooManyRequests
        socket = _Socket(web.WebSocketResponse(), request.transport)
        await socket.stream.prepare(request)
        hello = {"type": "hello", "num_connections": len(self.sockets) + 1}
        await socket.stream.send_json(hello | {"connection_info": {"app_id": APP_ID}})
        self.sockets.append(socket)
        self._clock.wake()
        try:
            async for frame in socket.stream:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    ack = frame.json()
                    waiting = socket.acks.get(ack.get("envelope_id"))
                    if waiting and not waiting.done():
                        waiting.set_result(ack.get("payload") or {})
        finally:
            self.retire(socket)
            for waiting in socket.acks.values():
                if not waiting.done():
                    waiting.set_result("connection_failed")
        return socket.stream

    def retire(self, socket: _Socket) -> None:
        self.sockets = [each for each in self.sockets if each is not socket]
        self._clock.wake()

    def _start(self, delivery: Delivery) -> None:
        task = asyncio.create_task(self._deliver(delivery))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _deliver(self, delivery: Delivery) -> None:
        await self._attempt(delivery)
        for pause_s in _RETRY_AFTER_S if delivery.type == "events_api" else ():
            if delivery.is_acked:
                break
            await self._rest(delivery, self._clock.now() + pause_s)
            await self._attempt(delivery)
        delivery.is_resting = True
        self._clock.wake()

    async def _rest(self, delivery: Delivery, due: float) -> None:
        delivery.is_resting = True
        await self._clock.until(lambda: self._clock.now() >= due)
        delivery.is_resting = False

    async def _attempt(self, delivery: Delivery) -> None:
        await self._clock.until(lambda: self.request_url or self.sockets)
        started = time.monotonic()
        retry = delivery.attempts
        delivery.attempts += 1
        reason = delivery.failures[-1] if delivery.failures else "http_timeout"
        try:
            async with asyncio.timeout(self._switches.ack_timeout_s):
                if self.request_url:
                    outcome = await self._post(self.request_url, delivery, retry, reason)
                else:
                    outcome = await self._push(delivery, retry, reason)
        except TimeoutError:
            outcome = "http_timeout"
        except (aiohttp.ClientError, ConnectionError):
            outcome = "connection_failed"
        if isinstance(outcome, str):
            delivery.failures.append(outcome)
        else:
            delivery.ack_s, delivery.response = time.monotonic() - started, outcome

    async def _push(self, delivery: Delivery, retry: int, reason: str) -> Json | str:
        number = next(self._envelopes)
        socket = self.sockets[number % len(self.sockets)]
        envelope_id = f"envelope-{number}"
        envelope = {
            "envelope_id": envelope_id,
            "type": delivery.type,
            "payload": delivery.payload,
            "accepts_response_payload": delivery.type == "slash_commands",
            "retry_attempt": retry,
            "retry_reason": reason if retry else "",
        }
        socket.acks[envelope_id] = asyncio.get_running_loop().create_future()
        try:
            await socket.stream.send_json(envelope)
            return await socket.acks[envelope_id]
        except ConnectionError:
            self.retire(socket)
            raise
        finally:
            del socket.acks[envelope_id]

    async def _post(self, url: str, delivery: Delivery, retry: int, reason: str) -> Json | str:
        body, content_type = json.dumps(delivery.payload), "application/json"
        if delivery.type != "events_api":
            form = delivery.payload if delivery.type == "slash_commands" else {"payload": body}
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        headers = {"Content-Type": content_type, **signature(body)}
        if retry:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": reason}
        async with self._http.post(url, data=body, headers=headers) as response:
            text = await response.text()
            if response.status != 200:
                return "http_error"
        with suppress(ValueError):
            return dict(json.loads(text))
        return {"text": text} if text else {}


def signature(body: str, age_s: float = 0, secret: str = SIGNING_SECRET) -> dict[str, str]:
    """The headers that vouch for `body`. They carry the real time, which is the app's."""
    timestamp = str(int(time.time() - age_s))
    digest = hmac.new(secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256)
    return {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={digest.hexdigest()}"}
