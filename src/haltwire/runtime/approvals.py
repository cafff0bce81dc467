"""Wait for a person's word on an approval, whichever process that reaches."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from haltwire.kernel.accounts import Run
from haltwire.kernel.approvals import (
    Approval,
    Collect,
    Lapse,
    State,
    may_collect,
    no_such_approval,
    why_lapsed,
)
from haltwire.kernel.callers import Caller, Role
from haltwire.runtime import refusals
from haltwire.store import listings, queries
from haltwire.store.connection import Connection
from haltwire.store.store import Store
from haltwire.store.tables import APPROVALS

ANY = ""
"""In place of an approval's id, to hear of every one."""
LOOK_S = 1
"""How often a wait looks whether its client is still there."""


class Approvals:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiters: dict[str, set[asyncio.Event]] = {}
        self._signals = -1
        self.closing = False
        self.has_waiters = asyncio.Event()

    async def answer(
        self,
        caller: Caller,
        approval_id: str,
        wait_s: float = 0,
        is_gone: Callable[[], bool] = lambda: False,
    ) -> Approval:
        """The approval, once it is decided or `wait_s` is up. An API asker uses up a yes so."""
        give_up = time.monotonic() + wait_s
        while True:
            with self.listening(approval_id) as news:
                approval = await self._look(caller, approval_id)
                if approval.state != State.PENDING or not await self.wait(news, give_up, is_gone):
                    return approval

    async def await_decision(
        self, approval_id: str, is_gone: Callable[[], bool], give_up: float = math.inf
    ) -> None:
        """Return once it is decided and its asker is still there. If not, it stays pending."""
        while True:
            with self.listening(approval_id) as news:
                is_decided = await self._store.read(_is_decided, approval_id)
                while not (is_decided or news.is_set() or is_gone() or self.closing):
                    if time.monotonic() >= give_up:
                        raise refusals.undecided(approval_id)
                    await self.wait(news, give_up, is_gone)
            if self.closing:
                raise refusals.shutting_down()
            if is_gone():
                raise refusals.undecided(approval_id)
            if is_decided:
                return

    @contextmanager
    def listening(self, approval_id: str) -> Iterator[asyncio.Event]:
        """Listen first and read second, and no news can fall between the two."""
        waiters = self._waiters.setdefault(approval_id, set())
        waiters.add(news := asyncio.Event())
        self.has_waiters.set()
        try:
            yield news
        finally:
            waiters.remove(news)
            if not waiters:
                del self._waiters[approval_id]
            if not self._waiters:
                self.has_waiters.clear()

    async def wait(self, news: asyncio.Event, give_up: float, is_gone: Callable[[], bool]) -> bool:
        """Whether there is news before the monotonic time `give_up`, and anyone to tell it to.

        A client that has left would never learn of a yes, so it must not use one up.
        """
        while not (self.closing or is_gone()) and (left_s := give_up - time.monotonic()) > 0:
            if news.is_set():
                return True
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), min(left_s, LOOK_S))
        return False

    async def wake_waiters(self) -> None:
        signals = (await self._store.read(queries.control)).signals
        if signals != self._signals:
            self._wake(ANY, *await self._store.read(listings.resolved_among, list(self._waiters)))
            self._signals = signals

    async def lapse_due(self) -> None:
        lapses = await self._store.read(listings.due_lapses, self._store.clock())
        await asyncio.gather(*map(self._store.submit, lapses))

    def close(self) -> None:
        """Send every waiter away. What it waited for stays pending, for it to ask again."""
        self.closing = True
        self._wake(*self._waiters)

    def _wake(self, *approval_ids: str) -> None:
        for approval_id in approval_ids:
            for news in self._waiters.get(approval_id, ()):
                news.set()

    async def _look(self, caller: Caller, approval_id: str) -> Approval:
        approval, family = await self._store.read(visible_approval, caller, approval_id)
        if approval.state == State.PENDING:
            if not why_lapsed(approval.expires_us, family, self._store.clock()):
                return approval
            approval = await self._store.submit(Lapse(approval.run_id, approval_id))
        if approval.state == State.APPROVED and may_collect(caller, approval):
            return await self._store.submit(Collect(approval.run_id, approval_id))
        return approval


def visible_approval(db: Connection, caller: Caller, id: str) -> tuple[Approval, list[Run]]:
    """With its run's family. Another key's is answered for as one that does not exist."""
    if approval := APPROVALS.get(db, id):
        family = queries.families(db, [approval.run_id])[approval.run_id]
        if caller.role is Role.APPROVER or caller.owns(family[0]):
            return approval, family
    raise no_such_approval(id)


def _is_decided(db: Connection, approval_id: str) -> bool:
    """Under the global stop a yes cannot be used, so it is as good as none yet."""
    (state,) = db.execute("SELECT state FROM approvals WHERE id = ?", [approval_id])[0]
    is_held = state == State.APPROVED and queries.control(db).stopped_us
    return state != State.PENDING and not is_held
