"""The requests that this process is serving, and the sweep that ends any that must end."""

import asyncio
import time
from collections.abc import Callable, Hashable
from contextlib import suppress

from haltwire.kernel.events import Outcome
from haltwire.kernel.standing import deadline_of
from haltwire.runtime.interrupts import Interruptible
from haltwire.store import queries
from haltwire.store.connection import StoreDown
from haltwire.store.store import Store

SWEEP_S = 0.025
IDLE_SWEEP_S = 1


class Live(Interruptible):
    def __init__(self, name: Hashable, is_gone: Callable[[], bool]) -> None:
        self.name = name
        """What a client's cancel would call it."""
        self.is_gone = is_gone
        self.run_id = ""
        """Set once it is a tool's work, which ends when that run is cancelled."""
        self.deadline_us: int | None = None
        self.heard_s: float | None = None
        """When the server last spoke; None while it owes no answer."""
        self.approval_id = ""
        self.is_withdrawn = False


class Watch:
    def __init__(self, store: Store, silence_s: float) -> None:
        self._store = store
        self._silence_s = silence_s
        self._signals = -1
        self._has_calls = asyncio.Event()
        self.lives: dict[Hashable, Live] = {}
        self.standing_by = 0
        """How many of those only listen for a `haltwire mcp`, and take no call's place."""

    def tie(self, live: Live, run_id: str) -> None:
        live.run_id = run_id
        self._has_calls.set()

    async def sweep(self) -> None:
        """Wait until one is due, and make it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(IDLE_SWEEP_S):
                await self._has_calls.wait()
        await asyncio.sleep(SWEEP_S)
        now_s, now_us = time.monotonic(), self._store.clock()
        for live in self.lives.values():
            if live.deadline_us is not None and now_us >= live.deadline_us:
                live.interrupt(Outcome.DEADLINE)
            elif live.heard_s is not None and now_s - live.heard_s > self._silence_s:
                live.interrupt(Outcome.TIMED_OUT)
            elif live.is_gone():
                live.interrupt(Outcome.DISCONNECTED)
        if calls := [live for live in self.lives.values() if live.run_id]:
            with suppress(StoreDown):
                await self._review(calls)
        else:
            self._has_calls.clear()

    async def _review(self, calls: list[Live]) -> None:
        """Take up any stop, cancel or extension, whichever process it was given to."""
        control = await self._store.read(queries.control)
        if control.signals == self._signals:
            calls = [live for live in calls if live.deadline_us is None]
        if calls:
            families = await self._store.read(queries.families, {live.run_id for live in calls})
            for live in calls:
                family = families[live.run_id]
                live.deadline_us = deadline_of(family)
                if control.stopped_us:
                    live.interrupt(Outcome.STOPPED)
                elif any(run.cancelled_us for run in family):
                    live.interrupt(Outcome.CANCELLED)
        self._signals = control.signals
