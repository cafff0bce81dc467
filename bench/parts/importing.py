"""The time that `haltwire import` takes over RiskKernel's ledger."""

import random
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from uuid import uuid4

from bench.harness.failure import require
from bench.harness.lab import Lab
from bench.harness.server import run_command
from bench.targets.haltwire import COMMAND
from bench.traffic.fill import connector

DAYS = 60
MOST_CALLS = 99
_TABLES = """
CREATE TABLE goose_db_version AS SELECT 1 AS version_id, 1 AS is_applied;
CREATE TABLE runs (id TEXT PRIMARY KEY, usage_loops, created_at, updated_at, name DEFAULT 'job',
    status DEFAULT 'running', halt_reason DEFAULT '', metadata DEFAULT '{}',
    budget_dollars DEFAULT 5, budget_tokens DEFAULT 0, budget_loops DEFAULT 100,
    budget_seconds DEFAULT 3600);
CREATE TABLE tool_calls (run_id TEXT, id, step_idx, tool, side_effect, arguments, status,
    created_at);
CREATE TABLE cost_ledger (run_id TEXT, step_idx, created_at, provider DEFAULT 'openai',
    model DEFAULT 'gpt-4o', prompt_tokens DEFAULT 100, completion_tokens DEFAULT 50,
    dollars DEFAULT 0.00075, priced DEFAULT 1, response_id DEFAULT 'chatcmpl-0123456789abcdef');
"""


async def measure(lab: Lab) -> None:
    most = lab.scaled(lab.options.charges) // 2
    for database, rows in product(lab.options.databases, (most // 10, most)):
        home = lab.home()
        env = lab.haltwire(database).environment(home, lab.direct.server.url)
        _write_source(Path(env["HALTWIRE_DATA_DIR"], "riskkernel.db"), rows)
        started = time.perf_counter()
        await run_command([*COMMAND, "import"], env, home)
        elapsed_s = time.perf_counter() - started
        with closing(connector(env)()) as db:
            ((imported,),) = db.execute("SELECT SUM(loops) FROM runs")
        require(imported == rows, f"{imported} of {rows} rows were imported")
        lab.table("Importing RiskKernel's ledger, in s")(database, f"{rows:,} rows", [elapsed_s])


def _write_source(path: Path, rows: int) -> None:
    chance, now, left = random.Random(1), datetime.now(UTC), rows
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_TABLES)
        while calls := min(chance.randint(1, MOST_CALLS), left):
            id, at = str(uuid4()), (now - timedelta(DAYS * left / rows)).isoformat()
            run = "INSERT INTO runs (id, usage_loops, created_at, updated_at) VALUES (?, ?, ?, ?)"
            db.execute(run, (id, calls, at, at))
            charge = "INSERT INTO cost_ledger (run_id, step_idx, created_at) VALUES (?, ?, ?)"
            db.executemany(charge, ((id, step + 1, at) for step in range(calls)))
            left -= calls
