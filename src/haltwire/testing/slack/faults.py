"""Ways to make Slack misbehave: `slack.faults`."""

import asyncio
import math
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from haltwire.testing.slack.courier import Courier, Delivery
from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.records import Call

When = Callable[[Json], object] | None
"""Picks calls by their arguments."""


@dataclass
class Stall:
    """A call that hangs until it is released."""

    is_applied_first: bool
    arrived: asyncio.Event = field(default_factory=asyncio.Event)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    async def reached(self) -> None:
        await self.arrived.wait()

    def release(self) -> None:
        self.released.set()


@dataclass
class Fault:
    method: str = ""
    when: When = None
    times: float = 1
    body: Json | None = None
    """Sent in place of the call's effect."""
    status: int = 200
    retry_after_s: int | None = None
    is_response_lost: bool = False
    stall: Stall | None = None


class Faults:
    """`method` may hold a `*`. Each fault is used up after `times` calls; None is for ever."""

    def __init__(self, courier: Courier) -> None:
        self._courier = courier
        self._planned: list[Fault] = []

    def refuse(
        self, method: str, error: str, *, times: int | None = 1, when: When = None, **fields: Any
    ) -> None:
        """Answer with this `error`, and any other `fields`."""
        self._plan(method, when, times, body={"ok": False, "error": error, **fields})

    def rate_limit(
        self, method: str, *, retry_after_s: int = 1, times: int | None = 1, when: When = None
    ) -> None:
        body = {"ok": False, "error": "ratelimited"}
        self._plan(method, when, times, body=body, status=429, retry_after_s=retry_after_s)

    def server_error(
        self, method: str, status: int = 500, *, times: int | None = 1, when: When = None
    ) -> None:
        self._plan(method, when, times, body={"ok": False, "error": "fatal_error"}, status=status)

    def lose_response(self, method: str, *, times: int | None = 1, when: When = None) -> None:
        """The call takes effect, and its connection is cut."""
        self._plan(method, when, times, is_response_lost=True)

    def stall(self, method: str, *, applied: bool = False, when: When = None) -> Stall:
        """Hang one call, before it takes effect or, if `applied`, after."""
        stall = Stall(applied)
        self._plan(method, when, 1, stall=stall)
        return stall

    def clear(self) -> None:
        self._planned.clear()
        self._courier.copies = 1

    def duplicate_events(self, copies: int = 2) -> None:
        """From now on, send each event this many times under one `event_id`."""
        self._courier.copies = copies

    async def resend(self, *deliveries: Delivery) -> None:
        """Send these again, as Slack does when it misses an acknowledgement."""
        for old in deliveries:
            again = Delivery(old.type, old.payload, attempts=old.attempts)
            await self._courier.arrival(self._courier.send(again))

    def delayed(self) -> AbstractAsyncContextManager[None]:
        """Hold back what happens inside the block until it ends."""
        return self._courier.holding(reverse=False)

    def reordered(self) -> AbstractAsyncContextManager[None]:
        """As `delayed`, and deliver the last first."""
        return self._courier.holding(reverse=True)

    def drop_sockets(self) -> None:
        """Cut them without a word."""
        for socket in self._courier.sockets:
            self._courier.retire(socket)
            if socket.transport:
                socket.transport.abort()

    async def disconnect(self, reason: str = "refresh_requested") -> None:
        """Tell the app to open a new socket, and send nothing more on the old."""
        for socket in self._courier.sockets:
            self._courier.retire(socket)
            with suppress(ConnectionError):
                await socket.stream.send_json({"type": "disconnect", "reason": reason})

    def take(self, call: Call) -> Fault:
        """The fault that befalls this call, which may be a harmless one."""
        for fault in self._planned:
            is_due = fault.times > 0 and fnmatchcase(call.method, fault.method)
            if is_due and (fault.when is None or fault.when(call.arguments)):
                fault.times -= 1
                return fault
        return Fault()

    def _plan(self, method: str, when: When, times: int | None, **effect: Any) -> None:
        self._planned.append(Fault(method, when, math.inf if times is None else times, **effect))
