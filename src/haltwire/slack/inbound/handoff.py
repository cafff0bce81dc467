"""A request becomes a session, once: in a code channel or, where those are off, in its thread."""

import asyncio
from hashlib import sha256

from haltwire.slack.core import Core
from haltwire.slack.inbound.arrivals import Message
from haltwire.slack.state.records import Place, Request, Session
from haltwire.slack.surfaces.surface import Failure
from haltwire.slack.tasks import log
from haltwire.slack.turns.workers import Workers
from haltwire.slack.web import messages
from haltwire.slack.web.calls import Json, SlackError
from haltwire.slack.web.directory import Channel

TITLE_CHARACTERS = 80
TRIES = 3
OFF_S = 3600
COPY_S = 60
"""How long after a channel is made Slack may still be copying the request into it."""
_OFF_FOR_WORKSPACE = ("feature_disabled", "missing_scope", "unknown_method")


class Handoff:
    def __init__(self, core: Core, workers: Workers) -> None:
        self._core = core
        self._workers = workers
        self._off_until: dict[str, float] = {}

    async def start(self, request: Request, title: str) -> Session:
        """Raises `Failure`, with words for the requester, if only a code channel will do."""
        request.title = request.title or _title_of(title)
        self._core.sessions.keep_request(request)
        if session := self._core.sessions.get(request.session_id):
            return session
        channel = await self._create_channel(request)
        return self.open(request, Place(request.team, channel) if channel else request.thread)

    def open(self, request: Request, place: Place) -> Session:
        """Its first turn starts from the stored request, whatever Slack copies and whenever."""
        core, now = self._core, self._core.clock()
        with core.db.transaction():
            if (session := core.sessions.get(place.id)) is None:
                run_id, title = f"slack-{place.id}-{int(now)}", core.secrets.mask(request.title)
                account = core.runs.account(place.team, request.said.user, run_id, title)
                session = Session(place, request, account, title, now, now)
                request.session_id = session.id
                core.sessions.keep_request(request)
                desk = self._workers.desk(session)
                desk.note("request", user=session.requester, ts=request.said.ts, at=request.channel)
                desk.surface.set_status("processing")
                desk.surface.open()
                core.sessions.queue(session, request.said)
        self._workers.wake(session)
        return session

    async def adopt(self, message: Message, channel: Channel) -> Session | None:
        """A code channel with no session: ours, heard from early, or one that calls us in."""
        team, place = message.place.team, Place(message.place.team, message.place.channel)
        origin = Place(team, channel.origin_channel, channel.origin_ts)
        request = self._core.sessions.request(origin.id)
        if request and request.title and request.session_id in ("", place.id):
            # Another app may have made a channel from the same message.
            if message.is_mention or request.session_id:
                return self.open(request, place)
        if not message.is_mention:
            return None
        asked_in = channel.origin_channel or place.channel
        is_shared = message.is_shared or channel.is_shared
        permissions = self._core.permissions
        if why := await permissions.why_not_talk(team, message.user, asked_in, is_shared=is_shared):
            raise Failure(why)
        thread_ts = await self._thread_of(origin) if channel.origin_ts else ""
        title = _title_of(message.text)
        return self.open(Request(team, asked_in, thread_ts, message.said, title=title), place)

    async def _thread_of(self, origin: Place) -> str:
        query: Json = {"channel": origin.channel, "ts": origin.thread_ts, "limit": 1}
        try:
            page = await self._core.slack.call(origin.team, "conversations.replies", **query)
        except SlackError as error:
            log.warning("%s", error)
            return ""
        return str(next((each.get("thread_ts", "") for each in page["messages"]), ""))

    async def _create_channel(self, request: Request) -> str:
        """Empty if a thread must do."""
        surface, now = self._core.config.surface, self._core.clock()
        if surface == "thread" or (
            surface == "auto" and now < self._off_until.get(request.team, 0)
        ):
            return ""
        try:
            return await self._insist(request)
        except SlackError as error:
            log.info("No code channel for %s. %s", request.id, error)
            if surface == "code_channel":
                raise Failure(f"Slack would not make a code channel: `{error.code}`.") from None
            if error.code in _OFF_FOR_WORKSPACE:
                self._off_until[request.team] = now + OFF_S
            return ""

    async def _insist(self, request: Request) -> str:
        """Privacy is left to follow the origin. With one `session_id`, repeats give one channel."""
        tries = 0
        while True:
            try:
                made = await self._core.slack.call(
                    request.team,
                    "agents.conversations.create",
                    name=messages.name(self._core.secrets.mask(request.title)),
                    session_id=sha256(request.id.encode()).hexdigest(),
                    origin_channel_id=request.channel,
                    origin_message_ts=request.said.ts,
                )
                return str(made["channel_id"])
            except SlackError as error:
                if not error.may_pass or (tries := tries + 1) == TRIES:
                    raise
            await asyncio.sleep(0.25 * tries)


def _title_of(text: str) -> str:
    return " ".join(text.split())[:TITLE_CHARACTERS] or "A task"


def is_copy(session: Session, message: Message) -> bool:
    """Whether a message is the session's own request, or Slack's copy of it."""
    asked = session.request.said
    if message.ts == asked.ts:
        return True
    is_early = message.sent_at < session.created_at + COPY_S
    is_same = message.is_mention and message.text == asked.text
    return is_early and is_same and not session.place.thread_ts
