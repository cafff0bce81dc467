"""Cards for what haltwire's proxy holds for a person, in the middle of a model call.

Policy can ask for approval of a tool call, a prompt or a result before the agent has seen it. The
call then stays open, so there is nothing to resume: the card is shown, and the call goes on.
"""

import asyncio
from contextlib import suppress

from haltwire.sdk import HaltwireError
from haltwire.slack.desk import Desk
from haltwire.slack.state.records import Turn
from haltwire.slack.tasks import Tasks
from haltwire.slack.turns import approvals
from haltwire.wire.approvals import Approval

QUICK_S = 0.5
"""A model call that is over within this costs no look."""


class Lookout:
    def __init__(self, desk: Desk, turn: Turn) -> None:
        self._desk = desk
        self._turn = turn
        self._tasks = Tasks()

    def start(self) -> None:
        self._tasks.ensure("lookout", self._watch)

    async def stop(self) -> None:
        await self._tasks.cancel("lookout")

    async def stand_down(self) -> None:
        """The reply has come, so any card has been decided."""
        await self.stop()
        await self._see_out()

    async def _watch(self) -> None:
        approver, run_id = self._desk.core.approver, self._desk.session.account.run_id
        while True:
            await asyncio.sleep(QUICK_S)
            with suppress(HaltwireError):  # The model call goes the same way, and will say so.
                if held := await approver.approvals(run_id=run_id, wait=approvals.POLL_S):
                    await self._show(held[-1])

    async def _show(self, held: Approval) -> None:
        if question := await approvals.question_of_policy(self._desk, held):
            approvals.ask(self._desk, self._turn, held, {}, question)
            await self._see_out()

    async def _see_out(self) -> None:
        if self._turn.card:
            await approvals.outcome(self._desk, self._turn.card)
            with self._desk.core.db.transaction():
                self._turn.card = None
                self._desk.surface.set_status("processing")
                self._desk.save()
