"""Every change to the books is one of these commands.

A command names the rows that it needs, so that a store can lock and load a whole batch at once.
Each is safe to apply twice: after a commit whose answer was lost, the batch is simply run again.
"""

from collections.abc import Container
from copy import copy
from typing import Protocol, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.accounts import Account, Budget, Halt, Hold, Run
from haltwire.kernel.admission import Allowance, Ask, Shortfall, Tighten, Wait, decide
from haltwire.kernel.books import Books
from haltwire.kernel.events import Charge, Entry, Kind, Outcome
from haltwire.kernel.pricing import Usage

Result_co = TypeVar("Result_co", covariant=True)
Rows = tuple[str, str, str]
"""The ids of a run, a period and a hold; "" where none is needed."""


class Command(Protocol[Result_co]):
    def rows(self) -> Rows: ...

    def apply(self, books: Books) -> Result_co: ...


class OpenRun(Struct):
    run_id: str
    key: str
    budget: Budget
    name: str = ""
    metadata_json: str = "{}"

    def rows(self) -> Rows:
        return self.run_id, "", ""

    def apply(self, books: Books) -> Run:
        return copy(
            books.open_run(self.run_id, self.key, self.budget, self.name, self.metadata_json)
        )


class Cancel(Struct):
    run_id: str
    by: str
    reason: str = ""

    def rows(self) -> Rows:
        return self.run_id, "", ""

    def apply(self, books: Books) -> Run | None:
        run = books.runs.get(self.run_id)
        if run and not run.cancelled_us:
            if books.now_us >= run.deadline_us:
                books.halt(run, Halt.TIME)
            run.halt_reason = run.halt_reason or Halt.CANCELLED.value
            run.cancelled_us = books.now_us
            books.note(run, Kind.CANCELLED, {"by": self.by, "reason": self.reason})
        return copy(run)


class Granted(Struct, frozen=True, gc=False):
    hold: Hold
    deadline_us: int


class Stopped(Struct, frozen=True, gc=False):
    reason: str
    shortfall: Shortfall | None = None
    """Set if it was this very call that halted the run."""


class Unpriceable(Struct, frozen=True, gc=False):
    """The call has no worst case, and an account has a limit that it could break."""


Admission = Granted | Stopped | Unpriceable | Tighten | Wait | Shortfall


class Admit(Struct, gc=False, kw_only=True):
    """Place a hold for a call, or say why not."""

    hold_id: str
    holder: str
    key: str
    run_id: str
    budget_if_new: Budget
    period_id: str
    period_limit_nanos: int
    provider: str
    model: str
    ask: Ask
    unpriced: str = ""
    """The code of the refusal, if the call's dollars have no bound."""
    unbounded: bool = False
    """Its tokens have none either."""
    queued: Container[str] = ()

    def rows(self) -> Rows:
        return self.run_id, self.period_id, self.hold_id

    def apply(self, books: Books) -> Admission:
        run = books.open_run(self.run_id, self.key, self.budget_if_new)
        if hold := books.holds.get(self.hold_id):
            return Granted(hold, run.deadline_us)
        if stopped := self._stopped(books, run):
            return stopped

        period = books.periods.setdefault(self.period_id, Account(self.period_id))
        period.limit_nanos = self.period_limit_nanos
        if self.unpriced and (
            run.limit_nanos or period.limit_nanos or (self.unbounded and run.limit_tokens)
        ):
            self._refuse(books, run, self.unpriced)
            return Unpriceable()

        decision = decide(self.ask, (run, period), self.queued)
        if isinstance(decision, Allowance):
            return Granted(self._hold(books, run, decision), run.deadline_us)
        if isinstance(decision, Shortfall) and self.ask.final:
            amounts = {"needed": decision.needed, "unspent": decision.unspent}
            if decision.account_id != run.id:
                self._refuse(books, run, "daily_budget_exceeded", **amounts)
            elif decision.nearly_spent:
                books.halt(run, decision.reason, **amounts)
                return Stopped(run.halt_reason, decision)
            else:
                self._refuse(books, run, decision.reason.value, **amounts)
        return decision

    def _stopped(self, books: Books, run: Run) -> Stopped | None:
        if books.now_us >= run.deadline_us:
            books.halt(run, Halt.TIME)
        elif run.limit_loops and run.loops >= run.limit_loops:
            books.halt(run, Halt.LOOPS)
        elif not run.halt_reason or self._is_free_of(run):
            return None
        return Stopped(run.halt_reason)

    def _is_free_of(self, run: Run) -> bool:
        """Running out of dollars is no reason to stop a model that is priced at zero."""
        only_dollars = run.halt_reason == Halt.DOLLARS and not run.cancelled_us
        return only_dollars and self.ask.costs_nothing and not self.unpriced

    def _refuse(self, books: Books, run: Run, code: str, **amounts: int) -> None:
        # An agent that spins on a refusal must not fill the disk, so a repeat is not recorded.
        if run.last_refusal != code:
            run.last_refusal = code
            books.note(run, Kind.REFUSED, {"reason": code, **amounts}, self.provider, self.model)

    def _hold(self, books: Books, run: Run, allowance: Allowance) -> Hold:
        ask = self.ask
        further_uses = max(allowance.uses - 1, 0)
        run.loops += 1
        run.last_refusal = ""
        hold = Hold(
            id=self.hold_id,
            holder=self.holder,
            run_id=run.id,
            period_id=self.period_id,
            step=run.loops,
            provider=self.provider,
            model=self.model,
            nanos=ask.worst_case(allowance.limit).nanos + further_uses * ask.use_nanos,
            input_tokens=ask.input_tokens + further_uses * ask.use_tokens,
            output_tokens=allowance.limit * ask.copies,
            output_limit=allowance.limit if allowance.imposed else 0,
            hosted_uses=allowance.uses,
            opened_us=books.now_us,
        )
        books.place(hold)
        for account in books.payers(hold):
            account.add_hold(hold, +1)
        return hold


class Settle(Struct, gc=False):
    """Replace a hold by what the call cost, even if that is more. Gives the run's halt reason."""

    run_id: str
    period_id: str
    hold_id: str
    charge: Charge

    def rows(self) -> Rows:
        return self.run_id, self.period_id, self.hold_id

    def apply(self, books: Books) -> str:
        if hold := books.holds.get(self.hold_id):
            books.close(hold)
            _book(books, hold, self.charge)
        run = books.runs.get(self.run_id)
        return run.halt_reason if run else ""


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


class RenewLease(Struct, gc=False):
    holder: str

    def rows(self) -> Rows:
        return "", "", ""

    def apply(self, books: Books) -> None:
        books.renewed_leases.add(self.holder)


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
        Entry(hold.id, hold.step, hold.nanos, charge, hold.output_limit, hold.hosted_uses),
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
