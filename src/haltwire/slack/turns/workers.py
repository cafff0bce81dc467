"""One task for each session that has work to do. Whatever fails, the session ends up idle."""

from contextlib import suppress
from functools import partial
from weakref import WeakValueDictionary

from haltwire.sdk import Halted
from haltwire.slack.core import Core
from haltwire.slack.desk import Desk
from haltwire.slack.state.records import Session, State, Turn
from haltwire.slack.tasks import Tasks
from haltwire.slack.turns import approvals, cards, lifecycle
from haltwire.slack.turns.conversing import Conversation
from haltwire.slack.turns.faults import explain
from haltwire.slack.web.messages import bold, mention, words
from haltwire.slack.workspace import WorkspaceError


class Workers:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._tasks = Tasks()
        self._desks: WeakValueDictionary[str, Desk] = WeakValueDictionary()
        self._brakes: dict[str, str] = {}

    def desk(self, session: Session) -> Desk:
        desk = self._desks.get(session.id)
        if desk is None or desk.session is not session:
            desk = self._desks[session.id] = Desk(self._core, session)
        return desk

    def wake(self, session: Session) -> None:
        if session.state is State.BUSY and session.id not in self._brakes.values():
            self._tasks.ensure(session.id, partial(self._work, self.desk(session)))

    def brake(self, session: Session, name: str) -> None:
        """End the work now, and start none until that name is released. It writes nothing."""
        self._brakes[name] = session.id
        self._tasks.interrupt(session.id)

    def release(self, name: str) -> None:
        self._brakes.pop(name, None)

    async def close(self) -> None:
        """Nothing is written: the next start goes on as it would after a crash."""
        await self._tasks.close()

    async def stop(self, session: Session, user: str) -> None:
        """End the work at once, and drop what was queued. It returns when nothing runs any more."""
        await self._tasks.cancel(session.id)
        desk = self.desk(session)
        with self._core.db.transaction():
            dropped = self._core.sessions.take_inbox(session)
            desk.note("stop", user=user, dropped=[said.ts for said in dropped])
            session.display.status = ""  # Slack leaves its own as it was.
            self._interrupt(desk, "Stopped", user, "a person stopped the work")
            desk.tell(f"Stopped by <@{user}>. The work so far is kept. Write again to go on.")

    async def supersede(self, session: Session, user: str) -> None:
        """Withdraw the open approval, so that the inbox becomes the next turn."""
        await self._tasks.cancel(session.id)
        self._interrupt(self.desk(session), "Superseded", user, "a person wrote instead")

    async def put_away(self, session: Session, why: str, user: str = "") -> None:
        """Stop, save the files, and close."""
        desk = self.desk(session)
        await self._tasks.cancel(session.id)
        with suppress(WorkspaceError):
            await (await desk.workspace()).checkpoint("at the close")
        with self._core.db.transaction():
            self._core.sessions.take_inbox(session)
            self._core.audit.withdraw(session.account, why, cards.on_behalf_of(user))
            lifecycle.close(desk, why, user)

    def _interrupt(self, desk: Desk, outcome: str, user: str, why: str) -> None:
        with self._core.db.transaction():
            if desk.session.turn:
                self._core.audit.withdraw(desk.session.account, why, cards.on_behalf_of(user))
                desk.session.notes.append(f"Your last turn was cut short: {why}.")
            note = [bold(outcome), words(" by "), mention(user), words(". It was not run.")]
            lifecycle.end(desk, f"{outcome}.", why, note)

    async def _work(self, desk: Desk) -> None:
        session = desk.session
        while session.state is State.BUSY:
            try:
                if session.turn is None:
                    desk.surface.set_status("processing")
                    await lifecycle.begin(desk)
                if session.turn:
                    await self._advance(desk, session.turn)
            except Exception as fault:
                notice = await explain(self._core, session.account, fault)
                with self._core.db.transaction():
                    if session.turn is None:  # Or the same messages would fail for ever.
                        self._core.sessions.take_inbox(session)
                    self._core.audit.withdraw(session.account, "the turn failed")
                    desk.note("turn_failed", why=notice)
                    desk.tell(f"<@{session.requester}> {notice}")
                    lifecycle.end(desk, "Ended early.", "the turn ended early")

    async def _advance(self, desk: Desk, turn: Turn) -> None:
        core, decision = self._core, None
        if turn.card:
            decision = await approvals.outcome(desk, turn.card)
            if cards.has_lapsed(decision):
                if decision.reason != "expired":
                    raise Halted(decision.reason)
                with core.db.transaction():
                    desk.tell("Nobody decided in time, so that was not run. Write again to go on.")
                    return lifecycle.end(desk, "Not approved.", "its approval lapsed")
        desk.surface.set_status("processing")
        if turn.has_progress or not desk.surface.has_stop_button:
            desk.show_progress("Working")
        async with core.seats.take(desk.show_place):
            # The request is on record, and old approvals withdrawn, before anything new is done.
            await core.audit.flush()
            await Conversation(desk, turn).carry_on(decision)
