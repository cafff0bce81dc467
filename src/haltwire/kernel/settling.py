"""The commands that turn a hold into a charge, or a charge into a truer one."""

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.accounts import Bookmark, Halt, Hold
from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows
from haltwire.kernel.events import Charge, Entry, Kind, Outcome
from haltwire.kernel.pricing import Usage


class Settle(Struct, gc=False):
    """Replace a hold by what the call cost, even if that is more. Gives the run's halt reason."""

    run_id: str
    period_id: str
    hold_id: str
    charge: Charge
    bookmark: Bookmark | None = None

    def rows(self) -> Rows:
        return self.run_id, self.period_id, self.hold_id

    def apply(self, books: Books) -> str:
        run = books.runs.get(self.run_id)
        if run is None:  # The release of a hold that was never placed.
            return ""
        if hold := books.holds.get(self.hold_id):
            books.close(hold)
            _book(books, hold, self.charge)
            # A subagent's short conversation does not take the place of the long one.
            if (mark := self.bookmark) and 2 * mark.input_tokens >= run.bookmark_tokens:
                run.bookmark_digest, run.bookmark_tokens = mark.digest, mark.input_tokens
        return run.halt_reason


class Expire(Struct, gc=False):
    """Charge the whole of a hold whose holder has vanished."""

    hold: Hold

    def rows(self) -> Rows:
        return self.hold.run_id, self.hold.period_id, self.hold.id

    def apply(self, books: Books) -> None:
        hold = books.holds.get(self.hold.id)
        if hold and not hold.expired:
            books.place(replace(hold, expired=1))
            _book(books, hold, whole_hold(hold, Outcome.LOST))


class Correct(Struct, gc=False):
    """Say what a call really cost, as when the provider's bill shows an estimate to be off."""

    charged: Hold
    """The call as the ledger has it, in the form of an expired hold."""
    nanos: int
    reason: str

    def rows(self) -> Rows:
        return self.charged.run_id, self.charged.period_id, self.charged.id

    def apply(self, books: Books) -> None:
        hold = books.holds.get(self.charged.id, self.charged)
        if hold.nanos != self.nanos:
            # What stays behind makes a repeat harmless, and lets a late settle have the last word.
            books.place(replace(hold, nanos=self.nanos))
            usage = Usage(input=hold.input_tokens, output=hold.output_tokens)
            _book(books, hold, Charge(Outcome.CORRECTED, self.nanos, usage, reason=self.reason))


def whole_hold(hold: Hold, outcome: Outcome) -> Charge:
    usage = Usage(input=hold.input_tokens, output=hold.output_tokens)
    return Charge(outcome, hold.nanos, usage, estimated=True)


def _book(books: Books, hold: Hold, charge: Charge) -> None:
    input_tokens, output_tokens = charge.usage.input_tokens, charge.usage.output_tokens
    nanos = charge.nanos
    if hold.expired:  # The whole hold was charged already: book the difference.
        input_tokens -= hold.input_tokens
        output_tokens -= hold.output_tokens
        nanos -= hold.nanos
    run, _ = payers = books.payers(hold)
    for account in payers:
        if not hold.expired:
            account.add_hold(hold, -1)
        account.input_tokens += input_tokens
        account.output_tokens += output_tokens
        account.spent_nanos += nanos
    books.note(
        run,
        Kind.CORRECTION if hold.expired else Kind.CHARGE,
        Entry(
            hold.id,
            hold.step,
            hold.period_id,
            hold.nanos,
            charge,
            hold.output_limit,
            hold.hosted_uses,
        ),
        hold.provider,
        charge.model or hold.model,
        (input_tokens, output_tokens, nanos),
    )

    unspent = run.unspent()
    if charge.outcome is Outcome.DEADLINE or books.now_us >= run.deadline_us:
        books.halt(run, Halt.TIME)
    elif not unspent.nanos:
        books.halt(run, Halt.DOLLARS)
    elif not unspent.tokens:
        books.halt(run, Halt.TOKENS)
