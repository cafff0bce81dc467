"""The command that charges a call which haltwire heard of only after it was made.

The money is gone, so no budget refuses it: it is charged to a run that has stopped, and past any
limit. What it can do is halt the run.
"""

from msgspec import Struct

from haltwire.kernel import sightings
from haltwire.kernel.accounts import Halt, Hold, Run
from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import Rows
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Charge
from haltwire.kernel.lifecycle import run_in_use
from haltwire.kernel.money import format_usd
from haltwire.kernel.periods import period_ids
from haltwire.kernel.registry import Registry
from haltwire.kernel.settling import book
from haltwire.kernel.standing import Obstacle

MOST_IN_A_MONTH_NANOS = 10**16
"""No hold bounds what is reported, and the totals must stay within 64 bits."""


class Metered(Struct, frozen=True, gc=False):
    charge: Charge | None
    """None if the call had been charged already."""
    obstacle: Obstacle | None
    """What keeps the run from going on, now that the call is charged."""


class ReportedCall(Struct, gc=False, kw_only=True):
    """A span that must wait is kept in this form, so it is a stored format."""

    id: str
    """The reporter's name for the call, unique in its run and its `charge.source`."""
    caller: Caller
    run_id: str
    period_id: str
    provider: str
    model: str
    charge: Charge
    same_as: tuple[str, ...] = ()
    """Marks, any of which shows that the call is paid for."""
    covers: tuple[str, ...] = ()
    """Marks to leave, for a later report that would include this one."""
    step: int = 0
    """The loop that the call took when it was announced, if it was."""


class ChargeReported(ReportedCall, gc=False, kw_only=True):
    """Charge a call and count its loop, unless it is known by its id or by a mark."""

    registry: Registry
    expects_span: bool = False
    """Whether a span may tell of the same call."""

    def rows(self) -> Rows:
        team = self.registry.terms(self.caller.key).team
        return Rows((self.run_id,), period_ids(self.period_id, team))

    def apply(self, books: Books) -> Metered:
        family = books.family(run := run_in_use(books, self.caller, self.registry, self.run_id))
        if is_new := not self.is_known(books, run):
            self._book(books, family)
            if self.expects_span:
                sightings.leave_unclaimed(books, run, self.charge)
        self.leave_marks(books, run)
        return Metered(self.charge if is_new else None, books.obstacle(family))

    def is_known(self, books: Books, run: Run) -> bool:
        return sightings.is_any_known(books, run, self.telling_marks)

    def leave_marks(self, books: Books, run: Run) -> None:
        marks = self.own_mark, *sightings.response_marks(self.charge), *self.covers
        sightings.leave(books, run, marks)

    @property
    def telling_marks(self) -> tuple[str, ...]:
        return self.own_mark, *sightings.response_marks(self.charge), *self.same_as

    @property
    def own_mark(self) -> str:
        return f"report:{self.run_id}\n{self._call_id}"

    @property
    def _call_id(self) -> str:
        return f"{self.charge.source}:{self.id}"

    def _book(self, books: Books, family: list[Run]) -> None:
        terms = self.registry.terms(self.caller.key)
        periods = [books.period(id) for id in period_ids(self.period_id, terms.team)]
        if periods[1].spent_nanos + self.charge.nanos > MOST_IN_A_MONTH_NANOS:
            most = format_usd(MOST_IN_A_MONTH_NANOS)
            raise Refused("bad_request", f"A key cannot report over {most} a month. Check counts.")
        for period, limit_nanos in zip(periods, terms.limits_nanos, strict=True):
            period.limit_nanos = limit_nanos
        books.obstacle(family)  # A use, which opens a run that had gone idle.
        never_held = Hold(
            id=self._call_id,
            holder="",
            run_id=self.run_id,
            period_id=self.period_id,
            step=self.step or books.take_loop(family),
            provider=self.provider,
            model=self.model,
            nanos=0,
            input_tokens=0,
            output_tokens=0,
            output_limit=0,
            hosted_uses=0,
            opened_us=books.now_us,
            team=terms.team,
        )
        book(books, never_held, self.charge, was_held=False)
        halt_if_past_loops(books, family)


def halt_if_past_loops(books: Books, family: list[Run]) -> None:
    """As at the proxy, the last call that a run may make does not halt it; one more does."""
    for run in family:
        if 0 < run.limit_loops < run.loops:
            books.halt(run, Halt.LOOPS)
