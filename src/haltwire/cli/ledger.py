"""The ledger as a command holds it: directly, as the operator, with or without a daemon."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Annotated, TypeVar

import typer

from haltwire.cli.context import local_settings
from haltwire.kernel.accounts import Run
from haltwire.kernel.commands import Command
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Kind
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.runs import is_run_id
from haltwire.runtime.settings import Settings
from haltwire.store import queries
from haltwire.store.commits import Commit
from haltwire.store.connection import Connection
from haltwire.store.transaction import Writer

Result = TypeVar("Result")

_ENDINGS = frozenset({Kind.CANCELLED, Kind.APPROVAL_DECIDED})
"""No daemon sees these happen, so their spans are this process's to send."""

RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or its first characters.")]
Reason = Annotated[str, typer.Option(help="Kept in the record.")]


@dataclass(frozen=True)
class Ledger:
    settings: Settings
    db: Connection
    writer: Writer

    def write(self, command: Command[Result]) -> Result:
        return self.writer.run_all([command])[0]

    def find_run(self, text: str) -> Run:
        usable = bool(text) and is_run_id(text)
        if usable and (run := queries.run(self.db, text)):
            return run
        ids = queries.run_ids_starting(self.db, text, limit=2) if usable else []
        if len(ids) > 1:
            raise Refused("bad_request", f"Several runs start with {text!r}. Give more of the id.")
        if ids and (run := queries.run(self.db, ids[0])):
            return run
        raise Refused("not_found", f"There is no run {text!r}. See `haltwire runs list`.")


@contextmanager
def open_ledger(given: Settings | None = None) -> Iterator[Ledger]:
    connect = open_database(current := given or local_settings())
    commits: list[Commit] = []

    def keep(commit: Commit) -> None:
        if current.export and any(event.kind in _ENDINGS for event in commit.events):
            commits.append(commit)

    try:
        with closing(connect()) as db, closing(Writer(connect, wall_clock, keep)) as writer:
            yield Ledger(current, db, writer)
    finally:
        if commits:
            from haltwire.runtime.telemetry.exporting import export

            export(current, commits)
