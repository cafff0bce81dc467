"""Check a ledger against its chains, its seals and the anchors. The first fault is raised."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from msgspec import Struct

from haltwire.kernel.accounts import Run
from haltwire.kernel.carried import RISKKERNEL
from haltwire.kernel.events import LEDGER_KINDS, Event, Kind, spend_id
from haltwire.kernel.periods import MICROS_PER_DAY, period_ids
from haltwire.kernel.sealing import Seal
from haltwire.runtime.audit.anchors import ANCHORS, Anchor, AnchorFile, anchors_file
from haltwire.runtime.audit.chains import Altered, check_seals, linked, readable
from haltwire.runtime.audit.notary import BY_ANCHOR
from haltwire.runtime.audit.replay import Replay
from haltwire.runtime.settings import Settings
from haltwire.runtime.views import call_of
from haltwire.store import inspection, queries
from haltwire.store.connection import Connect, Connection
from haltwire.store.tables import PERIODS, RUNS, SPEND, marks

Amounts = tuple[int, ...]


class Findings(Struct):
    runs: int = 0
    events: int = 0
    anchored_runs: int = 0
    unsigned_events: int = 0
    oldest_unsigned_run: str = ""
    oldest_unsigned_us: int = 0


class _Balances:
    """What rows claim, less what events add up to. Only what is not yet even takes memory."""

    def __init__(self) -> None:
        self.uneven: dict[Hashable, Amounts] = {}

    def add(self, account: Hashable, amounts: Sequence[int], sign: int) -> None:
        before = self.uneven.pop(account, None) or (0,) * len(amounts)
        after = tuple(old + sign * new for old, new in zip(before, amounts, strict=True))
        if any(after):
            self.uneven[account] = after


class Verifier:
    def __init__(
        self, db: Connection, anchors: Connection | None, trusted: Container[str] | None
    ) -> None:
        self.db = db
        self._anchors = anchors
        self._trusted = trusted
        self._findings = Findings()
        self._checkpoints = 0
        self._runs, self._periods, self._spend = _Balances(), _Balances(), _Balances()

    def family(self, run_id: str) -> Findings:
        """A run and those below it, whose spending is part of its own."""
        if (top := queries.run(self.db, run_id)) is None:
            raise Altered("it was deleted", run_id)
        level = [top]
        while level:
            for start in range(0, len(level), queries.PAGE):
                self._check_runs(level[start : start + queries.PAGE])
            level = [child for run in level for child in queries.children(self.db, run.id)]
        self._check_totals(but=top.ancestor_ids)
        return self._findings

    def everything(self) -> Findings:
        db = self.db
        for runs in inspection.pages(db, RUNS):
            self._check_runs(runs)
        for table in ("events", "seals", "approvals", "spend"):
            if run_id := inspection.orphan(db, table):
                raise Altered(f"it was deleted, and `{table}` still names it", run_id, 1)
        for anchors in inspection.pages(self._anchors, ANCHORS) if self._anchors else ():
            ids = {anchor.id for anchor in anchors}
            for run_id in sorted(ids - {run.id for run in RUNS.load(db, ids)}):
                raise Altered(f"the whole run was deleted, says {BY_ANCHOR}", run_id, 1)
        self._check_totals()
        self._check_periods()
        self._check_spend()
        if inspection.count(db, "checkpoints") != self._checkpoints:
            raise Altered("There is a checkpoint that no event records")
        return self._findings

    def _check_runs(self, runs: list[Run]) -> None:
        ids = [run.id for run in runs]
        seals = inspection.seals_of(self.db, ids)
        anchors = {a.id: a for a in ANCHORS.load(self._anchors, ids)} if self._anchors else {}
        sql = f"SELECT DISTINCT run_id FROM approvals WHERE run_id IN {marks(len(ids))}"
        with_approvals = {run_id for (run_id,) in self.db.execute(sql, ids)}
        parents = {run.id: run for run in RUNS.load(self.db, {run.parent_id for run in runs})}
        for run in runs:
            with readable(run.id):
                replay = self._check_record(run, seals[run.id], anchors.get(run.id))
                replay.finish(has_approvals=run.id in with_approvals)
                parent = parents.get(run.parent_id)
                if run.parent_id and not parent:
                    raise Altered(f"it was deleted, and is the parent of {run.id}", run.parent_id)
                if run.ancestor_ids != ([parent.id, *parent.ancestor_ids] if parent else []):
                    raise Altered("its `lineage` is not what its events say", run.id)
            self._checkpoints += replay.checkpoints

    def _check_record(self, run: Run, seals: list[Seal], anchor: Anchor | None) -> Replay:
        witnesses = [
            *check_seals(run.id, seals, self._trusted),
            (run.chain_length, run.chain_head, "the run's row"),
            *([(anchor.seq, anchor.head, BY_ANCHOR)] if anchor else []),
        ]
        signed = seals[-1].last_seq if seals else 0
        replay, findings = Replay(self.db, run), self._findings
        sums: defaultdict[tuple[int, str, str, str, str], list[int]] = defaultdict(lambda: [0] * 4)
        events = inspection.events(self.db, run.id)
        for event in linked(run.id, events, max(run.chain_length, 1), witnesses):
            if event.seq == signed + 1:
                self._note_unsigned(run, event)
            if event.kind not in LEDGER_KINDS:
                replay.take(event)
                continue
            call, day = call_of(event), event.at_us // MICROS_PER_DAY
            # An imported call need not have taken a loop of its own.
            replay.loops += event.kind == Kind.CHARGE and not call.id.startswith(f"{RISKKERNEL}:")
            total = sums[day, call.team, event.provider, event.model, call.period_id]
            total[0] += event.kind == Kind.CHARGE
            total[1] += event.input_tokens
            total[2] += event.output_tokens
            total[3] += event.nanos
        if signed < run.chain_length and run.unsealed_us <= 0:
            raise Altered("its seal was deleted, or it was added with none", run.id, signed + 1)
        self._runs.add(run.id, (run.input_tokens, run.output_tokens, run.spent_nanos), +1)
        for (day, team, provider, model, period_id), total in sums.items():
            self._spend.add(_labels(day, run.key, team, provider, model, run), total, -1)
            for id in (run.id, *run.ancestor_ids):
                self._runs.add(id, total[1:], -1)
            for id in period_ids(period_id, team):
                self._periods.add(id, total[1:], -1)
        findings.runs += 1
        findings.events += run.chain_length
        findings.anchored_runs += anchor is not None
        return replay

    def _note_unsigned(self, run: Run, first: Event) -> None:
        findings = self._findings
        findings.unsigned_events += run.chain_length - first.seq + 1
        if not findings.oldest_unsigned_run or first.at_us < findings.oldest_unsigned_us:
            findings.oldest_unsigned_run, findings.oldest_unsigned_us = run.id, first.at_us

    def _check_totals(self, but: Container[object] = ()) -> None:
        for id in self._runs.uneven:
            if id not in but:
                raise Altered("its totals are not those of its ledger and its children's", str(id))

    def _check_periods(self) -> None:
        for page in inspection.pages(self.db, PERIODS):
            for row in page:
                self._periods.add(row.id, (row.input_tokens, row.output_tokens, row.spent_nanos), 1)
        for id in self._periods.uneven:
            raise Altered(f"The totals of the period {id} are not those of the ledger")

    def _check_spend(self) -> None:
        for page in inspection.pages(self.db, SPEND):
            runs = {run.id: run for run in RUNS.load(self.db, {row.run_id for row in page})}
            for row in page:
                labels = row.day, row.key, row.team, row.provider, row.model, runs[row.run_id]
                amounts = row.calls, row.input_tokens, row.output_tokens, row.nanos
                self._spend.add(_labels(*labels), amounts, +1)
        for account in self._spend.uneven:
            day = str(account).partition(":")[0]
            raise Altered(f"The `spend` table does not agree with the ledger where `day` is {day}")


def _labels(day: int, key: str, team: str, provider: str, model: str, run: Run) -> str:
    return spend_id((day, key, team, provider, model, run.name, run.metadata_json))


@contextmanager
def verifier(
    settings: Settings, connect: Connect, trusted: Container[str] | None
) -> Iterator[Verifier]:
    """It sees the ledger at one moment, however much is written meanwhile."""
    with ExitStack() as stack:
        anchors = None
        if (path := anchors_file(settings)).exists():
            anchors = stack.enter_context(closing(AnchorFile(path)))
            anchors.begin_snapshot()  # First, so that it names nothing newer than the ledger has.
        db = stack.enter_context(closing(connect()))
        db.begin_snapshot()
        yield Verifier(db, anchors, trusted)
