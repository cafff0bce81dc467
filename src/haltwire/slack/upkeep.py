"""What time alone brings about: statuses lapse, days end, sessions close and are deleted."""

import asyncio
from functools import partial

from haltwire.slack.core import Core
from haltwire.slack.inbound.intake import Intake
from haltwire.slack.state.records import Session, State
from haltwire.slack.tasks import log_fault
from haltwire.slack.turns.workers import Workers
from haltwire.store.connection import StoreDown

EVERY_S = 600
"""Slack lets `processing` lapse after an hour."""
HOUR_S, DAY_S = 3600, 86_400


class Upkeep:
    """Its changes take their turn among each session's events, and look again when that comes."""

    def __init__(self, core: Core, workers: Workers, intake: Intake) -> None:
        self._core = core
        self._workers = workers
        self._intake = intake
        self._idle_s = core.config.limits.idle_hours * HOUR_S
        self._retention_s = core.config.limits.retention_days * DAY_S

    async def sweep_for_ever(self) -> None:
        while True:
            self.sweep()
            await asyncio.sleep(EVERY_S)

    def sweep(self) -> None:
        """It also takes up what a full disk had ended, so it must outlast one."""
        try:
            self._sweep()
        except StoreDown:
            log_fault("The sessions could not be swept")

    def _sweep(self) -> None:
        self._core.outbox.start()
        sessions, now = self._core.sessions, self._core.clock()
        sessions.forget_before(now - self._retention_s)
        self._finish_days(busy := sessions.in_state(State.BUSY))
        due = [
            (self._resume, busy),
            (self._close, sessions.in_state(State.IDLE, quiet_since=now - self._idle_s)),
            (self._delete, sessions.in_state(State.CLOSED, quiet_since=now - self._retention_s)),
        ]
        for step, found in due:
            for session in found:
                self._intake.queue(session.id, partial(step, session))

    def _finish_days(self, busy: list[Session]) -> None:
        """Not one in which a session is still at work, as that would withdraw its open card."""
        with self._core.db.transaction():
            for pool in self._core.runs.take_past_pools({each.account.day for each in busy}):
                self._core.audit.finish(pool, "the day is over")

    async def _resume(self, session: Session) -> None:
        if session.state is State.BUSY:
            if session.display.status == "processing":
                self._workers.desk(session).surface.set_status("processing", again=True)
            self._workers.wake(session)

    async def _close(self, session: Session) -> None:
        if session.state is State.IDLE and self._is_quiet(session, self._idle_s):
            limits = self._core.config.limits
            self._workers.desk(session).tell(
                f"Closed, after {limits.idle_hours} quiet hours. Mention me within "
                f"{limits.retention_days} days to go on; after that, unpushed work is deleted."
            )
            await self._workers.put_away(session, "it was idle")

    async def _delete(self, session: Session) -> None:
        if session.state is State.CLOSED and self._is_quiet(session, self._retention_s):
            desk = self._workers.desk(session)
            await (await desk.workspace()).delete()
            with self._core.db.transaction():
                desk.note("deleted")
                self._core.sessions.delete(session)

    def _is_quiet(self, session: Session, span_s: float) -> bool:
        return session.active_at <= self._core.clock() - span_s
