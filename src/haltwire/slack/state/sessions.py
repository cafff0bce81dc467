"""Sessions, with their inboxes and transcripts. One that nobody is using takes no memory."""

from collections.abc import Callable
from weakref import WeakValueDictionary

from msgspec import json

from haltwire.slack.state.database import Database, stored
from haltwire.slack.state.records import Place, Request, Said, Session, State, order_of
from haltwire.slack.transcript import Entry


class Sessions:
    def __init__(self, db: Database, clock: Callable[[], float]) -> None:
        self._db = db
        self._clock = clock
        self._in_use: WeakValueDictionary[str, Session] = WeakValueDictionary()

    def get(self, id: str) -> Session | None:
        """Everyone who asks while it is in use gets the same object."""
        if id not in self._in_use:
            for session in self._db.load(Session, "SELECT body FROM sessions WHERE id = ?", id):
                self._in_use[id] = session
                return session
        return self._in_use.get(id)

    def at(self, place: Place) -> Session | None:
        """A code channel's session takes in all of its threads."""
        return self.get(Place(place.team, place.channel).id) or self.get(place.id)

    def in_state(self, state: State, *, quiet_since: float = 1e18, team: str = "") -> list[Session]:
        query = "SELECT id FROM sessions WHERE state = ? AND active_at <= ? AND ? IN ('', team)"
        rows = self._db.execute(f"{query} ORDER BY active_at", state.value, quiet_since, team)
        return [session for (id,) in rows if (session := self.get(id))]

    def save(self, session: Session, *entries: Entry) -> None:
        """With what is to be added to its transcript."""
        session.active_at = self._clock()
        row = session.id, session.place.team, session.state.value, session.active_at
        with self._db.transaction():
            self._db.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)", *row, stored(session))
            for entry in entries:
                insert = "INSERT INTO transcripts (session_id, body) VALUES (?, ?)"
                self._db.execute(insert, session.id, stored(entry))
        self._in_use[session.id] = session

    def delete(self, session: Session) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM sessions WHERE id = ?", session.id)
            self._db.execute("DELETE FROM transcripts WHERE session_id = ?", session.id)
            self._db.execute("DELETE FROM posted WHERE lane = ?", session.id)
            self.take_inbox(session)
        self._in_use.pop(session.id, None)

    def transcript(self, session: Session) -> list[Entry]:
        query = "SELECT body FROM transcripts WHERE session_id = ? ORDER BY seq"
        decoder: json.Decoder[Entry] = json.Decoder(Entry)
        return [decoder.decode(body) for (body,) in self._db.execute(query, session.id)]

    def queue(self, session: Session, said: Said) -> None:
        session.state = State.BUSY
        with self._db.transaction():
            insert = "INSERT INTO inbox (session_id, body) VALUES (?, ?)"
            self._db.execute(insert, session.id, stored(said))
            self.save(session)

    def inbox(self, session: Session) -> list[Said]:
        query = "SELECT body FROM inbox WHERE session_id = ? ORDER BY seq"
        return sorted(self._db.load(Said, query, session.id), key=lambda said: order_of(said.ts))

    def take_inbox(self, session: Session) -> list[Said]:
        taken = self.inbox(session)
        self._db.execute("DELETE FROM inbox WHERE session_id = ?", session.id)
        return taken

    def request(self, id: str) -> Request | None:
        found = self._db.load(Request, "SELECT body FROM requests WHERE id = ?", id)
        return found[0] if found else None

    def keep_request(self, request: Request) -> None:
        row = request.id, self._clock(), stored(request)
        self._db.execute("REPLACE INTO requests VALUES (?, ?, ?)", *row)

    def forget_before(self, moment: float) -> None:
        """Drops what is kept about old messages that belong to no session."""
        with self._db.transaction():
            self._db.execute("DELETE FROM requests WHERE at < ?", moment)
            self._db.execute("DELETE FROM seen WHERE at < ?", moment)
            orphans = "at < ? AND lane NOT IN (SELECT id FROM sessions)"
            self._db.execute(f"DELETE FROM posted WHERE {orphans}", moment)
