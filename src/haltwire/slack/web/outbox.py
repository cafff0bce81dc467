"""Whatever must reach Slack: stored with the change that it tells of, and sent once.

A place's letters go out in order, except that one whose method is rate limited lets other methods
pass. A letter with a name replaces an unsent one of that name, and a message with a name is edited
in place.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from uuid import uuid4

from msgspec import Struct, json

from haltwire.slack.state.database import Database, stored
from haltwire.slack.state.records import Place
from haltwire.slack.tasks import Tasks, log, log_fault
from haltwire.slack.web.calls import RATE_LIMITED, Json, Slack, SlackError

POST, EDIT = "chat.postMessage", "chat.update"
EVENT_TYPE = "haltwire_message"
GIVE_UP_S = 86_400
MAX_BACKOFF_S = 60
LOOK_BACK_MESSAGES = 200


class Letter(Struct):
    place: Place
    method: str
    arguments: Json
    name: str
    id: str
    queued_at: float
    otherwise: Json | None = None
    """A message to post if Slack will not take this one."""
    gap_s: float = 0
    """The least time between two edits."""
    tries: int = 0
    """After one, a post may have arrived though no answer did."""


class Outbox:
    def __init__(self, db: Database, slack: Slack, clock: Callable[[], float]) -> None:
        self._db = db
        self._slack = slack
        self._clock = clock
        self._senders = Tasks()
        self._news: dict[str, asyncio.Event] = {}
        self._progress = asyncio.Event()

    def start(self) -> None:
        for (lane,) in self._db.execute("SELECT DISTINCT lane FROM outbox"):
            self._wake(lane)

    async def close(self) -> None:
        await self._senders.close()

    def post(
        self,
        place: Place,
        message: Json,
        name: str = "",
        *,
        otherwise: Json | None = None,
        gap_s: float = 0,
    ) -> None:
        now = self._clock()
        self._add(Letter(place, POST, message, name, uuid4().hex, now, otherwise, gap_s))

    def call(self, place: Place, method: str, arguments: Json, *, is_latest: bool = True) -> None:
        """With `is_latest`, it makes an unsent call of the same method needless."""
        name = method if is_latest else ""
        self._add(Letter(place, method, arguments, name, uuid4().hex, self._clock()))

    def discard(self, place: Place, name: str) -> None:
        self._db.execute("DELETE FROM outbox WHERE lane = ? AND name = ?", place.id, name)

    def ts_of(self, place: Place, name: str) -> str:
        """Of a named message. Empty if it has not been posted."""
        return self._posted(place, name)[0]

    async def sent(self, place: Place, name: str) -> None:
        """Waits until a named letter has been delivered or given up."""
        query = "SELECT 1 FROM outbox WHERE lane = ? AND name = ?"
        while self._db.execute(query, place.id, name):
            self._progress.clear()
            await self._progress.wait()

    def _add(self, letter: Letter) -> None:
        lane = letter.place.id
        query = "SELECT seq, body FROM outbox WHERE lane = ? AND name = ? AND name != ''"
        for seq, body in self._db.execute(query, lane, letter.name):
            replaced = json.decode(body, type=Letter)
            letter.id, letter.tries = replaced.id, replaced.tries
            self._db.execute("UPDATE outbox SET body = ? WHERE seq = ?", stored(letter), seq)
            break
        else:
            insert = "INSERT INTO outbox (lane, name, body) VALUES (?, ?, ?)"
            self._db.execute(insert, lane, letter.name, stored(letter))
        self._wake(lane)

    def _wake(self, lane: str) -> None:
        self._news.setdefault(lane, asyncio.Event()).set()
        self._senders.ensure(lane, partial(self._send_all, lane))

    async def _send_all(self, lane: str) -> None:
        news = self._news[lane]
        query = "SELECT seq, body FROM outbox WHERE lane = ? ORDER BY seq"
        while rows := self._db.execute(query, lane):
            news.clear()
            letters = [(seq, json.decode(body, type=Letter)) for seq, body in rows]
            waits = [self._wait_s(letter) for _, letter in letters]
            if min(waits) == 0:
                await self._send(*letters[waits.index(0)])
                self._progress.set()
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), min(waits))
        del self._news[lane]

    def _wait_s(self, letter: Letter) -> float:
        ts, at = self._posted(letter.place, letter.name)
        wait_s = self._slack.wait_s(letter.place.team, EDIT if ts else letter.method)
        return max(wait_s, min(letter.gap_s, at + letter.gap_s - time.time()))

    async def _send(self, seq: int, letter: Letter) -> None:
        ts, _ = self._posted(letter.place, letter.name)
        is_doubtful = letter.tries > 0
        letter.tries += 1
        body, is_delivered = stored(letter), True
        if letter.method == POST and not ts:
            self._db.execute("UPDATE outbox SET body = ? WHERE seq = ?", body, seq)
        else:
            body = self._db.execute("SELECT body FROM outbox WHERE seq = ?", seq)[0][0]
        try:
            if (
                is_doubtful
                and letter.method == POST
                and not ts
                and (ts := await self._find(letter))
            ):
                is_delivered = not letter.name  # A named one may have been changed since.
            else:
                ts = await self._deliver(letter, ts)
        except SlackError as error:
            if error.may_pass and self._clock() < letter.queued_at + GIVE_UP_S:
                return await self._put_off(seq, letter, error, was_doubtful=is_doubtful)
            log.warning("%s It is given up, in %s.", error, letter.place.id)
            if letter.otherwise:
                self.post(letter.place, letter.otherwise)
        except Exception:  # One letter that can never be sent must not hold up the rest.
            log_fault(f"A call of {letter.method} is given up, in {letter.place.id}")
        with self._db.transaction():
            if ts and letter.name:
                row = letter.place.id, letter.name, ts, time.time()
                self._db.execute("REPLACE INTO posted VALUES (?, ?, ?, ?)", *row)
            if is_delivered:  # Unless it was replaced on its way.
                self._db.execute("DELETE FROM outbox WHERE seq = ? AND body = ?", seq, body)

    async def _put_off(
        self, seq: int, letter: Letter, error: SlackError, *, was_doubtful: bool
    ) -> None:
        update = "UPDATE outbox SET body = json_set(body, '$.tries', ?) WHERE seq = ?"
        if error.code == RATE_LIMITED and not was_doubtful:
            self._db.execute(update, 0, seq)  # It certainly did not arrive.
        else:
            self._db.execute(update, letter.tries, seq)
            await asyncio.sleep(min(0.1 * 2 ** min(letter.tries, 10), MAX_BACKOFF_S))

    async def _deliver(self, letter: Letter, ts: str) -> str:
        place, arguments = letter.place, letter.arguments
        call = partial(self._slack.call, place.team, patience_s=0)
        if letter.method != POST:
            await call(letter.method, **arguments)
        elif ts:
            await call(EDIT, channel=place.channel, ts=ts, **arguments)
        else:
            mark = {"event_type": EVENT_TYPE, "event_payload": {"id": letter.id}}
            extras: Json = {"metadata": mark, "unfurl_links": False, "unfurl_media": False}
            ts = (await call(POST, **{**arguments, **place.address, **extras}))["ts"]
        return ts

    async def _find(self, letter: Letter) -> str:
        """The `ts` of a post that arrived after all. If there is no telling, it is sent again."""
        place = letter.place
        query: Json = {"channel": place.channel, "limit": LOOK_BACK_MESSAGES}
        query["include_all_metadata"] = True
        try:
            if place.thread_ts:
                replies = self._slack.replies(place.team, ts=place.thread_ts, **query)
                messages = [message async for message in replies]
            else:
                page = await self._slack.call(place.team, "conversations.history", **query)
                messages = page["messages"]
        except SlackError as error:
            if error.may_pass:
                raise
            return ""
        for message in messages:
            if message.get("metadata", {}).get("event_payload", {}).get("id") == letter.id:
                return str(message["ts"])
        return ""

    def _posted(self, place: Place, name: str) -> tuple[str, float]:
        query = "SELECT ts, at FROM posted WHERE lane = ? AND name = ?"
        rows = self._db.execute(query, place.id, name) if name else []
        return (rows[0][0], rows[0][1]) if rows else ("", 0)
