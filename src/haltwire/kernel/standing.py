"""Whether a run may work. A run's *family* is the run and those above it, nearest first.

| From    | By                        | To                  | Back, by         |
|---------|---------------------------|---------------------|------------------|
| running | a limit, or a policy      | halted              | an extension     |
| running | a finish                  | completed or failed | an extension     |
| running | a long silence            | completed           | any use          |
| any     | a cancel                  | cancelled           | nothing          |

A run keeps the first of these that it meets. A halt or a finish lets calls in flight end by
themselves; a cancel, a deadline and the global stop cut them. Whatever stops a run stops those
below it. That is worked out whenever it is needed and never stored, so one write stops or resumes
a family of any size.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from haltwire.kernel.accounts import Ending, Halt, Run
from haltwire.kernel.errors import Refused

WHY_STOPPED: dict[str, str] = {
    Halt.DOLLARS: "its dollar budget is spent",
    Halt.TOKENS: "its token budget is spent",
    Halt.LOOPS: "it has made as many calls as its budget allows",
    Halt.TIME: "its time is up",
    Halt.POLICY: "a policy halted it",
    Halt.CANCELLED: "it was cancelled",
    Halt.GLOBAL: "the operator has stopped every run",
    Halt.FINISHED: "it has finished",
    Halt.POOL: "it is a pool, and only the runs below it can work",
}


class Status(StrEnum):
    RUNNING = "running"
    WAITING = "waiting_approval"
    HALTED = "halted"
    CANCELLED = "cancelled"
    COMPLETED = "completed"
    FAILED = "failed"


class Obstacle(Struct, frozen=True, gc=False):
    run_id: str
    """The member of the family that has stopped."""
    reason: str

    def refusal(self, more: str = "") -> Refused:
        message = f"haltwire stopped run {self.run_id}: {WHY_STOPPED[self.reason]}. {more}"
        is_halt = self.reason not in (Halt.FINISHED, Halt.POOL)
        return Refused(self.reason, message.rstrip(), halted=is_halt)


def family_of(run: Run, runs: Mapping[str, Run]) -> list[Run]:
    return [run, *(runs[id] for id in run.ancestor_ids)] if run.lineage else [run]


def deadline_of(family: Sequence[Run]) -> int:
    return min([run.deadline_us for run in family])


def obstacles(family: Sequence[Run], now_us: int) -> Iterator[Obstacle]:
    """All that keeps a run from working, the global stop aside. Time runs out unwatched."""
    for run in family:
        if run.halt_reason:
            yield Obstacle(run.id, run.halt_reason)
        if run.cancelled_us:
            yield Obstacle(run.id, Halt.CANCELLED.value)
        if run.ending and run.ending != Ending.IDLE:
            yield Obstacle(run.id, Halt.FINISHED.value)
        if now_us >= run.deadline_us:
            yield Obstacle(run.id, Halt.TIME.value)


def bars_replay(obstacle: Obstacle) -> bool:
    """A replay costs nothing, so a spent budget does not stop it. Nor does a finish after that."""
    return obstacle.reason not in (Halt.DOLLARS, Halt.TOKENS, Halt.LOOPS, Halt.FINISHED)


def status_of(family: Sequence[Run], now_us: int, *, all_stopped: bool) -> tuple[Status, str]:
    """The status, and the halt reason that goes with it."""
    run = family[0]
    if run.ending and not run.halt_reason:
        return Status.FAILED if run.ending == Ending.FAILED else Status.COMPLETED, ""
    obstacle = next(obstacles(family, now_us), None)
    reason = obstacle.reason if obstacle else Halt.GLOBAL.value if all_stopped else ""
    if reason == Halt.FINISHED:
        return Status.COMPLETED, ""
    if reason:
        return Status.CANCELLED if reason == Halt.CANCELLED else Status.HALTED, reason
    return Status.WAITING if run.pending_approvals else Status.RUNNING, ""
