"""Start and stop a governor, and keep up what no single call is responsible for."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.commands import RenewLease
from haltwire.kernel.events import Outcome
from haltwire.kernel.lifecycle import Retire
from haltwire.kernel.periods import utc_day
from haltwire.kernel.registry import Control
from haltwire.runtime.audit.sealer import Sealer
from haltwire.runtime.database import wall_clock
from haltwire.runtime.expiry import discard_expired
from haltwire.runtime.governor import Governor
from haltwire.runtime.leases import Reaper
from haltwire.runtime.notify.notifier import LOOK_S, Notifier
from haltwire.runtime.prices.book import PriceBook
from haltwire.runtime.providers import Providers
from haltwire.runtime.settings import Settings
from haltwire.runtime.startup import prepare_ledger
from haltwire.runtime.telemetry.deferred import charge_deferred
from haltwire.runtime.telemetry.exporting import exporting
from haltwire.runtime.telemetry.tally import FLUSH_S
from haltwire.store import queries
from haltwire.store.connection import Connect, Connection, StoreDown
from haltwire.store.store import Store
from haltwire.store.transaction import Clock

log = logging.getLogger(__name__)

SWEEP_S = 0.025
"""How soon a deadline, a hang-up or another process's cancel or settle is noticed."""
POLLS_PER_READ = 20
CHORE_S = 1.0
RETIRED_AT_ONCE = 200
LANDING_S = 5
"""At shutdown, how long interrupted calls get to settle."""


@asynccontextmanager
async def running_governor(
    settings: Settings, clock: Clock = wall_clock, connect: Connect | None = None
) -> AsyncIterator[Governor]:
    """Given `connect`, to a ledger that is prepared already, it starts even in an outage."""
    async with AsyncExitStack() as stack:
        connect = connect or prepare_ledger(settings, clock)
        prices = PriceBook(settings, utc_day(clock()))
        store = Store(connect, clock)
        stack.push_async_callback(store.close)
        providers = Providers(settings)
        stack.push_async_callback(providers.close)
        governor = Governor(settings, store, prices, providers)
        governor.is_traced = await stack.enter_async_context(exporting(settings, store))
        upkeep = Upkeep(governor)
        stack.push_async_callback(upkeep.stop)
        yield governor


async def drain(governor: Governor) -> None:
    """Take no more calls, let those in flight finish, then cut and settle the rest."""
    governor.closing = True
    governor.approvals.close()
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
        self._notifier = Notifier(governor.settings, governor.store)
        self._sealer = Sealer(governor.settings, governor.store)
        self._signals = -1
        self._stopping = threading.Event()
        self._idle_due_us = 0
        approvals, in_flight = governor.approvals, governor.flights.any
        self._tasks = [
            asyncio.create_task(self._repeat(chore, period_s, only_while))
            for chore, period_s, only_while in (
                (self._sweep, SWEEP_S, in_flight),
                (self._watch_others, SWEEP_S, in_flight),
                (approvals.wake_waiters, SWEEP_S, approvals.has_waiters),
                (approvals.lapse_due, CHORE_S, None),
                (self._notifier.look, LOOK_S, None),
                (self._keep_lease, CHORE_S, None),
                (self._reap, CHORE_S, None),
                (self._retire_idle_runs, CHORE_S, None),
                (self._discard_expired, 60 * CHORE_S, None),
                (self._sealer.seal_due, CHORE_S, None),
                (governor.policy_watch.look, CHORE_S / 2, None),
                (governor.tally.flush, FLUSH_S, None),
                (self._charge_deferred_spans, CHORE_S / 2, None),
                (self._tidy, CHORE_S, None),
            )
        ]

    async def stop(self) -> None:
        self._stopping.set()
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        await self._notifier.close()
        await self._sealer.close()
        with suppress(StoreDown):
            await self._governor.tally.flush()

    async def _repeat(
        self,
        chore: Callable[[], Awaitable[None]],
        period_s: float,
        only_while: asyncio.Event | None,
    ) -> None:
        while True:
            if only_while:
                await only_while.wait()
            await asyncio.sleep(period_s)
            try:
                await chore()
            except StoreDown:
                pass  # The store has logged it, and the chore is simply due again.
            except Exception:
                log.exception("%s failed", chore.__name__)

    async def _sweep(self) -> None:
        self._governor.flights.sweep(time.monotonic(), self._store.clock())
        self._governor.lines.nudge_all()  # Another process may have settled a call.

    async def _watch_others(self) -> None:
        flights, control = self._governor.flights, await self._store.read(self._poll_control)
        if control.signals != self._signals:
            if control.stopped_us:
                flights.interrupt_all(Outcome.STOPPED)
            flights.review(await self._store.read(queries.families, {f.run_id for f in flights}))
            self._signals = control.signals

    def _poll_control(self, db: Connection) -> Control:
        """Until there is news, or for a while. The way to a reader costs more than the query."""
        control = queries.control(db)
        for _ in range(POLLS_PER_READ):
            if control.signals != self._signals or self._stopping.wait(SWEEP_S):
                break
            control = queries.control(db)
        return control

    async def _retire_idle_runs(self) -> None:
        now_us, idle_us = self._store.clock(), self._governor.settings.idle_s * MICROS_PER_SECOND
        if now_us >= self._idle_due_us:
            before_us = now_us - idle_us
            ids = await self._store.read(queries.quiet_run_ids, before_us, RETIRED_AT_ONCE)
            await asyncio.gather(*(self._store.submit(Retire(id, before_us)) for id in ids))
            if len(ids) < RETIRED_AT_ONCE:
                self._idle_due_us = now_us + idle_us // 60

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

    async def _discard_expired(self) -> None:
        await discard_expired(self._store)

    async def _charge_deferred_spans(self) -> None:
        if self._governor.settings.takes_spans:
            await charge_deferred(self._governor)

    async def _tidy(self) -> None:
        self._governor.prices.refresh(utc_day(self._store.clock()))
        await self._store.read(lambda db: db.tidy())
