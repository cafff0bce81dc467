"""The command that places a hold, and its answers."""

from collections.abc import Container, Mapping

from msgspec import Struct

from haltwire.kernel.accounts import Account, Bookmark, Halt, Hold, Run
from haltwire.kernel.admission import Allowance, Ask, Shortfall, Tighten, Wait, decide
from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import OnRun, Rows
from haltwire.kernel.errors import Stale
from haltwire.kernel.events import Kind
from haltwire.kernel.lifecycle import run_in_use
from haltwire.kernel.periods import period_code, period_ids
from haltwire.kernel.registry import Registry
from haltwire.kernel.standing import Obstacle, deadline_of


class Granted(Struct, frozen=True, gc=False):
    hold: Hold
    deadline_us: int
    ancestor_ids: list[str]


class Stopped(Struct, frozen=True, gc=False):
    obstacle: Obstacle
    shortfall: Shortfall | None = None
    """Set if it was this very call that halted the run."""


class Unpriceable(Struct, frozen=True, gc=False):
    """The call has no worst case, and an account has a limit that it could break."""


Admission = Granted | Stopped | Unpriceable | Tighten | Wait | Shortfall


class Admit(Struct, gc=False, kw_only=True):
    """Place a hold for a call, or say why not."""

    hold_id: str
    holder: str
    caller: Caller
    registry: Registry
    run_id: str
    period_id: str
    """The caller's key's day, or `SUBSCRIPTION`."""
    provider: str
    model: str
    ask: Ask
    priced: bool = True
    unbounded: bool = False
    """Something in the call has no worst case, in dollars or in tokens."""
    queued: Container[str] = ()
    step: int = 0
    """Set if the call has taken its loop already."""

    def rows(self) -> Rows:
        team = self.registry.terms(self.caller.key).team
        return Rows((self.run_id,), period_ids(self.period_id, team), (self.hold_id,))

    def apply(self, books: Books) -> Admission:
        if hold := books.holds.get(self.hold_id):
            return _granted(hold, books.family(books.runs[hold.run_id]))
        if books.control.version != self.registry.version:
            raise Stale
        family = books.family(run := run_in_use(books, self.caller, self.registry, self.run_id))
        # Running out of dollars is no reason to stop a model that is priced at zero.
        is_free = self.ask.costs_nothing and self.priced and not self.unbounded
        despite = Halt.DOLLARS if is_free else ""
        if obstacle := books.obstacle(family, takes_loop=not self.step, despite=despite):
            return Stopped(obstacle)

        terms = self.registry.terms(self.caller.key)
        accounts: list[Account] = [*family]
        ids = period_ids(self.period_id, terms.team)
        for index, id in enumerate(ids):
            accounts.append(period := books.period(id))
            period.limit_nanos = terms.limits_nanos[index]
        licence = ""
        if self.unbounded or run.policy or run.lineage or terms.policy:
            # This also refuses a run whose bundle is gone, which would else be set free.
            waivers = self.registry.in_force(run.key, family).waivers
            licence = next((bundle.name for bundle in waivers if bundle.allow_unbounded), "")
        is_unbounded = self.unbounded and any(a.limit_nanos or a.limit_tokens for a in accounts)
        if is_unbounded and not licence:
            self._refuse(books, run, "unbounded_cost")
            return Unpriceable()
        if not self.priced and any(account.limit_nanos for account in accounts):
            self._refuse(books, run, "unpriced_model")
            return Unpriceable()

        decision = decide(self.ask, accounts, self.queued)
        if isinstance(decision, Allowance):
            if is_unbounded:
                books.note(run, Kind.UNBOUNDED, {"id": self.hold_id, "policy": licence})
            return _granted(self._hold(books, family, decision, terms.team), family)
        if isinstance(decision, Tighten):
            return Tighten(Bookmark(run.bookmark_digest, run.bookmark_tokens))
        if isinstance(decision, Shortfall) and self.ask.final:
            amounts = {"needed": decision.needed, "unspent": decision.unspent}
            if decision.of_period:
                self._refuse(books, run, period_code(decision.account_id), **amounts)
            elif decision.nearly_spent:
                books.halt(spent := books.runs[decision.account_id], decision.reason, **amounts)
                return Stopped(Obstacle(spent.id, spent.halt_reason), decision)
            else:
                self._refuse(books, run, decision.reason.value, **amounts)
        return decision

    def _refuse(self, books: Books, run: Run, code: str, **amounts: int) -> None:
        note_refusal(books, run, code, amounts, self.provider, self.model)

    def _hold(self, books: Books, family: list[Run], allowance: Allowance, team: str) -> Hold:
        ask, run = self.ask, family[0]
        further_uses = max(allowance.uses - 1, 0)
        run.refusal_code = ""
        hold = Hold(
            id=self.hold_id,
            holder=self.holder,
            run_id=run.id,
            period_id=self.period_id,
            step=self.step or books.take_loop(family),
            provider=self.provider,
            model=self.model,
            nanos=ask.worst_case(allowance.limit).nanos + further_uses * ask.use_nanos,
            input_tokens=ask.input_tokens + further_uses * ask.use_tokens,
            output_tokens=allowance.limit * ask.copies,
            output_limit=allowance.limit if allowance.imposed else 0,
            hosted_uses=allowance.uses,
            opened_us=books.now_us,
            team=team,
        )
        books.place(hold)
        hold.weigh_on(books.payers(hold), +1)
        return hold


class NoteRefusal(OnRun):
    """Record why a call could not even be priced, for the receipt."""

    code: str
    message: str

    def apply(self, books: Books) -> None:
        note_refusal(books, books.runs[self.run_id], self.code, {"message": self.message})


def note_refusal(
    books: Books,
    run: Run,
    code: str,
    detail: Mapping[str, object],
    provider: str = "",
    model: str = "",
) -> None:
    # An agent that spins on a refusal must not fill the disk, so a repeat is not recorded.
    if run.refusal_code != code:
        run.refusal_code = code
        books.note(run, Kind.REFUSED, {"reason": code, **detail}, provider, model)


def _granted(hold: Hold, family: list[Run]) -> Granted:
    return Granted(hold, deadline_of(family), family[0].ancestor_ids)
