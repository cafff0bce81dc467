"""Cards for what haltwire's proxy holds for a person, in the middle of a model call.

Policy can ask for approval of a tool call, a prompt or a result before the agent has seen it. The
call then stays open, so there is nothing to resume: the card is shown, and the call goes on. A
tool call's card is the one that the gate would show, so that nobody is asked the same thing twice.
"""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from haltwire.sdk import HaltwireError
from haltwire.slack.desk import Desk
from haltwire.slack.state.records import Grant, Question, Turn
from haltwire.slack.surfaces.surface import Failure
from haltwire.slack.tasks import Tasks
from haltwire.slack.text import sizes
from haltwire.slack.transcript import Call
from haltwire.slack.turns import approvals
from haltwire.slack.turns.gate import facts_of, tool_of
from haltwire.slack.web.calls import Json
from haltwire.slack.workspace import WorkspaceError
from haltwire.wire.approvals import Approval

QUICK_S = 0.5
"""A model call that is over within this costs no look."""


class Lookout:
    def __init__(self, desk: Desk, turn: Turn) -> None:
        self._desk = desk
        self._turn = turn
        self._tasks = Tasks()

    def start(self) -> None:
        self._turn.grants = []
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
            facts, ours = await self._preview(Call("", held.tool, held.args))
            if ours:  # Policy asks each time, so no yes can stand for the session.
                particulars = ours.particulars | {"Why policy asks": held.why}
                question = replace(ours, particulars=particulars, standing_key="")
            approvals.ask(self._desk, self._turn, held, facts, question)
            await self._see_out()

    async def _preview(self, call: Call) -> tuple[Json, Question | None]:
        """Nothing for what is no call, or cannot be judged before earlier calls have run."""
        with suppress(Failure, WorkspaceError):
            review = await tool_of(self._desk, call).review(self._desk)
            if not review.question or len(review.question.subject) <= sizes.COMMAND:
                return facts_of(self._desk, call, review), review.question
        return {}, None

    async def _see_out(self) -> None:
        if card := self._turn.card:
            said = await approvals.outcome(self._desk, card)
            with self._desk.core.db.transaction():
                if said.status == "approved" and card.facts:
                    who = said.on_behalf_of or said.decided_by
                    self._turn.grants.append(Grant(said.id, who, said.tool, card.facts))
                self._turn.card = None
                self._desk.surface.set_status("processing")
                self._desk.save()
