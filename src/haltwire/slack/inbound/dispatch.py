"""What each thing that happens in Slack leads to."""

from haltwire.slack.core import Core
from haltwire.slack.inbound import arrivals, home
from haltwire.slack.inbound.arrivals import AnyArrival, Click, Command, Message
from haltwire.slack.inbound.controls import as_command, control, words_of
from haltwire.slack.inbound.handoff import Handoff, is_copy
from haltwire.slack.inbound.intake import Done
from haltwire.slack.inbound.router import Router
from haltwire.slack.inbound.stops import Stops, is_stop
from haltwire.slack.state.records import Request, Session, State, order_of
from haltwire.slack.surfaces.surface import Failure
from haltwire.slack.tasks import log
from haltwire.slack.turns import approvals, lifecycle
from haltwire.slack.turns.workers import Workers
from haltwire.slack.web.calls import SlackError
from haltwire.slack.web.directory import Channel
from haltwire.slack.web.messages import Action


class Dispatcher:
    def __init__(self, core: Core, workers: Workers, stops: Stops) -> None:
        self._core = core
        self._workers = workers
        self._stops = stops
        self._handoff = Handoff(core, workers)
        self._router = Router(core, self._handoff)

    async def handle(self, arrival: AnyArrival, done: Done) -> None:
        core = self._core
        session = core.sessions.at(arrival.place)
        match arrival:
            case _ if session and is_stop(arrival, session):
                if why := await self._stops.carry_out(arrival, session):
                    self._refuse(arrival, session, why)
            case Message():
                await self._message(arrival, session, done)
            case Click():
                await self._click(arrival, session, done)
            case arrivals.HomeOpened():
                await home.publish(core, arrival.place.team, arrival.user)
            case arrivals.Removed():
                for state in (State.BUSY, State.IDLE):
                    for each in core.sessions.in_state(state, team=arrival.place.team):
                        await self._workers.put_away(each, "the app was removed")
            case arrivals.Archived() if session:
                session.is_archived = True
                if session.state is not State.CLOSED:
                    await self._workers.put_away(session, "its channel was archived", arrival.user)
                core.sessions.save(session)
            case arrivals.Unarchived() if session and session.state is State.CLOSED:
                lifecycle.reopen(self._workers.desk(session), arrival.user)
        if session := core.sessions.at(arrival.place):
            self._workers.wake(session)

    async def _message(self, message: Message, session: Session | None, done: Done) -> None:
        core, place = self._core, message.place
        if session is None and not message.is_direct:
            if (channel := await self._channel_of(message)) is None:
                return
            message.is_shared |= channel.is_shared
            session = core.sessions.at(place)
            if session is None and channel.is_code_channel:
                try:
                    session = await self._handoff.adopt(message, channel)
                except Failure as refusal:
                    return self._refuse(message, None, str(refusal))
        if session:
            await self._steer(message, session, done)
        elif message.is_mention or message.is_direct:
            if why := await core.permissions.why_not_talk(
                place.team, message.user, place.channel, is_shared=message.is_shared
            ):
                return self._refuse(message, None, why)
            request = Request(place.team, place.channel, place.thread_ts, message.said)
            request.is_direct, request.is_shared = message.is_direct, message.is_shared
            await self._router.route(request, done)

    async def _channel_of(self, message: Message) -> Channel | None:
        try:
            return await self._core.directory.channel(message.place.team, message.place.channel)
        except SlackError as error:
            if error.code == "missing_scope":  # A group conversation, which is no code channel.
                return Channel(False, message.is_shared, "", "")
            log.warning("%s", error)
            if message.is_mention:
                self._refuse(message, None, "Slack did not say what channel this is. Try again.")
            return None

    async def _steer(self, message: Message, session: Session, done: Done) -> None:
        core, desk = self._core, self._workers.desk(session)
        if is_copy(session, message) or not _is_addressed(message, session):
            return
        if not isinstance(message, Command) and order_of(message.ts) < order_of(session.stopped_ts):
            # Slack may deliver minutes late. Had this come in time, the stop would have dropped it.
            return desk.note("dropped", user=message.user, ts=message.ts)
        if why := await core.permissions.why_not_steer(
            session, message.user, is_shared=message.is_shared
        ):
            return self._refuse(message, session, why)
        if (words := words_of(message, session)) is not None:
            done()  # A rollback that a crash had repeated would go back twice.
            told = await control(desk, message.user, words)
            return core.whisper(message.place, message.user, told)
        first_word = as_command(message, session)[:1]
        if any(first_word == [each["name"]] for each in session.display.commands):
            message.text = f"/{message.text}"
        card = session.card
        may_withdraw = card and not await core.permissions.why_not_decide(
            session, message.user, approve=False
        )
        if may_withdraw and card is session.card:
            await self._workers.supersede(session, message.user)
        with core.db.transaction():
            if session.state is State.CLOSED:
                lifecycle.reopen(desk, message.user)
            desk.note("request", user=message.user, ts=message.ts)
            core.sessions.queue(session, message.said)
            done()

    async def _click(self, click: Click, session: Session | None, done: Done) -> None:
        core, place = self._core, click.place
        match click.action:
            case Action.START:
                request = core.sessions.request(click.value)
                if request and request.answer_place.channel == place.channel:
                    await self._start(click, request, done)
                else:
                    core.whisper(place, click.user, "That is too old to start from. Ask me again.")
            case Action.APPROVE | Action.ALLOW | Action.DENY if session:
                desk = self._workers.desk(session)
                told = await approvals.click(desk, click.user, Action(click.action), click.value)
                core.whisper(place, click.user, told)
            case Action.APPROVE | Action.ALLOW | Action.DENY:
                self._refuse(click, None, approvals.STALE)

    async def _start(self, click: Click, request: Request, done: Done) -> None:
        """A session spends its requester's budget, so nobody starts one in another's name."""
        why = "Only the person who asked can start a session from this. Mention me yourself."
        if click.user == request.said.user:
            why = await self._core.permissions.why_not_talk(
                request.team, click.user, request.channel, is_shared=request.is_shared
            )
        if not (why or request.session_id) and self._core.sessions.get(request.thread.id):
            why = "This thread has a session already. Mention me to steer it, or ask elsewhere."
        if why:
            return self._refuse(click, None, why)
        await self._router.take_up(request, done)

    def _refuse(self, arrival: AnyArrival, session: Session | None, why: str) -> None:
        core, place, user = self._core, arrival.place, arrival.user
        account = session.account if session else core.runs.account(place.team, user)
        what, ts = type(arrival).__name__.lower(), getattr(arrival, "ts", "")
        with core.db.transaction():
            core.audit.note(
                account, "refused", **place.address, user=user, ts=ts, what=what, why=why
            )
            core.whisper(place, user, why)


def _is_addressed(message: Message, session: Session) -> bool:
    if session.is_archived and message.sent_at < session.active_at:
        return False  # It was written before the end, and Slack has only now delivered it.
    if message.is_mention:
        return bool(message.text)
    if session.place.thread_ts and message.user != session.requester:
        return False
    is_over = session.state is State.CLOSED and bool(session.place.thread_ts)
    return bool(message.text) and not (session.is_muted or is_over)
