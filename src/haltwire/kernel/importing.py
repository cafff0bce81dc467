"""The commands that bring RiskKernel's data in. Each commits its place along with its rows."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.accounts import MICROS_PER_SECOND, Budget, Ending, Halt, Run
from haltwire.kernel.books import Books
from haltwire.kernel.carried import RISKKERNEL, Carried, CarriedCharge
from haltwire.kernel.commands import Rows
from haltwire.kernel.configuring import PutPolicy
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Kind
from haltwire.kernel.keeping import Checkpoint, Fact, checkpoint_id, keep
from haltwire.kernel.limits import MOST
from haltwire.kernel.periods import period_ids
from haltwire.kernel.registry import StoredPolicy
from haltwire.kernel.settling import halt_if_spent


class Progress(Struct):
    """How much of a run, a policy or a file has been imported. RiskKernel deletes no rows."""

    id: str
    origin: str = ""
    """A run's creation time as RiskKernel wrote it, which tells it from another of that id."""
    key: str = ""
    stamp: str = ""
    """The state in which it was last imported whole."""
    charges: int = 0
    tool_calls: int = 0
    checkpoints: int = 0
    loops: int = 0
    barred: int = 0
    """Whether the run is kept from working until the rest of its spending is in."""


class SourceRun(Struct, frozen=True):
    id: str
    original_id: str
    name: str
    metadata_json: str
    policy: str
    budget: Budget
    halt: Halt | None
    created_us: int
    updated_us: int


class ImportRun(Struct):
    """Some of a run's rows, and with the last of them, its state. Gives the kinds of row added."""

    source: SourceRun
    before: Progress | None
    after: Progress
    carried: list[Carried]
    is_last: bool
    quiet_before_us: int

    def rows(self) -> Rows:
        entries = (row.entry for row in self.carried if isinstance(row, CarriedCharge))
        days = {(entry.period_id, entry.team) for entry in entries}
        return Rows((self.source.id,), tuple(id for day in days for id in period_ids(*day)))

    def apply(self, books: Books) -> list[type]:
        source, run = self.source, books.runs.get(self.source.id)
        if books.get(Progress, self.after.id) != self.before or bool(run) != bool(self.before):
            problem = f"Run {source.id} changed while it was being imported. Import again."
            raise Refused("already_exists", problem)
        added: list[type] = [] if run else [SourceRun]
        active_us = max(run.updated_us if run else 0, source.updated_us)
        latest = _last_checkpoint(books, run) if run else None
        unsealed_us = (run and run.unsealed_us) or books.now_us
        with _in_the_past(books):
            run = run or self._open(books)
            for row in self.carried:
                books.now_us = row.at_us
                if row.enter(books, run):
                    added.append(type(row))
        run.unsealed_us = unsealed_us  # Old events, but a signature is due only from now.
        _keep_last(books, run, latest)
        loops = self.after.loops - (self.before.loops if self.before else 0)
        run.loops += loops
        books.note(run, Kind.IMPORTED, {"id": source.original_id, "loops": loops})
        if self.is_last:
            self._conclude(books, run, is_quiet=active_us < self.quiet_before_us)
        elif run.ending in ("", Ending.IDLE):
            _finish(books, run, Ending.FAILED, "Its import is not complete.")
        run.updated_us = active_us
        books.put(self.after)
        return added

    def _open(self, books: Books) -> Run:
        source = self.source
        run = Run(source.id, key=self.after.key, name=source.name, policy=source.policy)
        run.metadata_json, run.budget = source.metadata_json, source.budget
        books.now_us = source.created_us
        return books.open(run)

    def _conclude(self, books: Books, run: Run, *, is_quiet: bool) -> None:
        source, before = self.source, self.before or Progress("")
        is_quiet = is_quiet and not run.pending_approvals
        was_barred = before.barred and run.ending == Ending.FAILED
        if was_barred or (run.ending == Ending.IDLE and (source.halt or not is_quiet)):
            run.ending = ""
            books.note(run, Kind.REOPENED, {})
        if source.halt:
            with _in_the_past(books):
                books.now_us = source.updated_us
                _stop(books, run, source.halt)
        elif not (run.halt_reason or run.cancelled_us or run.ending not in ("", Ending.IDLE)):
            _restart_clock(books, run, source.budget.seconds)
            halt_if_spent(books, run)
            if is_quiet and not (run.halt_reason or run.ending):
                _finish(books, run, Ending.IDLE)


class ImportPolicy(Struct):
    """It does not replace a newer one, nor come back after it was deleted here."""

    put: PutPolicy
    created_us: int
    updated_us: int

    def rows(self) -> Rows:
        return self.put.rows()

    def apply(self, books: Books) -> bool | None:
        """Whether it was stored; None if there was nothing to do."""
        progress = Progress(f"policy:{self.put.name}", stamp=str(self.updated_us))
        if books.get(Progress, progress.id) == progress:
            return None
        books.put(progress)
        old = books.get(StoredPolicy, self.put.name)
        if old and old.spec_json == self.put.spec_json:
            return None
        if old and old.updated_us >= self.updated_us:
            return False
        created_us = old.created_us if old else self.created_us
        books.put(replace(self.put.apply(books), created_us=created_us, updated_us=self.updated_us))
        return True


class ImportFact(Struct):
    fact: Fact

    def rows(self) -> Rows:
        return Rows(locks=(self.fact.id,))

    def apply(self, books: Books) -> bool | None:
        """Whether it was stored; None if there was nothing to do."""
        old = books.get(Fact, self.fact.id)
        if old and old.updated_us >= self.fact.updated_us:
            return None if old.value == self.fact.value else False
        books.put(self.fact)
        return True


class FinishImport(Struct):
    progress: Progress

    def rows(self) -> Rows:
        return Rows(locks=(self.progress.id,))

    def apply(self, books: Books) -> None:
        books.put(self.progress)


@contextmanager
def _in_the_past(books: Books) -> Iterator[None]:
    """Let the block set the clock."""
    now_us = books.now_us
    try:
        yield
    finally:
        books.now_us = now_us


def _keep_last(books: Books, run: Run, earlier: Checkpoint | None) -> None:
    """A checkpoint that the agent has since saved here is still the one to resume from."""
    if earlier and (last := _last_checkpoint(books, run)) and last.created_us < earlier.created_us:
        keep(books, run, earlier)


def _last_checkpoint(books: Books, run: Run) -> Checkpoint | None:
    return books.get(Checkpoint, checkpoint_id(run.id, run.checkpoint_seq))


def _restart_clock(books: Books, run: Run, seconds: int) -> None:
    """RiskKernel gave a run its whole time again at each restart, and an import is one."""
    age_s = -((run.created_us - books.now_us) // MICROS_PER_SECOND)
    if seconds and run.limit_seconds < (limit := min(age_s + seconds, MOST.seconds)):
        run.limit_seconds, run.ending = limit, ""
        detail = {"by": RISKKERNEL, "budget": run.budget, "reason": "Its time starts again."}
        books.note(run, Kind.EXTENDED, detail)


def _stop(books: Books, run: Run, reason: Halt) -> None:
    if reason is not Halt.CANCELLED:
        books.halt(run, reason)
    elif not run.cancelled_us:
        if not run.ending:
            run.halt_reason = run.halt_reason or reason.value
        run.cancelled_us = books.now_us
        books.note(run, Kind.CANCELLED, {"by": RISKKERNEL, "reason": ""})
        books.signalled = True


def _finish(books: Books, run: Run, ending: Ending, reason: str = "") -> None:
    run.ending, run.end_reason = ending.value, reason
    books.note(run, Kind.FINISHED, {"by": RISKKERNEL, "ending": ending, "reason": reason})
