"""The command that places a hold, and its answers."""

from collections.abc import Container

from msgspec import Struct

from haltwire.kernel.accounts import Account, Bookmark, Budget, Halt, Hold, Run
from haltwire.kernel.admission import Allowance, Ask, Shortfall, Tighten, Wait, decide
from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows
from haltwire.kernel.events import Kind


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
    priced: bool = True
    unbounded: bool = False
    """Something in the call has no worst case, in dollars or in tokens."""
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
        limits_dollars = run.limit_nanos or period.limit_nanos
        if self.unbounded and (limits_dollars or run.limit_tokens):
            self._refuse(books, run, "unbounded_cost")
            return Unpriceable()
        if not self.priced and limits_dollars:
            self._refuse(books, run, "unpriced_model")
            return Unpriceable()

        decision = decide(self.ask, (run, period), self.queued)
        if isinstance(decision, Allowance):
            return Granted(self._hold(books, run, decision), run.deadline_us)
        if isinstance(decision, Tighten):
            return Tighten(Bookmark(run.bookmark_digest, run.bookmark_tokens))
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
        return only_dollars and self.ask.costs_nothing and self.priced and not self.unbounded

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
