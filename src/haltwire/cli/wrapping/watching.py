"""Following the run while the child works."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from haltwire.cli.wrapping.screen import Screen
from haltwire.cli.wrapping.service import Service
from haltwire.kernel.accounts import Halt
from haltwire.kernel.errors import Refused, SetupError
from haltwire.runtime.spelling import exact
from haltwire.wire.runs import Run

LOOK_S = 0.25
APPROVALS_LOOK_S = 0.5
GRACE_S = 5
"""After a halt, how long the child has to show the refusal and to leave by itself."""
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
        while time.monotonic() - working_s < GRACE_S:
            await asyncio.sleep(LOOK_S)
            self._screen.catch_up()
            await self._look()
            if self.run.halt_reason in AT_ONCE:
                return
            # Calls that were held for before a halt are paid for, and get to finish.
            if not self.run.halt_reason or self.run.usage.held_dollars:
                working_s = time.monotonic()

    async def announce_approvals(self) -> None:
        said: set[str] = set()
        alerted: set[str] = set()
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
                    if self._screen.is_taken:
                        if id not in alerted:
                            self._screen.alert(line)
                            alerted.add(id)
                    elif id not in said:
                        self._screen.say(line)
                        said.add(id)

    async def _look(self) -> None:
        try:
            self.run = await self._service.run(self.run.id)
        except (Refused, SetupError):  # With no server the child cannot spend, but time still runs.
            seconds = self.run.budget.seconds
            if seconds and datetime.now(UTC) >= self.run.created_at + timedelta(seconds=seconds):
                self.run.halt_reason = Halt.TIME.value
