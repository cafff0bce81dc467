"""The time and memory that `haltwire import` takes.

python -m bench.importing [LEDGER_ROWS]
"""

import random
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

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


def write_source(path: Path, rows: int) -> None:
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        write_source(Path(home, "riskkernel.db"), int(sys.argv[1]) if sys.argv[1:] else 10**6)
        started, environment = time.monotonic(), {"HOME": home, "HALTWIRE_DATA_DIR": home}
        command = [sys.executable, "-m", "haltwire", "import"]
        subprocess.run(command, env=environment, cwd=home, check=True)
        wall_s, used = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_mib = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{wall_s:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of CPU, {peak_mib:.0f} MiB")
