"""One session with all that it works with: its channel or thread, its clone and its record."""

import asyncio

from haltwire.slack.core import Core
from haltwire.slack.state.records import Session
from haltwire.slack.surfaces import surface_for
from haltwire.slack.transcript import Entry
from haltwire.slack.web import messages
from haltwire.slack.workspace import Workspace

PROGRESS_GAP_S = 2


class Desk:
    def __init__(self, core: Core, session: Session) -> None:
        self.core = core
        self.session = session
        self.surface = surface_for(core, session)
        self._workspace: Workspace | None = None
        self._opening = asyncio.Lock()

    async def workspace(self) -> Workspace:
        async with self._opening:
            self._workspace = self._workspace or await Workspace.open(
                self.core.folder / "workspaces" / self.session.account.first_run_id,
                repositories=self.core.config.repositories,
                sandbox=self.core.sandbox,
                host=self.core.host,
            )
        self.heed_clone()
        return self._workspace

    def heed_clone(self) -> None:
        """Who may steer and approve follows what is on disk, even if a clone was cut off."""
        session = self.session
        if self._workspace and (origin := self._workspace.origin):
            if session.repository not in ("", origin.url, *session.earlier_repositories):
                session.earlier_repositories.append(session.repository)
            session.repository = origin.url

    def save(self, *entries: Entry) -> None:
        self.core.sessions.save(self.session, *entries)

    def commit_to_call(self) -> None:
        """From here on, the call in hand is never run again, even if it leaves no result."""
        if self.session.turn:
            self.session.turn.call_started = True
            self.save()

    def note(self, name: str, **detail: object) -> None:
        """For the record. Within a turn, it names that turn's people and message by default."""
        turn, place = self.session.turn, self.session.place
        during = {"user": ",".join(turn.speakers), "ts": turn.ts} if turn else {}
        self.core.audit.note(self.session.account, name, **place.address | during | detail)

    def tell(self, text: str) -> None:
        """The core's own words, in Slack's markup."""
        self.core.outbox.post(self.session.place, messages.notice(text))

    def show_progress(self, doing: str) -> None:
        if turn := self.session.turn:
            turn.has_progress = True
            self._progress(doing, stoppable=not self.surface.has_stop_button, gap_s=PROGRESS_GAP_S)

    def show_place(self, place: int) -> None:
        self.show_progress(f"The agent is at its limit of work. This is number {place} in line.")

    def end_progress(self, outcome: str) -> None:
        if (turn := self.session.turn) and turn.has_progress:
            turn.has_progress = False
            self._progress(outcome, stoppable=False, gap_s=0)

    def _progress(self, text: str, *, stoppable: bool, gap_s: float) -> None:
        message = messages.progress(self.core.secrets.mask(text), stoppable=stoppable)
        name = f"progress-{self.session.turns}"
        self.core.outbox.post(self.session.place, message, name, gap_s=gap_s)
