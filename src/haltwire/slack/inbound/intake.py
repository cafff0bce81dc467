"""Every event is stored before it is acknowledged, and acted on once.

Events that concern one session, or one thread, are acted on in order. No other waits for them.
"""

from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import json

from haltwire.slack.core import Core
from haltwire.slack.inbound.arrivals import AnyArrival, Command, Message
from haltwire.slack.inbound.stops import Stops
from haltwire.slack.state.database import stored
from haltwire.slack.state.records import Place
from haltwire.slack.tasks import Tasks, log_fault

Done = Callable[[], None]
"""Strikes an event off. Called inside the transaction that it causes, that cannot happen twice."""
Handler = Callable[[AnyArrival, Done], Awaitable[None]]


class Intake:
    def __init__(self, core: Core, stops: Stops, handle: Handler) -> None:
        self._core = core
        self._stops = stops
        self._handle = handle
        self._tasks = Tasks()
        self._lanes: dict[str, deque[Callable[[], Awaitable[None]]]] = {}

    def start(self) -> None:
        """Take up what was acknowledged before a restart."""
        decoder: json.Decoder[AnyArrival] = json.Decoder(AnyArrival)
        for seq, body in self._core.db.execute("SELECT seq, body FROM arrivals ORDER BY seq"):
            self._dispatch(seq, decoder.decode(body))

    async def close(self) -> None:
        await self._tasks.close()

    def accept(self, arrival: AnyArrival, event_id: str) -> None:
        """If this raises, Slack must not be told that the event arrived."""
        keys, db = [event_id] if event_id else [], self._core.db
        if isinstance(arrival, Message) and not isinstance(arrival, Command):
            if self._is_chatter(arrival):
                return
            keys.append(Place(arrival.place.team, arrival.place.channel, arrival.ts).id)
        if any(db.execute("SELECT 1 FROM seen WHERE id = ?", key) for key in keys):
            return
        if isinstance(arrival, Message):
            arrival.text = self._core.secrets.mask(arrival.text)
        with db.transaction():
            for key in keys:
                db.execute("INSERT INTO seen VALUES (?, ?)", key, self._core.clock())
            insert = "INSERT INTO arrivals (body) VALUES (?) RETURNING seq"
            ((seq,),) = db.execute(insert, stored(arrival))
        self._dispatch(seq, arrival)

    def queue(self, lane: str, work: Callable[[], Awaitable[None]]) -> None:
        """Do `work` in its turn among a session's events."""
        self._lanes.setdefault(lane, deque()).append(work)
        self._tasks.ensure(lane, partial(self._drain, lane))

    def _is_chatter(self, message: Message) -> bool:
        """Most of what the app hears is none of its business, and is never written down."""
        if message.is_mention or message.is_direct or self._core.sessions.at(message.place):
            return False
        place = message.place
        could_join = self._lane(message) in self._lanes  # Its thread may yet become a session.
        return not could_join and self._core.directory.is_ordinary(place.team, place.channel)

    def _lane(self, arrival: AnyArrival) -> str:
        place = arrival.place
        if session := self._core.sessions.at(place):
            return session.id
        root = place.thread_ts or getattr(arrival, "ts", "")
        return Place(place.team, place.channel, root).id

    def _dispatch(self, seq: int, arrival: AnyArrival) -> None:
        self._stops.foresee(arrival)
        self.queue(self._lane(arrival), partial(self._act, seq, arrival))

    async def _act(self, seq: int, arrival: AnyArrival) -> None:
        def done() -> None:
            self._core.db.execute("DELETE FROM arrivals WHERE seq = ?", seq)

        try:
            await self._handle(arrival, done)
        except Exception:
            log_id = log_fault(f"An event from {arrival.place.id} could not be handled")
            self._core.whisper(arrival.place, arrival.user, f"That failed (log id {log_id}).")
        done()

    async def _drain(self, lane: str) -> None:
        while self._lanes[lane]:
            try:
                await self._lanes[lane].popleft()()
            except Exception:
                log_fault(f"Work for {lane} failed")
        del self._lanes[lane]
