"""An activity: a model or tool call that an agent announces, makes by itself, and then reports.

Its start, its I/O, its polls and its end are separate requests, which any process may get. This
is what they leave for each other.
"""

from collections.abc import Sequence
from hashlib import sha256

from msgspec import Struct, json
from msgspec.structs import replace

from haltwire.kernel import approvals
from haltwire.kernel.accounts import Halt, Run
from haltwire.kernel.approvals import Approval, State
from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import OnRun
from haltwire.kernel.errors import Stale
from haltwire.kernel.periods import MICROS_PER_DAY
from haltwire.kernel.registry import Registry
from haltwire.kernel.standing import Obstacle, obstacles


class Activity(Struct):
    id: str
    run_id: str
    expires_us: int
    started_us: int = 0
    """0 if its start was refused, or never announced."""
    ended_us: int = 0
    step: int = 0
    """The loop that a model call has taken."""
    model: str = ""
    call_json: str = ""
    """What a tool call's result is to be judged with."""
    approval_ids: str = ""
    """Its own and those of its I/O, with spaces between."""
    barred: str = ""
    """Why a model call was refused."""


class OnActivity(OnRun, kw_only=True):
    caller: Caller
    registry: Registry
    activity_id: str
    """The agent's name for it."""

    def _run(self, books: Books) -> Run:
        if books.control.version != self.registry.version:
            raise Stale
        return books.run_of(self.caller, self.run_id)

    def _activity(self, books: Books) -> Activity:
        return activity_of(books, self.run_id, self.activity_id)

    def _started(self, books: Books) -> Activity:
        """A new attempt after an end starts afresh. One beside an open attempt shares its fate."""
        activity = self._activity(books)
        if activity.ended_us:
            activity = Activity(activity.id, self.run_id, books.now_us + MICROS_PER_DAY)
        return replace(activity, started_us=books.now_us, barred="")


class StartTool(OnActivity):
    call_json: str

    def apply(self, books: Books) -> None:
        self._run(books)
        books.put(replace(self._started(books), call_json=self.call_json))


class EndTool(OnActivity):
    """Gives the activity as it was, whether it had leave, and what keeps the run from going on."""

    def apply(self, books: Books) -> tuple[Activity, bool, Obstacle | None]:
        family, activity = books.family(self._run(books)), self._activity(books)
        had_leave = bool(activity.started_us) and not unused_approvals(books, activity.approval_ids)
        end(books, activity)
        return activity, had_leave, books.obstacle(family)


class Await(OnActivity):
    """Make the activity's polls wait for an approval too."""

    approval_id: str

    def apply(self, books: Books) -> None:
        self._run(books)
        books.put(awaiting(books, self._activity(books), [self.approval_id]))


class Hear(OnActivity):
    """The approval that decides a poll, or None if there is none to ask about.

    A poll does not say which approval it means, so it is told yes only once all are approved.
    """

    def apply(self, books: Books) -> Approval | None:
        family = books.family(self._run(books))
        for obstacle in obstacles(family, books.now_us):
            if obstacle.reason != Halt.FINISHED:
                raise obstacle.refusal()
        asked = [approvals.current(books, id) for id in self._activity(books).approval_ids.split()]
        if all(approval.state == State.APPROVED for approval in asked):
            asked = [approvals.collect(books, approval) for approval in asked]
        order = (State.DENIED, State.PENDING, State.APPROVED)
        return min(reversed(asked), key=lambda each: order.index(State(each.state)), default=None)


def activity_key(run_id: str, activity_id: str) -> str:
    return sha256(json.encode((run_id, activity_id))).hexdigest()


def activity_of(books: Books, run_id: str, activity_id: str) -> Activity:
    id = activity_key(run_id, activity_id)
    return books.get(Activity, id) or Activity(id, run_id, books.now_us + MICROS_PER_DAY)


def unused_approvals(books: Books, approval_ids: str) -> list[Approval]:
    asked = (approvals.current(books, id) for id in approval_ids.split())
    return [approval for approval in asked if not approval.used_us]


def awaiting(books: Books, activity: Activity, approval_ids: Sequence[str]) -> Activity:
    """Those that are used up make way for the new ones. The activity outlasts them all."""
    if not approval_ids:
        return activity
    asked = unused_approvals(books, activity.approval_ids)
    asked += [approvals.current(books, id) for id in approval_ids]
    last_use_us = max(2 * approval.expires_us - approval.created_us for approval in asked)
    return replace(
        activity,
        approval_ids=" ".join(dict.fromkeys(approval.id for approval in asked)),
        expires_us=max(activity.expires_us, last_use_us + MICROS_PER_DAY),
    )


def end(books: Books, activity: Activity) -> None:
    """Nobody is left to act on a yes, so nobody is asked for one any longer."""
    if not activity.ended_us:
        for id in activity.approval_ids.split():
            approvals.withdraw(books, id, "its caller has stopped waiting")
        books.put(replace(activity, ended_us=books.now_us))
