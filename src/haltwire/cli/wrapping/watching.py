"""Following the run while the child works."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from msgspec import UnsetType

from haltwire.cli.resuming import GRACE_S
from haltwire.cli.wrapping.closing import unreachable
from haltwire.cli.wrapping.screen import Screen
from haltwire.cli.wrapping.service import Service
from haltwire.kernel.accounts import Halt
from haltwire.kernel.errors import Refused, SetupError
from haltwire.kernel.events import Outcome
from haltwire.kernel.spelling import exact
from haltwire.kernel.standing import Status
from haltwire.wire.runs import Recording, Run

LOOK_S = 0.25
APPROVALS_LOOK_S = 0.5
READING_S = 20
"""The grace of a full-screen child, which may draw slowly, and whose words vanish with it."""
ENDED = (Status.COMPLETED, Status.FAILED)
AT_ONCE = (Halt.CANCELLED, Halt.TIME, Halt.GLOBAL)


class Watch:
    def __init__(self, service: Service, run: Run, screen: Screen) -> None:
        self.run = run
        """As it was last seen."""
        self._service = service
        self._screen = screen

    async def until_stopped(self) -> None:
        """Return when the child must go."""
        working_s = time.monotonic()
        while time.monotonic() - working_s < (READING_S if self._screen.is_taken else GRACE_S):
            await asyncio.sleep(LOOK_S)
            self._screen.catch_up()
            recording = self.run.recording
            await self.look()
            if self.run.halt_reason in AT_ONCE:
                return
            is_replaying = _replayed(self.run.recording) > _replayed(recording)
            # Calls that were held for before a halt are paid for, and get to finish.
            if not self.run.halt_reason or self.run.usage.held_dollars or is_replaying:
                working_s = time.monotonic()

    async def announce_approvals(self) -> None:
        screen = self._screen
        while True:
            await asyncio.sleep(APPROVALS_LOOK_S)
            with suppress(Refused, SetupError):
                for approval in reversed(await self._service.pending_approvals()):
                    id = exact(approval.id)
                    line = (
                        f"A call to {exact(approval.tool)!r} waits for approval. In another "
                        f"terminal, see it with `haltwire approvals show {id}`, then run "
                        f"`haltwire approvals approve {id}` or `deny`."
                    )
                    (screen.alert if screen.is_taken else screen.say)(line)

    async def _report_outage(self) -> None:
        """Some agents retry a provider that is not there for minutes, and say nothing."""
        setback = (await self._service.receipt(self.run.id)).last_setback
        if setback and setback.reason == Outcome.UNSENT:
            self._screen.say(unreachable(setback.provider))

    async def look(self) -> None:
        try:
            before, run = self.run.usage, await self._service.run(self.run.id)
            if run.status in ENDED:  # Or merely idle, while a person is away from the keyboard.
                run = await self._service.resume(run.id)
            if run.status in ENDED:
                run.halt_reason = Halt.FINISHED.value
            self.run, now = run, run.usage
            if now != before and not (now.tokens or now.held_dollars):
                await self._report_outage()
        except (Refused, SetupError):  # With no server the child cannot spend, but time still runs.
            seconds = self.run.budget.seconds
            if seconds and datetime.now(UTC) >= self.run.created_at + timedelta(seconds=seconds):
                self.run.halt_reason = Halt.TIME.value


def _replayed(recording: Recording | UnsetType) -> int:
    return recording.replayed if recording else 0
