"""Writes data files as RiskKernel leaves them."""

import sqlite3
from datetime import UTC, datetime, timedelta
from itertools import count

NOW = datetime.now(UTC)
BUDGET = {"budget_tokens": 0, "budget_dollars": 0.0, "budget_loops": 0, "budget_seconds": 0}
USAGE = {
    "usage_prompt_tokens": 0,
    "usage_completion_tokens": 0,
    "usage_dollars": 0.0,
    "usage_loops": 0,
}
TYPES = {int: "INTEGER", float: "REAL"}


def ago(**span):
    return f"{NOW - timedelta(**span):%Y-%m-%dT%H:%M:%S.%f}789Z"


OLD = ago(days=40)
CALL = {"run_id": "r", "step_idx": 1, "tool": "deploy", "side_effect": "write", "arguments": "{}"}
TIMES = {"created_at": OLD, "updated_at": OLD}
# For each table: the schema version that added it, and a value for each column.
TABLES = {
    "runs": (
        1,
        {"id": "r", "name": "", "status": "running", "halt_reason": ""}
        | BUDGET
        | USAGE
        | {"metadata": "{}", **TIMES},
    ),
    "tool_calls": (1, {"id": None, **CALL, "status": "approved", "created_at": OLD}),
    "cost_ledger": (
        1,
        {"run_id": "r", "step_idx": 1, "provider": "openai", "model": "gpt-4o"}
        | {"prompt_tokens": 10, "completion_tokens": 5, "dollars": 0.25, "priced": 1}
        | {"response_id": "", "created_at": OLD},
    ),
    "checkpoints": (
        2,
        {"run_id": "r", "step_idx": 0, "name": "", **USAGE, "payload": "{}", "created_at": OLD},
    ),
    "approvals": (
        3,
        {"id": None, **CALL, "status": "pending", "reason": "", "decided_by": ""}
        | {"created_at": OLD, "decided_at": None},
    ),
    "memory_facts": (
        4,
        {"namespace": "", "key": "k", "value": "", "run_id": None, "updated_at": OLD},
    ),
    "policies": (
        5,
        {"name": "p", **BUDGET, "tool_allowlist": "[]", "approval_rules": "[]", **TIMES},
    ),
}


class DataFile:
    """While it is open, its newest rows are in the write-ahead log alone."""

    def __init__(self, path, version=6, types=TYPES):
        self.path = path
        self._ids = count(1)
        self.db = db = sqlite3.connect(path, isolation_level=None)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
        db.execute("CREATE TABLE goose_db_version (version_id INTEGER, is_applied INTEGER)")
        db.executemany("INSERT INTO goose_db_version VALUES (?, 1)", zip(range(version + 1)))
        for table, (since, row) in TABLES.items():
            if since <= version:
                columns = [f"{name} {types.get(type(v), 'TEXT')}" for name, v in row.items()]
                columns += ["PRIMARY KEY (id)" if "id" in row else "id INTEGER PRIMARY KEY"]
                db.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        if version >= 6:
            db.execute("ALTER TABLE runs ADD COLUMN policy_ref TEXT NOT NULL DEFAULT ''")

    def add(self, table, times=1, **values):
        for _ in range(times):
            row = TABLES[table][1] | values
            if row.get("id", "") is None:
                row["id"] = f"{table}-{next(self._ids)}"
            marks = ", ".join("?" * len(row))
            self.db.execute(
                f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})",
                [*row.values()],
            )

    def close(self):
        self.db.close()
