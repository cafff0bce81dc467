"""The chore that keeps the record signed."""

import asyncio
import logging
import time
from contextlib import suppress

from haltwire.kernel.accounts import MICROS_PER_SECOND, UNLIMITED, Run
from haltwire.kernel.errors import SetupError
from haltwire.kernel.sealing import AddSeals
from haltwire.recent import Recent
from haltwire.runtime.audit.notary import Notary
from haltwire.runtime.settings import Settings
from haltwire.store import inspection
from haltwire.store.connection import StoreDown
from haltwire.store.store import Store

log = logging.getLogger(__name__)

RUNNING_WAIT_S = 10
"""How long the events of a running run stay unsigned, so that one seal covers many."""
RUNS_AT_ONCE = 100
SHUTDOWN_S = 3
REMEMBERED_ALTERED = 10_000


class Sealer:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._store = store
        self._notary = Notary(settings)
        self._altered: Recent[bool] = Recent(REMEMBERED_ALTERED)
        self._complaint = ""

    async def seal_due(self) -> None:
        await self._seal(self._store.clock() - RUNNING_WAIT_S * MICROS_PER_SECOND, rests=True)

    async def close(self) -> None:
        """What there is no time for stays marked, for the next start."""
        if not self._store.fault:
            with suppress(StoreDown, TimeoutError):
                async with asyncio.timeout(SHUTDOWN_S):
                    await self._seal(UNLIMITED, rests=False)

    async def _seal(self, before_us: int, *, rests: bool) -> None:
        store, after = self._store, None
        while runs := await store.read(inspection.due_for_a_seal, after, before_us, RUNS_AT_ONCE):
            started = time.monotonic()
            sound = [run for run in runs if not self._altered.get(run.id)]
            try:
                done = await self._seal_some(sound) if sound else 0
            except SetupError as error:
                if self._complaint != str(error):
                    log.error("The record is not being signed. %s", error)
                self._complaint = str(error)
                return
            if done < len(sound):
                after = sound[done - 1] if done else after
            elif len(runs) < RUNS_AT_ONCE:
                return
            else:
                after = runs[-1]
            if rests:  # A backlog gets half of the time at most.
                await asyncio.sleep(time.monotonic() - started)

    async def _seal_some(self, runs: list[Run]) -> int:
        batch = await self._store.read(self._notary.prepare, runs, self._store.clock())
        for run_id, error in batch.altered.items():
            self._altered.put(run_id, True)
            log.error("Not signed: %r See `haltwire audit verify`.", error.message)
        if batch.sealings:
            await self._store.submit(AddSeals(batch.sealings))
        return batch.done
