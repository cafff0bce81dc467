"""A private copy of RiskKernel's SQLite file, read in order.

Even a read-only connection makes or changes files beside a database in WAL mode, so SQLite is
never shown the original.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

from haltwire.kernel.errors import SetupError
from haltwire.runtime.importing.places import log_of, state_id
from haltwire.store.connection import Row

NEWEST_VERSION = 6
COPY_ATTEMPTS = 5

_BUDGET = "budget_dollars, budget_tokens, budget_loops, budget_seconds"
_CALL = "id, step_idx, tool, side_effect, arguments, status, created_at"
# For each table: the version that added it, and the columns that are read.
_OF_A_RUN = {
    "cost_ledger": (
        1,
        "step_idx, provider, model, prompt_tokens, completion_tokens, dollars, priced, "
        "response_id, created_at",
    ),
    "tool_calls": (1, _CALL),
    "checkpoints": (
        2,
        "name, usage_loops, usage_prompt_tokens, usage_completion_tokens, usage_dollars, payload, "
        "created_at",
    ),
    "approvals": (3, f"{_CALL}, reason, decided_by, decided_at"),
}
_SHARED = {
    "memory_facts": (4, "namespace, key, value, coalesce(run_id, ''), updated_at"),
    "policies": (5, f"name, tool_allowlist, approval_rules, created_at, updated_at, {_BUDGET}"),
}
# RiskKernel wrote an empty checkpoint after every call, which only repeats the ledger.
_ONLY = {"checkpoints": "AND (name = '' AND payload IN ('{}', '', 'null')) IS NOT 1"}
LOST = "lost"
"""The status given to a run that has rows in other tables and none of its own."""


class Source:
    def __init__(self, db: sqlite3.Connection, file: Path, state: str) -> None:
        self._db = db
        self.state_id = state
        self.version = _version(db, file)
        self._tables = [name for name, (since, _) in _OF_A_RUN.items() if since <= self.version]
        for table in self._tables:
            db.execute(f"CREATE INDEX haltwire_{table} ON {table} (run_id)")

    def runs(self) -> Iterator[Row]:
        """Each starts with its id's exact bytes, by which its other rows are found."""
        policy = "policy_ref" if self.version >= 6 else "''"
        listed = self._db.execute(
            "SELECT CAST(id AS BLOB), id, name, status, halt_reason, usage_loops, metadata, "
            f"created_at, updated_at, {policy}, {_BUDGET} FROM runs ORDER BY id"
        )
        strays = " UNION ALL ".join(
            f"SELECT run_id, created_at FROM {table} WHERE run_id NOT IN (SELECT id FROM runs)"
            for table in self._tables
        )
        lost = self._db.execute(
            f"SELECT CAST(run_id AS BLOB), run_id, '', '{LOST}', '', 0, '', min(created_at), "
            f"max(created_at), '', 0, 0, 0, 0 FROM ({strays}) GROUP BY run_id"
        )
        return chain(listed, lost)

    def rows_of(self, run_id: bytes, table: str, skipped: int = 0) -> Iterator[Row]:
        """In the order in which they were written."""
        if table not in self._tables:
            return iter(())
        return self._db.execute(
            f"SELECT {_OF_A_RUN[table][1]} FROM {table} WHERE run_id = CAST(? AS TEXT) "
            f"{_ONLY.get(table, '')} ORDER BY rowid LIMIT -1 OFFSET ?",
            (run_id, skipped),
        )

    def first_charged(self, run_id: bytes) -> object:
        """The earliest time among a run's ledger rows, of those that look like one, or None."""
        return self._db.execute(
            "SELECT min(created_at) FROM cost_ledger WHERE run_id = CAST(? AS TEXT) "
            "AND created_at GLOB '2[0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]T*'",
            (run_id,),
        ).fetchone()[0]

    def shared(self, table: str) -> Iterator[Row]:
        since, columns = _SHARED[table]
        if since > self.version:
            return iter(())
        return self._db.execute(f"SELECT {columns} FROM {table}")


@contextmanager
def open_source(file: Path) -> Iterator[Source]:
    if not file.is_file():
        raise SetupError(f"{file} is not a file. Name RiskKernel's riskkernel.db.")
    with tempfile.TemporaryDirectory(prefix="haltwire-import-") as folder:
        state = _copy(file, copy := Path(folder, "copy.db"))
        try:
            with closing(sqlite3.connect(copy, isolation_level=None)) as db:
                db.text_factory = lambda raw: raw.decode(errors="surrogateescape")
                db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
                yield Source(db, file, state)
        except sqlite3.DatabaseError as error:
            raise SetupError(
                f"{file} cannot be read as RiskKernel's data: {error}. Name its riskkernel.db, or "
                "a backup of it."
            ) from None


def _copy(file: Path, copy: Path) -> str:
    for _ in range(COPY_ATTEMPTS):
        state = state_id(file)
        shutil.copyfile(file, copy)
        try:
            shutil.copyfile(log_of(file), log_of(copy))
        except FileNotFoundError:
            log_of(copy).unlink(missing_ok=True)
        if state_id(file) == state:
            return state
    raise SetupError(f"{file} keeps changing as it is read. Stop RiskKernel, and import again.")


def _version(db: sqlite3.Connection, file: Path) -> int:
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    version = 0
    if {"goose_db_version", "runs", "cost_ledger"} <= tables:
        (version,) = db.execute(
            "SELECT coalesce(max(CAST(version_id AS INTEGER)), 0) FROM goose_db_version "
            "WHERE is_applied NOT IN (0, '0', 'f')"
        ).fetchone()
    if version < 1:
        raise SetupError(f"{file} does not hold RiskKernel's tables. Name its riskkernel.db.")
    if version > NEWEST_VERSION:
        raise SetupError(
            f"{file} has schema version {version}, and this haltwire reads 1 to {NEWEST_VERSION} "
            "(RiskKernel 0.9). Upgrade haltwire."
        )
    return int(version)
