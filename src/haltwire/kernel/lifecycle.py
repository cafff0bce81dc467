"""The commands that open a run, step it, and stop or reopen it."""

from msgspec import Struct

from haltwire.kernel.accounts import MICROS_PER_SECOND, NO_LIMITS, Budget, Ending, Halt, Run
from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.commands import OnRun, Rows
from haltwire.kernel.conduct import pass_marks
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Kind
from haltwire.kernel.registry import Registry, RunToken
from haltwire.kernel.standing import Obstacle, obstacles

DAY_RUN_PREFIX = "day:"
"""Calls that name no run share their key's run for the day, which has no limits of its own."""
MAX_DEPTH = 16


class OpenRun(Struct):
    """Gives False, and changes nothing, if the caller has a run with that id already."""

    run_id: str
    caller: Caller
    registry: Registry
    budget: Budget | None = None
    name: str = ""
    metadata_json: str = "{}"
    policy: str = ""
    parent_id: str = ""
    key: str = ""
    """Whose run it is to be, if not the caller's. A child run is always its parent's key's."""
    record: bool = False
    is_pool: bool = False
    follows: str = ""
    """A run that this one takes over from, since no run can be moved to another parent."""

    def rows(self) -> Rows:
        return Rows((self.run_id, self.parent_id or self.caller.scope, self.follows))

    def apply(self, books: Books) -> bool:
        if self.run_id in books.runs:
            self._check_same(run_in_use(books, self.caller, self.registry, self.run_id))
            return False
        run = Run(
            self.run_id,
            key=self.key or self.caller.key,
            name=self.name,
            metadata_json=self.metadata_json,
            policy=self.policy,
            by_operator=int(self.caller.role is Role.OPERATOR),
            tape_id=self.run_id if self.record else "",
            is_pool=int(self.is_pool),
        )
        if parent_id := self.parent_id or self.caller.scope:
            family = books.family(books.run_of(self.caller, parent_id))
            if len(family) >= MAX_DEPTH:
                problem = f"`parentId` is {MAX_DEPTH} runs deep already. Name a run higher up."
                raise Refused("bad_request", problem)
            if obstacle := books.obstacle(family, for_child=True):
                raise obstacle.refusal()
            run.key, run.parent_id = family[0].key, parent_id
            run.lineage = "\n".join(member.id for member in family)
            run.tape_id = family[0].tape_id or run.tape_id
        earlier = self._to_follow(books, run) if self.follows else None
        asked = self._left_by(earlier, books.now_us) if earlier else self.budget
        run.budget = self.registry.budget_for(run.key, asked, self.policy, is_pool=self.is_pool)
        books.open(run, self.follows)
        if earlier:
            pass_marks(books, earlier, run)
            Finish(earlier.id, self.caller, reason=f"{run.id} follows it").apply(books)
        return True

    def _to_follow(self, books: Books, run: Run) -> Run:
        """Of what stopped the runs above it, only a cancel counts."""
        earlier = books.run_of(self.caller, self.follows)
        if earlier.id in run.ancestor_ids:
            problem = f"`follows` would finish run {earlier.id}, which is above the new one."
            raise Refused("bad_request", f"{problem} Open it under another parent.")
        if earlier.policy not in ("", run.policy):
            problem = f"Run {earlier.id} is under the policy {earlier.policy!r}."
            raise Refused("bad_request", f"{problem} Name that as `policyRef` to follow it.")
        for member in books.family(earlier):
            if member.cancelled_us:
                raise Obstacle(member.id, Halt.CANCELLED.value).refusal()
        if obstacle := books.obstacle([earlier], takes_loop=True, despite=Halt.FINISHED):
            raise obstacle.refusal()
        return earlier

    def _left_by(self, earlier: Run, now_us: int) -> Budget:
        used = Budget(
            earlier.spent_nanos + earlier.held_nanos,
            earlier.input_tokens + earlier.output_tokens + earlier.held_tokens,
            earlier.loops,
            (now_us - earlier.created_us) // MICROS_PER_SECOND,
        )
        return earlier.budget.less(used).within(self.budget or NO_LIMITS)

    def _check_same(self, run: Run) -> None:
        """Its caller would otherwise count on rules or limits that do not hold."""
        for what, asked, has in (
            ("policy", self.policy, run.policy),
            ("parent", self.parent_id, run.parent_id),
        ):
            if asked not in ("", has):
                problem = f"Run {run.id} exists, and its {what} is not {asked!r}."
                raise Refused("already_exists", f"{problem} Name no {what}, or another run.")


def run_in_use(books: Books, caller: Caller, registry: Registry, run_id: str) -> Run:
    """The run that a model or tool call names, opened if this is the first that is seen of it."""
    if (run := books.runs.get(run_id)) is None:
        run = Run(run_id, key=caller.key)
        if not run_id.startswith(DAY_RUN_PREFIX):
            run.budget = registry.budget_for(caller.key)
        return books.open(run)
    if not caller.owns(run):
        raise Refused("forbidden", f"The run id {run_id!r} is not this key's. Choose another.")
    return run


class Step(OnRun):
    """Begin a step of the caller's own, which takes a loop as a model call does."""

    caller: Caller

    def apply(self, books: Books) -> int:
        family = books.family(books.run_of(self.caller, self.run_id))
        if obstacle := books.obstacle(family, takes_loop=True):
            raise obstacle.refusal()
        step = books.take_loop(family)
        books.note(family[0], Kind.STEP, {"step": step})
        return step


class IssueToken(OnRun):
    """Gives the run's family."""

    caller: Caller
    token: RunToken

    def apply(self, books: Books) -> list[Run]:
        run = books.run_of(self.caller, self.run_id)
        books.note(run, Kind.TOKEN_ISSUED, _by(self.caller))
        books.put(self.token)
        return books.family(run)


class Cancel(OnRun):
    caller: Caller
    reason: str = ""

    def apply(self, books: Books) -> None:
        run = books.run_of(self.caller, self.run_id)
        if not run.cancelled_us:
            _note_deadline(books, run)
            if run.ending in ("", Ending.IDLE):
                run.halt_reason = run.halt_reason or Halt.CANCELLED.value
            run.cancelled_us = books.now_us
            books.note(run, Kind.CANCELLED, _by(self.caller) | {"reason": self.reason})
            books.signalled = True


class Finish(OnRun):
    caller: Caller
    ending: Ending = Ending.COMPLETED
    reason: str = ""

    def apply(self, books: Books) -> None:
        run = books.run_of(self.caller, self.run_id)
        if run.ending in ("", Ending.IDLE) and not run.cancelled_us:
            _note_deadline(books, run)
            run.ending, run.end_reason = self.ending.value, self.reason
            detail = {"ending": self.ending, "reason": self.reason}
            books.note(run, Kind.FINISHED, _by(self.caller) | detail)


class Reopen(OnRun):
    """Let a finished run go on with what it has left. One that has stopped stays as it is."""

    caller: Caller

    def apply(self, books: Books) -> None:
        run = books.run_of(self.caller, self.run_id)
        # Finishing a run is what takes the power out of its token.
        may = run.ending == Ending.IDLE or self.caller.scope != run.id
        if may and run.ending and not (run.halt_reason or run.cancelled_us):
            run.ending = run.refusal_code = ""
            books.note(run, Kind.REOPENED, _by(self.caller))


class Retire(OnRun):
    """End a run that has been quiet since before a given time."""

    quiet_before_us: int

    def apply(self, books: Books) -> None:
        run = books.runs[self.run_id]
        if run.updated_us >= self.quiet_before_us or run.open_holds or run.pending_approvals:
            return
        for obstacle in obstacles(books.family(run), books.now_us):
            # The run goes on showing what stopped it, unless that can still be undone above it.
            if obstacle.reason == Halt.CANCELLED:
                books.halt(run, Halt.CANCELLED, through=obstacle.run_id)
        if run.deadline_us <= run.updated_us + (books.now_us - self.quiet_before_us):
            books.halt(run, Halt.TIME)
        if not (run.halt_reason or run.ending):
            run.ending = Ending.IDLE.value
            books.note(run, Kind.FINISHED, {"ending": Ending.IDLE})


def _note_deadline(books: Books, run: Run) -> None:
    if books.now_us >= run.deadline_us:
        books.halt(run, Halt.TIME)


def _by(caller: Caller) -> dict[str, object]:
    return {"by": caller.name}
