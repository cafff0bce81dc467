"""The commands that record, replay and erase a run's replies. `tapes` has the rules."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from haltwire.kernel.accounts import UNLIMITED, Run
from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import OnRun
from haltwire.kernel.errors import Stale
from haltwire.kernel.events import Kind
from haltwire.kernel.lifecycle import Reopen
from haltwire.kernel.standing import bars_replay, obstacles
from haltwire.kernel.tapes import Fate, Form, Recorded, Take, Tape

MAX_TAPE_BYTES = 2**30


class Resume(OnRun):
    """Let a finished run go on, and start a new attempt at the top of its tape."""

    caller: Caller
    seen: Tape | None
    void_ids: Sequence[str]
    """The takes that were void on the tape as it was seen."""

    def apply(self, books: Books) -> None:
        run, tape = books.run_of(self.caller, self.run_id), books.get(Tape, self.run_id)
        if tape and (self.seen is None or _standing(tape) != _standing(self.seen)):
            raise Stale
        Reopen(self.run_id, self.caller).apply(books)
        is_barred = any(map(bars_replay, obstacles(books.family(run), books.now_us)))
        # A run's own token wakes it from idleness, which is no new start of its program.
        if tape and not is_barred and self.caller.scope != run.id:
            _drop(books, tape, self.void_ids)
            tape.attempt, tape.horizon = tape.attempt + 1, UNLIMITED
            tape.last_write = tape.replayed = 0
            books.put(tape)
            books.note(run, Kind.RESUMED, {"by": self.caller.name, "attempt": tape.attempt})


class Replay(OnRun):
    """Claim the first of these takes that is still to be had. It costs no money, token or loop."""

    version: int
    """Of the keys and policies by which the request was let in."""
    take_ids: Sequence[str]
    provider: str
    model: str
    """For a tool call, these two name the server and the tool."""

    def apply(self, books: Books) -> tuple[Take, Recorded] | None:
        if books.control.version != self.version:
            raise Stale
        run = books.runs[self.run_id]
        if obstacle := books.obstacle(books.family(run), replays=True):
            raise obstacle.refusal()
        tape = _tape_of(books, run)
        for take in _takes(books, self.take_ids):
            if tape.offers(take) and (recorded := books.get(Recorded, take.id)):
                books.put(replace(take, attempt=tape.attempt, horizon=UNLIMITED))
                tape.cut(tape.owed_cut(take))
                tape.replayed += 1
                if take.form == Form.WRITE:
                    tape.last_write = max(tape.last_write, take.began)
                books.put(tape)
                detail = {"id": take.id, "attempt": tape.attempt, "form": take.form}
                books.note(run, Kind.REPLAYED, detail, self.provider, self.model)
                return take, recorded
        return None


class GiveBack(OnRun):
    """Undo a `Replay` whose reply did not reach the program, so that a retry can have it."""

    take: Take

    def apply(self, books: Books) -> None:
        run = books.runs[self.run_id]
        tape, claimed = _tape_of(books, run), books.get(Take, self.take.id)
        if claimed and claimed.attempt == tape.attempt:
            books.put(self.take)
            books.put(replace(tape, replayed=tape.replayed - 1))
        books.note(run, Kind.REPLAY_UNDONE, {"id": self.take.id})


class Begin(OnRun):
    """A request goes live. Gives whether its answer will cut the tape."""

    take: Take
    earlier_ids: Sequence[str]
    """Takes of the same request that cannot be replayed. It stands in for one of them."""

    def apply(self, books: Books) -> bool:
        tape = _tape_of(books, books.runs[self.run_id])
        if (take := books.get(Take, self.take.id)) is None:
            tape.clock += 1
            take = replace(self.take, began=tape.clock, horizon=self._horizon(books, tape))
            books.put(take)
            books.put(tape)
        return take.horizon < tape.horizon

    def _horizon(self, books: Books, tape: Tape) -> int:
        for earlier in _takes(books, self.earlier_ids):
            if earlier.fate == Fate.KEPT:
                if tape.offers(earlier) and tape.has_overtaken(earlier):
                    books.put(replace(earlier, attempt=tape.attempt))
                    return UNLIMITED
            elif tape.offers(earlier) or earlier.attempt == tape.attempt:
                books.drop(Take, earlier.id)
                return min(earlier.ended, tape.owed_cut(earlier))
        return 0


class Hear(OnRun):
    """A live stream is about to reach the program, which can act on it before it ends."""

    take_id: str

    def apply(self, books: Books) -> None:
        tape, take = _tape_of(books, books.runs[self.run_id]), books.get(Take, self.take_id)
        if take and take.attempt == tape.attempt:
            tape.cut(take.horizon)
            books.put(tape)


class End(OnRun):
    take_id: str
    fate: Fate
    sealed: str = ""
    """Empty with KEPT if the reply was too large."""

    def apply(self, books: Books) -> None:
        tape, take = _tape_of(books, books.runs[self.run_id]), books.get(Take, self.take_id)
        if take is None or take.fate != Fate.OPEN:  # Forgotten, or made anew meanwhile.
            return
        tape.clock += 1
        take.fate, take.ended = self.fate.value, tape.clock
        if self.fate is Fate.KEPT:
            self._keep(books, tape, take)
        # To fail as it did before leaves the program on the recorded path.
        if take.attempt == tape.attempt and not (self.fate is Fate.FAILED and take.horizon):
            tape.cut(take.horizon)
            take.horizon = UNLIMITED
        elif self.fate is Fate.FAILED and take.horizon:
            take.ended = min(take.ended, take.horizon)
        books.put(take)
        books.put(tape)

    def _keep(self, books: Books, tape: Tape, take: Take) -> None:
        if self.sealed and tape.size_bytes + len(self.sealed) <= MAX_TAPE_BYTES:
            take.size_bytes = len(self.sealed)
            tape.replies, tape.size_bytes = tape.replies + 1, tape.size_bytes + take.size_bytes
            books.put(Recorded(take.id, self.sealed))
        else:
            take.fate, tape.too_large = Fate.UNKEPT.value, tape.too_large + 1


class ReportDoubt(OnRun):
    """The program is told that a side effect is in doubt. If it asks again, it means it."""

    take_id: str
    server: str
    tool: str

    def apply(self, books: Books) -> None:
        run = books.runs[self.run_id]
        if obstacle := books.obstacle(books.family(run)):
            raise obstacle.refusal()
        for take in _takes(books, [self.take_id]):
            if take.is_in_doubt:
                books.put(replace(take, fate=Fate.FAILED.value))
        books.note(run, Kind.REFUSED, {"reason": "outcome_unknown"}, self.server, self.tool)


class Erase(OnRun):
    """Delete takes of a run's tape. Gives how many had a reply."""

    caller: Caller
    take_ids: Sequence[str]

    def apply(self, books: Books) -> int:
        run = books.run_of(self.caller, self.run_id)
        tape = _tape_of(books, run)
        before = tape.replies
        _drop(books, tape, self.take_ids)
        books.put(tape)
        erased = before - tape.replies
        books.note(run, Kind.FORGOTTEN, {"by": self.caller.name, "replies": erased})
        return erased


def _standing(tape: Tape) -> tuple[int, int]:
    return tape.attempt, tape.horizon


def _tape_of(books: Books, run: Run) -> Tape:
    return books.get(Tape, run.tape_id) or Tape(run.tape_id)


def _takes(books: Books, ids: Sequence[str]) -> Iterator[Take]:
    return filter(None, (books.get(Take, id) for id in ids))


def _drop(books: Books, tape: Tape, ids: Sequence[str]) -> None:
    for take in _takes(books, ids):
        books.drop(Take, take.id)
        if take.size_bytes:
            books.drop(Recorded, take.id)
            tape.replies, tape.size_bytes = tape.replies - 1, tape.size_bytes - take.size_bytes
