"""Start and stop a governor, and keep up what no single call is responsible for."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from haltwire.kernel.commands import RenewLease
from haltwire.kernel.events import Outcome
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.governor import Governor
from haltwire.runtime.leases import Reaper
from haltwire.runtime.prices.book import PriceBook
from haltwire.runtime.providers import Providers
from haltwire.runtime.runs import utc_day
from haltwire.runtime.settings import Settings
from haltwire.store import queries
from haltwire.store.connection import Connect, StoreDown
from haltwire.store.store import Store
from haltwire.store.tables import RUNS
from haltwire.store.transaction import Clock

log = logging.getLogger(__name__)

SWEEP_S = 0.025
"""How soon a deadline, a hang-up or another process's cancel or settle is noticed."""
CHORE_S = 1.0
LANDING_S = 5
"""At shutdown, how long interrupted calls get to settle."""


@asynccontextmanager
async def running_governor(
    settings: Settings, clock: Clock = wall_clock, connect: Connect | None = None
) -> AsyncIterator[Governor]:
    """Given `connect`, to a ledger that is migrated already, it starts even in an outage."""
    async with AsyncExitStack() as stack:
        connect = connect or open_database(settings)
        prices = PriceBook(settings, utc_day(clock()))
        store = Store(connect, clock)
        stack.push_async_callback(store.close)
        providers = Providers(settings)
        stack.push_async_callback(providers.close)
        governor = Governor(settings, store, prices, providers)
        upkeep = Upkeep(governor)
        stack.push_async_callback(upkeep.stop)
        yield governor


async def drain(governor: Governor) -> None:
    """Take no more calls, let those in flight finish, then cut and settle the rest."""
    governor.closing = True
    for flight in governor.flights:
        if flight.is_waiting:
            flight.interrupt(Outcome.SHUTDOWN)
    await _while(lambda: bool(governor.flights), governor.settings.drain_s)
    governor.flights.interrupt_all(Outcome.SHUTDOWN)
    await _while(lambda: bool(governor.flights or governor.owed), LANDING_S)
    if unsettled := len(governor.flights) + len(governor.owed):
        log.error("%d calls could not be settled, and will be charged their holds.", unsettled)


async def _while(condition: Callable[[], bool], at_most_s: float) -> None:
    give_up = time.monotonic() + at_most_s
    while condition() and time.monotonic() < give_up:
        await asyncio.sleep(SWEEP_S)


class Upkeep:
    """Each chore has a task of its own, so that a stalled store delays no deadline."""

    def __init__(self, governor: Governor) -> None:
        self._governor = governor
        self._store = governor.store
        self._reaper = Reaper(governor.store, governor.holder)
        self._tasks = [
            asyncio.create_task(self._repeat(chore, period_s, only_in_flight))
            for chore, period_s, only_in_flight in (
                (self._sweep, SWEEP_S, True),
                (self._watch_others, SWEEP_S, True),
                (self._recheck_runs, CHORE_S, True),
                (self._keep_lease, CHORE_S, False),
                (self._reap, CHORE_S, False),
                (self._tidy, CHORE_S, False),
            )
        ]

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    async def _repeat(
        self, chore: Callable[[], Awaitable[None]], period_s: float, only_in_flight: bool
    ) -> None:
        while True:
            if only_in_flight:
                await self._governor.flights.any.wait()
            await asyncio.sleep(period_s)
            try:
                await chore()
            except StoreDown:
                pass  # The store has logged it, and the chore is simply due again.
            except Exception:
                log.exception("%s failed", chore.__name__)

    async def _sweep(self) -> None:
        self._governor.flights.sweep(time.monotonic(), self._store.clock())

    async def _watch_others(self) -> None:
        self._governor.lines.nudge_all()  # First, so that waiters learn of a store that is down.
        if cancelled := await self._store.read(queries.runs_to_interrupt):
            self._governor.flights.cancel(set(cancelled))

    async def _recheck_runs(self) -> None:
        """The quick watch misses a run with no open hold, as when ours expired while we froze."""
        flights = self._governor.flights
        runs = await self._store.read(RUNS.load, {flight.run_id for flight in flights})
        flights.cancel({run.id for run in runs if run.cancelled_us})

    async def _keep_lease(self) -> None:
        governor = self._governor
        if governor.flights or governor.owed:
            owed = governor.owed[:]
            settles = [self._store.submit(settle) for settle in owed]
            renewal = self._store.submit(RenewLease(governor.holder))
            *results, _ = await asyncio.gather(*settles, renewal, return_exceptions=True)
            pairs = zip(owed, results, strict=True)
            governor.owed[: len(owed)] = [s for s, result in pairs if isinstance(result, Exception)]

    async def _reap(self) -> None:
        await self._reaper.look(time.monotonic())

    async def _tidy(self) -> None:
        self._governor.prices.refresh(utc_day(self._store.clock()))
        await self._store.read(lambda db: db.tidy())
