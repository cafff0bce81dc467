"""The slice of the store that one transaction has loaded, and what it has changed since."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

from msgspec import Struct, json

from haltwire.kernel.accounts import OPERATOR_RECORD, Account, Ending, Halt, Hold, Period, Run
from haltwire.kernel.callers import Caller
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Event, Kind, Spend, spend_id
from haltwire.kernel.periods import MICROS_PER_DAY, period_ids
from haltwire.kernel.registry import Control
from haltwire.kernel.standing import Obstacle, bars_replay, family_of, obstacles


class Record(Protocol):
    """A row of one of the tables that few commands touch, such as an approval or a key."""

    @property
    def id(self) -> str: ...


Some = TypeVar("Some", bound=Record)


class Fetch(Protocol):
    def __call__(self, kind: type[Some], id: str, /) -> Some | None: ...


class Books(Struct):
    """Runs, periods and holds are loaded for the whole batch at once; records, as they are needed.

    A record has no lock of its own: a command names the run, or the lock, that guards it.
    """

    now_us: int
    control: Control
    fetch: Fetch
    runs: dict[str, Run] = {}
    periods: dict[str, Period] = {}
    holds: dict[str, Hold] = {}

    changed_runs: dict[str, Run] = {}
    changed_periods: dict[str, Period] = {}
    changed_holds: dict[str, Hold] = {}
    closed_holds: list[str] = []
    changed_records: dict[tuple[type[Any], str], Any] = {}
    """None for one that was dropped."""
    events: list[Event] = []
    spend: dict[tuple[object, ...], Spend] = {}
    signalled: bool = False
    known_payers: dict[tuple[str, str, str], list[Account]] = {}

    def get(self, kind: type[Some], id: str) -> Some | None:
        if (kind, id) in self.changed_records:
            changed: Some | None = self.changed_records[kind, id]
            return changed
        return self.fetch(kind, id)

    def put(self, record: Record) -> None:
        self.changed_records[type(record), record.id] = record

    def drop(self, kind: type[Record], id: str) -> None:
        self.changed_records[kind, id] = None

    def open(self, run: Run, follows: str = "") -> Run:
        run.created_us = self.now_us
        self.runs[run.id] = run
        detail = {"key": run.key, "name": run.name, "budget": run.budget}
        more = {
            "parent_id": run.parent_id,
            "policy": run.policy,
            "by_operator": run.by_operator,
            "tape_id": run.tape_id,
            "is_pool": run.is_pool,
            "follows": follows,
            "metadata": json.decode(run.metadata_json),
        }
        self.note(run, Kind.OPENED, detail | {name: v for name, v in more.items() if v})
        return run

    def run_of(self, caller: Caller, run_id: str) -> Run:
        run = owned(self.runs.get(run_id), caller, run_id)
        if run.id == OPERATOR_RECORD:
            raise Refused("bad_request", f"{run.id} is the operator's record. It can only be read.")
        return run

    def family(self, run: Run) -> list[Run]:
        return family_of(run, self.runs)

    def obstacle(
        self,
        family: Sequence[Run],
        *,
        takes_loop: bool = False,
        despite: str = "",
        replays: bool = False,
        for_child: bool = False,
    ) -> Obstacle | None:
        """Why a family may do no more work. Asking is a use, and a limit found spent halts."""
        if self.control.stopped_us:
            return Obstacle(family[0].id, Halt.GLOBAL.value)
        if family[0].is_pool and not for_child:
            return Obstacle(family[0].id, Halt.POOL.value)
        for run in family:
            if run.ending == Ending.IDLE and not run.cancelled_us:
                run.ending = ""
                self.note(run, Kind.REOPENED, {})
            if self.now_us >= run.deadline_us:
                self.halt(run, Halt.TIME)
        if replays and any(run.halt_reason for run in family):
            return next(filter(bars_replay, obstacles(family, self.now_us)), None)
        for obstacle in obstacles(family, self.now_us):
            if obstacle.reason != despite:
                return obstacle
        for run in family if takes_loop else ():
            if 0 < run.limit_loops <= run.loops:
                self.halt(run, Halt.LOOPS)
                return Obstacle(run.id, run.halt_reason or Halt.LOOPS.value)
        return None

    def take_loop(self, family: Sequence[Run]) -> int:
        """Loops count all the way up, or a child run would buy its parent new ones."""
        for run in family:
            run.loops += 1
            self.touch(run)
        return family[0].loops

    def halt(self, run: Run, reason: Halt, **detail: object) -> None:
        if not (run.halt_reason or run.ending):
            run.halt_reason = reason.value
            self.note(run, Kind.HALTED, {"reason": reason, **detail})

    def place(self, hold: Hold) -> None:
        self.holds[hold.id] = self.changed_holds[hold.id] = hold

    def close(self, hold: Hold) -> None:
        del self.holds[hold.id]
        self.changed_holds.pop(hold.id, None)
        self.closed_holds.append(hold.id)

    def period(self, period_id: str) -> Period:
        return self.periods.get(period_id) or self.periods.setdefault(period_id, Period(period_id))

    def payers(self, hold: Hold) -> Sequence[Account]:
        """The accounts that pay for a call, marked to be written back."""
        whose = hold.run_id, hold.period_id, hold.team
        if (payers := self.known_payers.get(whose)) is None:
            payers = self.known_payers[whose] = []
            for run in self.family(self.runs[hold.run_id]):
                self.touch(run)
                payers.append(run)
            for id in period_ids(hold.period_id, hold.team):
                period = self.changed_periods[id] = self.period(id)
                payers.append(period)
        return payers

    def touch(self, run: Run) -> None:
        run.updated_us = self.now_us
        self.changed_runs[run.id] = run

    def note(
        self,
        run: Run,
        kind: Kind,
        detail: object,
        provider: str = "",
        model: str = "",
        amounts: tuple[int, int, int] = (0, 0, 0),
    ) -> Event:
        """Add an event to a run's chain. `amounts` are input tokens, output tokens and nanos."""
        run.chain_length += 1
        run.unsealed_us = run.unsealed_us or self.now_us
        event = Event(run.id, run.chain_length, self.now_us, kind.value, provider, model, *amounts)
        event.detail_json = json.encode(detail).decode()
        run.chain_head = event.hash = event.digest(run.chain_head)
        self.touch(run)
        self.events.append(event)
        return event

    def tally(self, run: Run, team: str, event: Event) -> None:
        """Add a ledger row to its day's `Spend`."""
        day = event.at_us // MICROS_PER_DAY
        labels = (day, run.key, team, event.provider, event.model, run.name, run.metadata_json)
        if (spend := self.spend.get(labels)) is None:
            spend = self.spend[labels] = Spend(spend_id(labels), *labels[:5], run.id)
        spend.calls += event.kind == Kind.CHARGE
        spend.input_tokens += event.input_tokens
        spend.output_tokens += event.output_tokens
        spend.nanos += event.nanos


def owned(run: Run | None, caller: Caller, run_id: str) -> Run:
    """Another key's run is answered for exactly as one that does not exist."""
    if run is None or not caller.owns(run):
        raise no_such_run(run_id)
    return run


def no_such_run(run_id: str) -> Refused:
    return Refused("not_found", f"There is no run {run_id[:256]!r}. Check the id.")
