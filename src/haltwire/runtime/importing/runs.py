"""One RiskKernel run, as the commands that import whatever is new in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge
from operator import attrgetter

from msgspec import json
from msgspec.structs import replace

from haltwire.kernel.accounts import MICROS_PER_SECOND, OPERATOR_RECORD, Halt
from haltwire.kernel.carried import Carried
from haltwire.kernel.importing import ImportRun, Progress, SourceRun
from haltwire.kernel.lifecycle import DAY_RUN_PREFIX
from haltwire.runtime.actions import read_object
from haltwire.runtime.importing.cleaning import Cleaner
from haltwire.runtime.importing.report import Report
from haltwire.runtime.importing.rows import RowReader, weight_of
from haltwire.runtime.importing.source import LOST, Source
from haltwire.runtime.settings import Settings
from haltwire.store.connection import Connection, Row
from haltwire.store.tables import IMPORTS, POLICIES, RUNS

PIECE = 500
"""The rows in one transaction, so that a daemon beside it never waits long."""
_HALTS = (Halt.DOLLARS, Halt.TOKENS, Halt.LOOPS, Halt.TIME, Halt.CANCELLED)


@dataclass(frozen=True)
class RunReader:
    source: Source
    db: Connection
    settings: Settings
    report: Report
    teams: dict[str, str]
    """By key."""
    now_us: int

    def commands(self, row: Row) -> Iterator[ImportRun]:
        raw_id, _, _, status, reason, loops, _, created, updated, *_ = row
        clean = Cleaner(self.report, self.now_us, "")
        run = self._run(row, clean)
        origin = "" if status == LOST else clean.text(created)
        before = IMPORTS.get(self.db, progress_id := f"run:{run.id}")
        if before.origin != origin if before else RUNS.get(self.db, run.id):
            clean.warn("A run was LEFT OUT, since another run in this ledger has its id.")
            return
        if run.policy and not POLICIES.get(self.db, run.policy):
            clean.warn("A run names a policy that is not stored, so its tool calls are blocked.")
        done = replace(before or Progress(progress_id, origin, self.report.key))
        team = self.teams.get(done.key, "")
        rows = RowReader(self.source, self.db, clean, run, done, team)
        stamp = ascii((status, reason, loops, updated))
        quiet_before_us = self.now_us - self.settings.idle_s * MICROS_PER_SECOND
        ttl_us = self.settings.approval_ttl_s * MICROS_PER_SECOND
        piece: list[Carried] = []
        weight = 0
        for carried in merge(*rows.streams(raw_id, self.now_us, ttl_us), key=attrgetter("at_us")):
            if weight >= PIECE:
                done.stamp, done.barred = "", 1
                yield ImportRun(run, before, before := replace(done), piece, False, quiet_before_us)
                piece, weight = [], 0
            piece.append(carried)
            weight += weight_of(carried)
            rows.count(carried)
            if carried.at_us > run.updated_us:
                run = replace(run, updated_us=carried.at_us)
        if piece or done.stamp != stamp:
            done.stamp, done.barred, done.loops = stamp, 0, max(done.loops, clean.count(loops))
            yield ImportRun(run, before, done, piece, True, quiet_before_us)

    def _run(self, row: Row, clean: Cleaner) -> SourceRun:
        raw_id, id, name, status, reason, _, metadata, created, updated, policy, *limits = row
        is_ours = str(id).startswith(DAY_RUN_PREFIX) or id == OPERATOR_RECORD
        run_id = clean.id(id, is_taken=is_ours)
        clean.where = f"run {run_id}"
        created_us = clean.time(created, 0)
        updated_us = clean.time(updated, created_us or self.now_us)
        created_us = created_us or updated_us
        # A summary looks for ledger rows only within their run's lifetime.
        first = self.source.first_charged(raw_id)
        if first and (first_us := clean.time(first, created_us)) < created_us:
            clean.warn("A run was charged before it was created, and now starts at that charge.")
            created_us = first_us
        return SourceRun(
            id=run_id,
            original_id=clean.text(id),
            name=clean.text(name),
            metadata_json=_metadata(metadata, clean),
            policy=clean.id(policy) if policy else "",
            budget=clean.budget(limits, self.settings.default_budget),
            halt=_halt(status, reason, clean),
            created_us=created_us,
            updated_us=updated_us,
        )


def _metadata(value: object, clean: Cleaner) -> str:
    labels = {}
    for name, label in read_object(clean.json_object(value).encode(), "").items():
        if not isinstance(label, str):
            clean.warn("A metadata value was not a string, and is now its JSON text.")
            label = json.encode(label).decode()
        labels[clean.text(name)] = clean.text(label)
    return json.encode(labels).decode()


def _halt(status: object, reason: object, clean: Cleaner) -> Halt | None:
    if status == "running":
        return None
    if status == "halted" and reason in _HALTS:
        return Halt(str(reason))
    if status == LOST:
        clean.warn("Rows named a run that is missing. They are under a cancelled run of that id.")
    elif status != "cancelled":
        clean.warn("A run's status or halt reason was unknown, so it is now cancelled.")
    return Halt.CANCELLED
