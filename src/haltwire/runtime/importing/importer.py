"""Import a file: policies first, since runs name them, then runs, then facts."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from haltwire.kernel.callers import Role
from haltwire.kernel.carried import CarriedApproval, CarriedCall, CarriedCharge, CarriedCheckpoint
from haltwire.kernel.configuring import BUILT_IN_KEYS
from haltwire.kernel.errors import Refused
from haltwire.kernel.importing import FinishImport, ImportFact, ImportRun, Progress, SourceRun
from haltwire.kernel.keeping import Fact, fact_id
from haltwire.runtime.importing.cleaning import Cleaner
from haltwire.runtime.importing.policies import import_policy
from haltwire.runtime.importing.report import Report
from haltwire.runtime.importing.rows import BYTES_PER_ROW, weight_of
from haltwire.runtime.importing.runs import PIECE, RunReader
from haltwire.runtime.importing.source import Source, open_source
from haltwire.runtime.settings import Settings
from haltwire.store.connection import Connection, Row
from haltwire.store.tables import KEYS
from haltwire.store.transaction import Writer

Item = TypeVar("Item")

RUN_WEIGHT = 5
_NEWER_HERE = "A fact or policy is newer in haltwire, and was left as it is."


def import_file(
    file: Path, key: str, settings: Settings, db: Connection, writer: Writer, now_us: int
) -> Report:
    keys = {stored.id: stored for stored in KEYS.select(db, "")}
    key = key or ("api" if settings.api_token else "local")
    owner = keys.get(key)
    if key not in BUILT_IN_KEYS and (not owner or owner.revoked_us or owner.role != Role.AGENT):
        problem = f"No agent's key is named {key[:256]!r}. See `haltwire keys list`."
        raise Refused("bad_request", problem)
    with open_source(file) as source:
        report = Report(str(file), source.version, key)
        if key == "local" and (keys or settings.api_token):
            problem = (
                "This ledger has keys, so no agent calls as `local` and none can resume these."
            )
            report.warn(problem, "--key")
        for row in source.shared("policies"):
            clean = Cleaner(report, now_us, "")
            (stored,) = writer.run_all([import_policy(row, clean, settings.default_budget)])
            report.added.policies += bool(stored)
            if stored is False:
                clean.warn(_NEWER_HERE)
        teams = {name: stored.team for name, stored in keys.items()}
        _import_runs(RunReader(source, db, settings, report, teams, now_us), writer)
        _import_facts(source, report, writer, now_us)
        writer.run_all([FinishImport(Progress(source.state_id))])
    return report


def _import_runs(reader: RunReader, writer: Writer) -> None:
    def weigh(command: ImportRun) -> int:
        return RUN_WEIGHT + sum(map(weight_of, command.carried))

    added = reader.report.added
    commands = (command for row in reader.source.runs() for command in reader.commands(row))
    for batch in _batches(commands, weigh):
        kinds = [kind for result in writer.run_all(batch) for kind in result]
        added.runs += kinds.count(SourceRun)
        added.ledger_rows += kinds.count(CarriedCharge)
        added.tool_calls += kinds.count(CarriedCall)
        added.approvals += kinds.count(CarriedApproval)
        added.checkpoints += kinds.count(CarriedCheckpoint)


def _import_facts(source: Source, report: Report, writer: Writer, now_us: int) -> None:
    def command(row: Row) -> ImportFact:
        clean = Cleaner(report, now_us, f"fact {str(row[1])[:64]!r}")
        namespace, name, value, run_id = map(clean.text, row[:4])
        id, updated_us = fact_id(namespace, name), clean.time(row[4], 1)
        return ImportFact(Fact(id, namespace, name, value, run_id, report.key, updated_us))

    commands = map(command, source.shared("memory_facts"))
    for batch in _batches(commands, lambda put: 2 + len(put.fact.value) // BYTES_PER_ROW):
        for put, stored in zip(batch, writer.run_all(batch), strict=True):
            report.added.facts += bool(stored)
            if stored is False:
                report.warn(_NEWER_HERE, f"fact {put.fact.name[:64]!r}")


def _batches(items: Iterable[Item], weigh: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch, weight = [], 0
    for item in items:
        batch.append(item)
        if (weight := weight + weigh(item)) >= PIECE:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
