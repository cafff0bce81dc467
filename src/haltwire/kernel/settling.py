"""The commands that turn a hold into a charge, or a charge into a truer one."""

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel import sightings
from haltwire.kernel.accounts import Bookmark, Halt, Hold, Period, Run
from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows
from haltwire.kernel.events import Charge, Entry, Kind, Outcome
from haltwire.kernel.notices import Notice, Topic
from haltwire.kernel.periods import is_due_a_warning, period_ids
from haltwire.kernel.pricing import Usage


class Exchange(Struct, frozen=True, gc=False):
    """What a call's span says that the ledger does not."""

    operation: str = "chat"
    asked_limit: int | None = None
    temperature: float | None = None
    response_model: str = ""
    finish_reason: str = ""


class Settle(Struct, gc=False):
    """Replace a hold by what the call cost, even if that is more. Gives the run's halt reason."""

    held: Rows
    """Those of the `Admit` that placed the hold, or that may have."""
    charge: Charge
    bookmark: Bookmark | None = None
    marks: tuple[str, ...] | None = ()
    """What a report of this call could be known by, besides its response id. None saves the
    writing of any, where no report can come."""
    exchange: Exchange | None = None

    def rows(self) -> Rows:
        return self.held

    def apply(self, books: Books) -> str:
        run = books.runs.get(self.held.run_ids[0])
        if run is None:  # The release of a hold that was never placed.
            return ""
        if hold := books.holds.get(self.held.hold_ids[0]):
            books.close(hold)
            book(books, hold, self.charge)
            if self.marks is not None and self.charge.usage != Usage():
                sightings.leave(books, run, (*sightings.response_marks(self.charge), *self.marks))
                sightings.leave_unclaimed(books, run, self.charge)
            # A subagent's short conversation does not take the place of the long one.
            if (mark := self.bookmark) and 2 * mark.input_tokens >= run.bookmark_tokens:
                run.bookmark_digest, run.bookmark_tokens = mark.digest, mark.input_tokens
        for member in books.family(run):
            if member.halt_reason:
                return member.halt_reason
        return ""


class HandOver(Struct, gc=False):
    """Release the hold of a direct call that has come through the proxy after all.

    Gives its step, for the proxy's own hold to take, or 0 if it has ended.
    """

    hold: Hold

    def rows(self) -> Rows:
        return rows_of(self.hold)

    def apply(self, books: Books) -> int:
        hold = books.holds.get(self.hold.id)
        if hold is None or hold.expired:
            return 0
        books.close(hold)
        hold.weigh_on(books.payers(hold), -1)
        return hold.step


class Expire(Struct, gc=False):
    """Charge the whole of a hold whose holder has vanished."""

    hold: Hold

    def rows(self) -> Rows:
        return rows_of(self.hold)

    def apply(self, books: Books) -> None:
        hold = books.holds.get(self.hold.id)
        if hold and not hold.expired:
            books.place(replace(hold, expired=1))
            book(books, hold, whole_hold(hold, Outcome.LOST))


class Correct(Struct, gc=False):
    """Say what a call really cost, as when the provider's bill shows an estimate to be off."""

    charged: Hold
    """The call as the ledger has it, in the form of an expired hold."""
    nanos: int
    reason: str

    def rows(self) -> Rows:
        return rows_of(self.charged)

    def apply(self, books: Books) -> None:
        hold = books.holds.get(self.charged.id, self.charged)
        if hold.nanos != self.nanos:
            # What stays behind makes a repeat harmless, and lets a late settle have the last word.
            books.place(replace(hold, nanos=self.nanos))
            usage = Usage(input=hold.input_tokens, output=hold.output_tokens)
            book(books, hold, Charge(Outcome.CORRECTED, self.nanos, usage, reason=self.reason))


def rows_of(hold: Hold) -> Rows:
    return Rows((hold.run_id,), period_ids(hold.period_id, hold.team), (hold.id,))


def whole_hold(hold: Hold, outcome: Outcome) -> Charge:
    usage = Usage(input=hold.input_tokens, output=hold.output_tokens)
    return Charge(outcome, hold.nanos, usage, estimated=True)


def book(books: Books, hold: Hold, charge: Charge, *, was_held: bool = True) -> None:
    """Write a ledger row, and charge every account that pays for the call."""
    input_tokens, output_tokens = charge.usage.input_tokens, charge.usage.output_tokens
    nanos = charge.nanos
    if hold.expired:  # The whole hold was charged already: book the difference.
        input_tokens -= hold.input_tokens
        output_tokens -= hold.output_tokens
        nanos -= hold.nanos
    run = books.runs[hold.run_id]
    entry = Entry(
        hold.id,
        hold.step,
        hold.period_id,
        hold.nanos,
        charge,
        hold.output_limit,
        hold.hosted_uses,
        hold.team,
    )
    kind = Kind.CORRECTION if hold.expired else Kind.CHARGE
    amounts = input_tokens, output_tokens, nanos
    event = books.note(run, kind, entry, hold.provider, charge.model or hold.model, amounts)
    books.tally(run, hold.team, event)
    payers = books.payers(hold)
    if was_held and not hold.expired:
        hold.weigh_on(payers, -1)
    for account in payers:
        account.add_charge(*amounts)
        if isinstance(account, Run):
            halt_if_spent(books, account)
        elif isinstance(account, Period) and is_due_a_warning(account):
            _warn(books, run, account)


def halt_if_spent(books: Books, run: Run) -> None:
    if books.now_us >= run.deadline_us:
        books.halt(run, Halt.TIME)
    elif 0 < run.limit_nanos <= run.spent_nanos:
        books.halt(run, Halt.DOLLARS)
    elif 0 < run.limit_tokens <= run.input_tokens + run.output_tokens:
        books.halt(run, Halt.TOKENS)


def _warn(books: Books, run: Run, period: Period) -> None:
    period.warned_nanos = limit = period.limit_nanos
    detail = {"period_id": period.id, "limit_nanos": limit, "spent_nanos": period.spent_nanos}
    event, topic = books.note(run, Kind.BUDGET_WARNING, detail), Topic.BUDGET_WARNING
    id = topic.notice_id(event.hash)
    books.put(Notice(id, topic.value, period.id, event.detail_json, books.now_us))
    books.signalled = True
