"""A stop ends the work as soon as it arrives, whatever the events before it are waiting for.

The rest of it, such as dropping the queue, is done in its turn, so that order still holds.
"""

from functools import partial

from haltwire.slack.core import Core
from haltwire.slack.inbound.arrivals import AnyArrival, Click, Command, Message, Stop
from haltwire.slack.inbound.controls import words_of
from haltwire.slack.state.records import Session, State, order_of
from haltwire.slack.tasks import Tasks
from haltwire.slack.turns.workers import Workers
from haltwire.slack.web.messages import Action


class Stops:
    def __init__(self, core: Core, workers: Workers) -> None:
        self._core = core
        self._workers = workers
        self._checks = Tasks()

    def foresee(self, arrival: AnyArrival) -> None:
        session = self._core.sessions.at(arrival.place)
        if session and session.state is not State.CLOSED and is_stop(arrival, session):
            if arrival.user in session.askers:
                self._workers.brake(session, _name(arrival))
            else:
                self._checks.ensure(_name(arrival), partial(self._check, arrival, session))

    async def carry_out(self, stop: AnyArrival, session: Session) -> str:
        """Gives why not, if this person may not."""
        try:
            why = await self._why_not(session, stop.user)
        finally:
            await self._checks.cancel(_name(stop))
            self._workers.release(_name(stop))
        is_needless = isinstance(stop, Click) and session.state is State.IDLE
        if not (why or is_needless or session.state is State.CLOSED):
            session.stopped_ts = max(session.stopped_ts, _slack_time_of(stop), key=order_of)
            await self._workers.stop(session, stop.user)
        return why

    async def close(self) -> None:
        await self._checks.close()

    async def _check(self, stop: AnyArrival, session: Session) -> None:
        if not await self._why_not(session, stop.user):
            self._workers.brake(session, _name(stop))

    async def _why_not(self, session: Session, user: str) -> str:
        """Those whose work it is need no look-up, so no fault of Slack's can hold them up."""
        if user in session.askers:
            return ""
        return await self._core.permissions.why_not_steer(session, user)


def is_stop(arrival: AnyArrival, session: Session) -> bool:
    """Slack's button, ours, or `/hw stop`."""
    if isinstance(arrival, Message):
        return words_of(arrival, session) == ["stop"]
    return arrival.action == Action.STOP if isinstance(arrival, Click) else type(arrival) is Stop


def _slack_time_of(stop: AnyArrival) -> str:
    """Empty for a slash command, which Slack does not date."""
    if isinstance(stop, Click | Stop):
        return stop.at
    return stop.ts if isinstance(stop, Message) and not isinstance(stop, Command) else ""


def _name(stop: AnyArrival) -> str:
    return str(id(stop))
