"""Find the holds of processes that have died, and charge them.

A process with open holds shows life every second. Death is judged on the observer's monotonic
clock, so machines need not agree on the time. Wall-clock age only shortens the watch on a holder
that was long gone when the observer arrived.
"""

import asyncio
import logging

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.commands import RenewLease
from haltwire.kernel.settling import Expire
from haltwire.store import queries
from haltwire.store.store import Store

log = logging.getLogger(__name__)

LEASE_S = 10
SHORTEST_WATCH_S = 3
LONGEST_BLINK_S = 2.5
"""After a longer gap the observer or the store was away itself, and has seen nothing."""


class Reaper:
    def __init__(self, store: Store, own_holder: str) -> None:
        self._store = store
        self._own_holder = own_holder
        self._unchanged: dict[tuple[str, tuple[int, int]], float] = {}
        self._last_look_s = 0.0

    async def look(self, now_s: float) -> None:
        signs = await self._store.read(queries.signs_of_life)
        signs.pop(self._own_holder, None)
        if any(sign in self._unchanged for sign in signs.items()):
            # Silence counts only while a holder could have renewed, and a store that is locked
            # or full can still be read. If this write fails or drags, the watch starts again.
            await self._store.submit(RenewLease(self._own_holder))
        if now_s - self._last_look_s > LONGEST_BLINK_S:
            self._unchanged.clear()
        self._last_look_s = now_s
        self._unchanged = {sign: self._unchanged.get(sign, now_s) for sign in signs.items()}
        for (holder, stamps), since_s in self._unchanged.items():
            age_s = (self._store.clock() - max(stamps)) / MICROS_PER_SECOND
            if now_s - since_s >= (SHORTEST_WATCH_S if age_s >= LEASE_S else LEASE_S):
                holds = await self._store.read(queries.open_holds, holder)
                await asyncio.gather(*(self._store.submit(Expire(hold)) for hold in holds))
                log.warning("Charged in full %d calls of a process that is gone.", len(holds))
