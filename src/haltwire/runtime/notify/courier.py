"""Deliver notices to one channel: claim, send, and record how it went."""

import asyncio
import logging
import math

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.approvals import State, why_lapsed
from haltwire.kernel.notices import DONE, Claim, Delivered, Delivery, Failed, Topic, delivery_id
from haltwire.runtime.notify.channel import Channel, News, Undelivered
from haltwire.store import outbox, queries
from haltwire.store.connection import Connection, StoreDown
from haltwire.store.store import Store
from haltwire.store.tables import APPROVALS, DELIVERIES, NOTICES

log = logging.getLogger(__name__)

LISTED = 2000
"""Listing reads every notice that is kept, so one list has to last for many sends."""
LIST_LASTS_S = 1


class Courier:
    """It has a task only while there is work, and one of its own, so no channel delays another."""

    def __init__(self, channel: Channel, store: Store) -> None:
        self._channel = channel
        self._store = store
        self._signals = -1
        self._due_us = math.inf
        self._paused_until_us = 0
        self.closing = False
        self.task: asyncio.Task[None] | None = None

    @property
    def is_idle(self) -> bool:
        """It has been through every notice that there was at its last look."""
        return self.task is None and self._signals != -1

    def look(self, signals: int) -> None:
        """Set to work if the ledger may have news, or a retry is due."""
        if self.task is None and (signals != self._signals or self._store.clock() >= self._due_us):
            self.task = asyncio.create_task(self._work(signals))

    async def _work(self, signals: int) -> None:
        try:
            while not self.closing and (ids := await self._due_ids()):
                await self._deliver_some(ids)
            self._signals = signals
        except StoreDown:
            self._signals = -1  # The store has logged it, and the next look starts again.
        finally:
            self.task = None

    async def _due_ids(self) -> list[str]:
        channel = self._channel
        found = await self._store.read(outbox.undelivered, channel.id, channel.topics, LISTED)
        dues = {id: max(due_us, self._paused_until_us) for id, due_us in found}
        self._due_us = min(dues.values(), default=math.inf)
        return [id for id, due_us in dues.items() if due_us <= self._store.clock()]

    async def _deliver_some(self, ids: list[str]) -> None:
        """Until the list is so old that a newer notice may belong ahead of the rest."""
        clock, at_once = self._store.clock, self._channel.at_once
        stale_us = clock() + LIST_LASTS_S * MICROS_PER_SECOND
        for start in range(0, len(ids), at_once):
            sends = map(self._deliver, ids[start : start + at_once])
            for ended in await asyncio.gather(*sends, return_exceptions=True):
                if ended:
                    raise ended
            if self.closing or not self._paused_until_us <= clock() < stale_us:
                return

    async def _deliver(self, notice_id: str) -> None:
        store, channel = self._store, self._channel
        if (claimed := await store.submit(Claim(channel.id, notice_id))) is None:
            return
        try:
            news = await store.read(_news, claimed, store.clock())
            receipt = await channel.send(news) if news else ""
        except StoreDown:
            raise
        except Undelivered as failure:
            await self._failed(claimed, failure)
        except Exception as fault:  # Its text could hold the channel's address.
            await self._failed(claimed, Undelivered(f"a fault of haltwire's own, {type(fault)}"))
        else:
            await store.submit(Delivered(claimed, receipt))

    async def _failed(self, claimed: Delivery, failure: Undelivered) -> None:
        resume_us = self._store.clock() + failure.wait_s * MICROS_PER_SECOND
        self._paused_until_us = max(self._paused_until_us, resume_us)
        wait_s = await self._store.submit(Failed(claimed, failure.wait_s))
        what = f"{claimed.notice_id} did not reach {self._channel.name}: {failure}."
        if wait_s:
            log.warning("%s Trying again in %d s.", what, wait_s)
        else:
            log.error("%s Giving up after %d attempts.", what, claimed.attempts)


def _news(db: Connection, claimed: Delivery, now_us: int) -> News | None:
    """What there is to tell by now, if anything."""
    if (notice := NOTICES.get(db, claimed.notice_id)) is None:
        return None
    if notice.topic == Topic.BUDGET_WARNING:
        return News(notice)
    if (approval := APPROVALS.get(db, notice.subject)) is None:
        return None
    if notice.topic == Topic.APPROVAL_PENDING:
        family = queries.families(db, [approval.run_id])[approval.run_id]
        is_over = approval.state != State.PENDING or why_lapsed(approval.expires_us, family, now_us)
        return None if is_over else News(notice, approval)
    asking_id = Topic.APPROVAL_PENDING.notice_id(approval.id)
    asking = DELIVERIES.get(db, delivery_id(claimed.channel, asking_id))
    if asking and asking.due_us != DONE:
        raise Undelivered("the message that it updates is still on its way")
    return News(notice, approval, asking.receipt) if asking and asking.receipt else None
