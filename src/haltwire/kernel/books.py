"""The slice of the store that one transaction has loaded, and what it has changed since."""

from msgspec import Struct, json

from haltwire.kernel.accounts import Account, Budget, Halt, Hold, Run
from haltwire.kernel.events import Event, Kind


class Books(Struct):
    now_us: int
    runs: dict[str, Run] = {}
    periods: dict[str, Account] = {}
    holds: dict[str, Hold] = {}

    changed_runs: dict[str, Run] = {}
    changed_periods: dict[str, Account] = {}
    changed_holds: dict[str, Hold] = {}
    closed_holds: list[str] = []
    renewed_leases: set[str] = set()
    events: list[Event] = []

    def open_run(
        self, run_id: str, key: str, budget: Budget, name: str = "", metadata_json: str = "{}"
    ) -> Run:
        """The run with this id. Only a new one takes the other arguments."""
        if run := self.runs.get(run_id):
            return run
        run = self.runs[run_id] = Run(
            id=run_id,
            key=key,
            name=name,
            metadata_json=metadata_json,
            limit_nanos=budget.nanos,
            limit_tokens=budget.tokens,
            limit_loops=budget.loops,
            limit_seconds=budget.seconds,
            created_us=self.now_us,
            updated_us=self.now_us,
        )
        self.note(run, Kind.OPENED, {"key": key, "name": name, "budget": budget})
        return run

    def halt(self, run: Run, reason: Halt, **amounts: int) -> None:
        if not run.halt_reason:
            run.halt_reason = reason.value
            self.note(run, Kind.HALTED, {"reason": reason, **amounts})

    def place(self, hold: Hold) -> None:
        self.holds[hold.id] = self.changed_holds[hold.id] = hold

    def close(self, hold: Hold) -> None:
        del self.holds[hold.id]
        self.changed_holds.pop(hold.id, None)
        self.closed_holds.append(hold.id)

    def payers(self, hold: Hold) -> tuple[Run, Account]:
        """The accounts that pay for a call, marked to be written back."""
        run = self.changed_runs[hold.run_id] = self.runs[hold.run_id]
        period = self.changed_periods[hold.period_id] = self.periods[hold.period_id]
        run.updated_us = self.now_us
        return run, period

    def note(
        self,
        run: Run,
        kind: Kind,
        detail: object,
        provider: str = "",
        model: str = "",
        amounts: tuple[int, int, int] = (0, 0, 0),
    ) -> None:
        """Add an event to a run's chain. `amounts` are input tokens, output tokens and nanos."""
        run.chain_length += 1
        run.updated_us = self.now_us
        event = Event(run.id, run.chain_length, self.now_us, kind.value, provider, model, *amounts)
        event.detail_json = json.encode(detail).decode()
        run.chain_head = event.hash = event.digest(run.chain_head)
        self.changed_runs[run.id] = run
        self.events.append(event)
