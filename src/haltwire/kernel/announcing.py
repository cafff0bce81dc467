"""A model call that an agent announces and then makes by itself, so that nothing can be held.

It takes a loop when it starts and is charged when it ends. A spent budget refuses the next start.

An agent may also have its first prompt *screened* before it knows whether a model will get it.
That takes its loop only once it proves to be a call, or when another starts before it has ended.
"""

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.accounts import Run
from haltwire.kernel.activities import (
    Activity,
    OnActivity,
    activity_of,
    awaiting,
    end,
    unused_approvals,
)
from haltwire.kernel.approvals import Approval, withdraw
from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows
from haltwire.kernel.conversations import UNJUDGED, conversation_of, why_barred
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.events import Kind
from haltwire.kernel.holding import note_refusal
from haltwire.kernel.lifecycle import OpenRun
from haltwire.kernel.metering import ChargeReported, halt_if_past_loops
from haltwire.kernel.periods import PeriodName, period_code, period_ids
from haltwire.kernel.standing import Obstacle


class Attend(Struct):
    """Open a run if this is the first that is heard of it. Gives what keeps it from going on."""

    opening: OpenRun

    def rows(self) -> Rows:
        return self.opening.rows()

    def apply(self, books: Books) -> Obstacle | None:
        opening = self.opening
        if books.control.version != opening.registry.version:
            raise Stale
        opening.apply(books)
        return books.obstacle(books.family(books.runs[opening.run_id]))


class StartModel(OnActivity):
    """Gives the approval of an earlier result that the call must wait for, if there is one."""

    screening_id: str
    period_id: str
    model: str
    approval_id: str = ""
    """That of its prompt."""
    replaces_screening: bool = False
    """Whether it is known that no call was made on the screening."""
    carries_unjudged: bool = False
    """Whether the agent says that it has a result which should have been judged, and was not."""

    def rows(self) -> Rows:
        team = self.registry.terms(self.caller.key).team
        return Rows((self.run_id,), period_ids(self.period_id, team))

    def apply(self, books: Books) -> Approval | None:
        try:
            family = books.family(self._run(books))
            held = self._admit(books, family)
        except (Refused, Stale):
            if self.approval_id:
                withdraw(books, self.approval_id, "its call was refused")
            raise
        activity = replace(self._started(books), model=self.model)
        if self.activity_id != self.screening_id:
            activity.step = _take_loop(books, family, self.model)
        books.put(awaiting(books, activity, [*(a.id for a in held), *self.approval_id.split()]))
        return held[0] if held else None

    def _admit(self, books: Books, family: list[Run]) -> list[Approval]:
        screening = activity_of(books, self.run_id, self.screening_id)
        if screening.started_us and not (screening.ended_us or screening.step):
            if self.replaces_screening:
                end(books, screening)
            else:
                books.put(replace(screening, step=_take_loop(books, family, screening.model)))
        if obstacle := books.obstacle(family, takes_loop=True):
            raise obstacle.refusal()
        limits = self.registry.terms(self.caller.key).limits_nanos
        for id, limit_nanos in zip(self.rows().period_ids, limits, strict=True):
            period, name = books.period(id), PeriodName.of(id)
            if 0 < limit_nanos <= period.spent_nanos + period.held_nanos:
                note_refusal(books, family[0], period_code(id), {}, model=self.model)
                problem = f"This {name.owner_kind}'s budget for the {name.span} is spent."
                raise Refused(period_code(id), f"{problem} Try again in the next one (UTC).")
        conversation = conversation_of(books, self.run_id)
        if cause := why_barred(books, conversation) or (self.carries_unjudged and UNJUDGED):
            note_refusal(books, family[0], "blocked_by_policy", {}, model=self.model)
            problem = "An earlier tool's result may not reach a model, and cannot be taken out."
            raise Refused("blocked_by_policy", f"{problem} {cause} Start a new run.")
        family[0].refusal_code = ""
        return unused_approvals(books, conversation.approval_ids)


class RefuseModel(OnActivity):
    """Remember a refusal, for an agent that heeds one only at the end of the call."""

    why: str

    def apply(self, books: Books) -> None:
        self._run(books)
        books.put(replace(self._activity(books), barred=self.why))


class CheckLeave(OnActivity):
    """Refuse a call that goes on although its start was refused, or told to wait."""

    def apply(self, books: Books) -> None:
        obstacle = books.obstacle(books.family(self._run(books)))
        if not obstacle and (why_not := _why_without_leave(books, self._activity(books))):
            raise Refused("blocked_by_policy", why_not)


class EndModel(OnActivity):
    """Gives what keeps the run from going on, now that the call is charged.

    Failing that, it refuses a call that was made without leave.
    """

    opening: OpenRun
    was_made: bool
    """Whether the agent reports a reply."""
    has_failed: bool
    charge: ChargeReported | None
    """None if its usage is unknown."""

    def rows(self) -> Rows:
        return self.charge.rows() if self.charge else super().rows()

    def apply(self, books: Books) -> Obstacle | None:
        self.opening.apply(books)
        family = books.family(books.run_of(self.caller, self.run_id))
        activity = self._activity(books)
        why_not = _why_without_leave(books, activity)
        # A call that fails at its provider takes a loop. One that never had leave does not.
        was_tried = self.has_failed and activity.started_us and not why_not
        if not activity.step and (self.was_made or was_tried):
            activity = replace(activity, step=_take_loop(books, family, activity.model))
            books.put(activity)
            halt_if_past_loops(books, family)
        end(books, activity)
        if self.charge:
            # An attempt that starts after the last has ended is another call, under the same id.
            id = f"{self.charge.id}:{activity.step}"
            replace(self.charge, id=id, step=activity.step).apply(books)
        self._run(books)  # Last, since the money is spent even if the key has been revoked.
        if not (obstacle := books.obstacle(family)) and self.was_made and why_not:
            raise Refused("blocked_by_policy", why_not)
        return obstacle


def _why_without_leave(books: Books, activity: Activity) -> str:
    if not activity.barred and unused_approvals(books, activity.approval_ids):
        return "This call was made without the approval that it needs."
    return activity.barred


def _take_loop(books: Books, family: list[Run], model: str) -> int:
    step = books.take_loop(family)
    books.note(family[0], Kind.MODEL_CALL, {"step": step}, model=model)
    return step
