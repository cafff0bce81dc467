"""Carries a turn on from wherever its transcript stands, until it ends or waits for a person."""

from collections.abc import Mapping

from msgspec.structs import replace

from haltwire.sdk import AsyncRun, Halted
from haltwire.slack import prompts
from haltwire.slack.backends.protocol import Job
from haltwire.slack.desk import Desk
from haltwire.slack.governance import wording
from haltwire.slack.governance.runs import proxy_of
from haltwire.slack.state.records import Turn
from haltwire.slack.tasks import log
from haltwire.slack.tools.views import publish_diff
from haltwire.slack.transcript import Entry, Reply, Result, open_calls, shortened, too_old
from haltwire.slack.turns import lifecycle
from haltwire.slack.turns.gate import TOOLBOX, Gate
from haltwire.slack.turns.lookout import Lookout
from haltwire.slack.web import messages
from haltwire.slack.web.calls import SlackError
from haltwire.slack.workspace import WorkspaceError
from haltwire.wire.approvals import Approval

NOTHING_TO_SAY = "Done. I have nothing to add."


class Conversation:
    _run: AsyncRun
    """Opened by `carry_on`."""

    def __init__(self, desk: Desk, turn: Turn) -> None:
        self._desk = desk
        self._core = desk.core
        self._turn = turn
        self._lookout = Lookout(desk, turn)
        self._transcript = desk.core.sessions.transcript(desk.session)
        self._shortened = 0
        self._fault: Exception | None = None

    async def carry_on(self, decision: Approval | None) -> None:
        """`decision` is on the card that the turn had paused at, if any."""
        desk, turn = self._desk, self._turn
        if not open_calls(self._transcript):
            turn.card = None  # It was the proxy's, and a restart has ended that model call.
        await self._open_run()
        await self._mind_budget()
        await self._run_calls(decision)
        while not desk.session.card:
            if turn.is_last:
                return lifecycle.close(desk, "the work is finished")
            if isinstance(last := self._transcript[-1], Reply):
                return await self._wrap_up(last.text, "Done.")
            if turn.steps >= (most := self._core.config.limits.steps):
                text = f"I have used the {most} steps that one turn may take. The work is kept."
                return await self._wrap_up(
                    f"{text} Write again, and I will go on.", "Out of steps."
                )
            await self._call_model()

    async def _open_run(self) -> None:
        """Calls in hand stay on the run that was asked about them, whatever the day."""
        transcript = self._transcript
        if self._is_day_over and not (open_calls(transcript) or isinstance(transcript[-1], Reply)):
            session = self._desk.session
            session.account = await self._core.runs.move_to_today(session.account)
            session.warned = []
            self._desk.save()
        self._run = await self._core.runs.open(self._desk.session.account)

    @property
    def _is_day_over(self) -> bool:
        return self._core.runs.is_past(self._desk.session.account)

    async def _call_model(self) -> None:
        if self._is_day_over:
            await self._open_run()
        config, known = self._core.config, len(self._transcript)
        self._shortened = too_old(self._transcript, config.limits.history_characters)
        transcript = [
            shortened(entry) if n < self._shortened else self._as_written(entry)
            for n, entry in enumerate(self._transcript)
        ]
        instructions = await self._instructions()
        url, token = proxy_of(self._run)
        job = Job(config.model, url, token, instructions, TOOLBOX.specs, transcript, self._answer)
        self._lookout.start()
        try:
            await self._core.backend.carry_on(job)
        finally:
            await self._lookout.stop()
        if self._fault:
            raise self._fault
        if len(self._transcript) == known:
            raise RuntimeError("The back end returned without a reply from the model.")

    async def _answer(self, reply: Reply) -> Mapping[str, str] | None:
        """What it raises is kept from the framework, which might hand it to the model."""
        turn, limits, known = self._turn, self._core.config.limits, len(self._transcript)
        try:
            await self._lookout.stand_down()
            turn.steps += 1
            text = reply.text if reply.calls or reply.text.strip() else NOTHING_TO_SAY
            native = reply.native and f"{self._core.config.backend} {reply.native}"
            self._add(Reply(text, reply.calls, native))
            await self._mind_budget()
            await self._run_calls(None)
        except Exception as fault:
            self._fault = fault
            return None
        is_over = not reply.calls or turn.card or turn.is_last or turn.steps >= limits.steps
        is_too_long = too_old(self._transcript, limits.history_characters) != self._shortened
        if is_over or is_too_long or self._is_day_over:
            return None
        self._lookout.start()
        return {e.call_id: e.text for e in self._transcript[known:] if isinstance(e, Result)}

    async def _run_calls(self, decision: Approval | None) -> None:
        turn = self._turn
        gate = Gate(self._desk, turn, self._run)
        for call in open_calls(self._transcript):
            if turn.is_last:
                return
            text = await gate.result_of(call, len(self._transcript), decision)
            if text is None:
                return
            turn.card, turn.call_started, decision = None, False, None
            self._add(Result(call.id, call.tool, text))

    async def _mind_budget(self) -> None:
        """Show what is spent. Raises `Halted`, except over an answer that is paid for already."""
        desk, session = self._desk, self._desk.session
        levels = await self._core.runs.levels(session.account)
        with self._core.db.transaction():
            if (spend := wording.spend(levels[-1].run)) != session.display.spend:
                session.display.spend = spend
                desk.surface.show_chips()
                desk.save()
            for key, warning in wording.warnings(levels):
                if key not in session.warned:
                    session.warned.append(key)
                    desk.tell(warning)
                    desk.save()
        is_answered = isinstance(last := self._transcript[-1], Reply) and not last.calls
        if not is_answered and (why := wording.why_stopped(levels)):
            raise Halted(why)

    async def _wrap_up(self, text: str, outcome: str) -> None:
        desk, session = self._desk, self._desk.session
        if (workspace := await desk.workspace()).origin:
            try:
                await workspace.checkpoint(f"after turn {session.turns}")
                await publish_diff(desk)
            except (WorkspaceError, SlackError) as error:
                log.warning("The work of %s was not saved or shown: %s", session.id, error)
        with self._core.db.transaction():
            for message in messages.answer(self._core.secrets.mask(text), session.askers):
                self._core.outbox.post(session.place, message, otherwise=messages.unshown())
            lifecycle.end(desk, outcome)

    async def _instructions(self) -> str:
        config, session = self._core.config, self._desk.session
        listings = await self._core.permissions.repositories(session, [session.requester])
        default = config.default_repository(session.request.channel, session.requester)
        return prompts.joined(
            prompts.AGENT, prompts.repositories([each.url for each in listings], default)
        )

    def _as_written(self, entry: Entry) -> Entry:
        """With its native form only if that is this back end's."""
        if not (isinstance(entry, Reply) and entry.native):
            return entry
        backend, _, native = entry.native.partition(" ")
        return replace(entry, native=native if backend == self._core.config.backend else "")

    def _add(self, entry: Entry) -> None:
        self._desk.save(entry)
        self._transcript.append(entry)
