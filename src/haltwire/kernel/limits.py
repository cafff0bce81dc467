"""The commands that change the limits of a run that is open already."""

from haltwire.kernel.accounts import MICROS_PER_SECOND, NO_LIMITS, Budget, Halt
from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import OnRun
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Kind
from haltwire.kernel.standing import obstacles

MOST = Budget(nanos=10**18, tokens=10**15, loops=2**31 - 1, seconds=2**31 - 1)


class Extend(OnRun):
    """Add to a run's limits, and let it go on. Only the operator may."""

    caller: Caller
    more: Budget = NO_LIMITS
    reason: str = ""

    def apply(self, books: Books) -> None:
        run, more = books.run_of(self.caller, self.run_id), self.more
        for obstacle in obstacles(books.family(run), books.now_us):
            if obstacle.reason == Halt.CANCELLED:
                problem = f"Run {obstacle.run_id} was cancelled, which is for good."
                raise Refused("not_extendable", f"{problem} Start a new run.")
        elapsed_s = -((run.created_us - books.now_us) // MICROS_PER_SECOND)
        tokens = run.input_tokens + run.output_tokens
        limits = []
        for name, reason, limit, used, added in (
            ("dollars", Halt.DOLLARS, run.limit_nanos, run.spent_nanos, more.nanos),
            ("tokens", Halt.TOKENS, run.limit_tokens, tokens, more.tokens),
            ("loops", Halt.LOOPS, run.limit_loops, run.loops, more.loops),
            ("seconds", Halt.TIME, run.limit_seconds, elapsed_s, more.seconds),
        ):
            if added and not limit:
                problem = f"Run {run.id} has no limit on `{name}` to add to. Leave that out."
                raise Refused("bad_request", problem)
            if not added and (run.halt_reason == reason or 0 < limit <= used):
                problem = f"Run {run.id} is out of `{name}`, and would stop at once. Add some."
                raise Refused("bad_request", problem)
            # Time passes while a run is halted, so more of it is counted from now.
            limits.append(added + (max(limit, used) if added and reason is Halt.TIME else limit))
        run.budget = budget = Budget(*limits).within(_most_of(run.budget))
        run.halt_reason = run.ending = run.refusal_code = ""
        detail = {"by": self.caller.name, "budget": budget, "reason": self.reason}
        books.note(run, Kind.EXTENDED, detail)
        books.signalled = True


class Lower(OnRun):
    """Tighten a run's limits, which whoever may cancel it may do."""

    caller: Caller
    most: Budget
    seen: Budget
    """The limits that `most` was chosen by. If they have moved, that may have been an extension."""

    def apply(self, books: Books) -> bool:
        run = books.run_of(self.caller, self.run_id)
        if run.budget != self.seen:
            return False
        if (budget := run.budget.within(self.most)) != run.budget:
            run.budget = budget
            books.note(run, Kind.LOWERED, {"by": self.caller.name, "budget": budget})
            books.signalled = True
        return True


def _most_of(budget: Budget) -> Budget:
    """The largest limits that can be stored, for those that a budget has."""
    names = Budget.__struct_fields__
    return Budget(*(getattr(budget, name) and getattr(MOST, name) for name in names))
