"""A ledger of schema version 1, written here row by row, opens whole."""

import json
import re
import shutil
from contextlib import closing
from datetime import UTC, datetime
from hashlib import sha256

import pytest

from haltwire.kernel.events import Charge, Outcome
from haltwire.kernel.pricing import Usage
from haltwire.kernel.settling import Expire, Settle, rows_of
from haltwire.runtime.database import connector
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.store.migrate import MIGRATIONS, migrate
from haltwire.store.tables import HOLDS, marks
from tests.support.books import audit, connect
from tests.support.wires import CHAT

TODAY = datetime(2026, 12, 2, 12, tzinfo=UTC)
CENT = 10**7
RUNS = {
    "a": ("local", {"2026-11-30": 1, "2026-12-01": 2, "2026-12-02": 4}),
    "b": ("api", {"2026-12-01": 8}),
}
"""Each run's key, and the cents of its one call on each day. Run "a" also holds 16."""


def insert(db, table, *row):
    db.execute(f"INSERT INTO {table} VALUES {marks(len(row))}", row)


def write_run(db, run, key, cents_by_day):
    held = (16 * CENT, 110, 1) if run == "a" else (0, 0, 0)
    times = [int(datetime.fromisoformat(f"{day}T09:00Z").timestamp() * 1e6) for day in cents_by_day]
    budget = {"nanos": 10**9, "tokens": 0, "loops": 100, "seconds": 0}
    opened = json.dumps({"key": key, "name": "", "budget": budget})
    events = [(times[0], "opened", "", "", 0, 0, 0, opened)]
    for step, (day, cents) in enumerate(cents_by_day.items(), start=1):
        period, nanos = f"day:{day}:{key}", cents * CENT
        charge = {"outcome": "ok", "nanos": nanos, "usage": {"input": 10, "output": 20}}
        entry = {"id": f"{run}{step}", "step": step, "period_id": period, "held_nanos": nanos}
        detail = json.dumps(entry | {"charge": charge})
        events.append((times[step - 1], "charge", "openai", "test-chat", 10, 20, nanos, detail))
        open_today = held if day == "2026-12-02" else (0, 0, 0)
        insert(db, "periods", period, 10**11, 0, nanos, 10, 20, *open_today)
    head = ""
    for seq, event in enumerate(events, start=1):
        row = run, seq, *event
        head = sha256(json.dumps([head, *row], separators=(",", ":")).encode()).hexdigest()
        insert(db, "events", *row, head)
    calls, spent = len(cents_by_day), sum(cents_by_day.values()) * CENT
    account = run, 10**9, 0, spent, 10 * calls, 20 * calls, *held
    life = key, "", "{}", 100, 0, times[0], times[-1], calls + held[2], "", 0, "", "", 0
    insert(db, "runs", *account, *life, len(events), head)
    if held[2]:
        call = "held", "gone", run, f"day:2026-12-02:{key}", calls + 1, "openai", "test-chat"
        insert(db, "holds", *call, held[0], 10, 100, 0, 0, times[-1], 0)


def first_release(ledger, tmp_path):
    (scripts := tmp_path / "migrations").mkdir()
    shutil.copy(MIGRATIONS / "0001_ledger.sql", scripts)
    migrate(db := connector(load_settings(Environment(ledger)))(), scripts)
    for run, (key, cents_by_day) in RUNS.items():
        write_run(db, run, key, cents_by_day)
    return db


@pytest.mark.parametrize(("ending", "cents"), [("settles", 3), ("expires", 16)])
async def test_it_opens_whole_and_its_open_hold_still_ends(
    start, ledger, clock, tmp_path, ending, cents
):
    first_release(ledger, tmp_path).close()

    with connect(ledger) as db:
        audit(db, settled=False)
        months = db.execute("SELECT id, spent_nanos, held_nanos FROM periods WHERE id > 'm'")
        (hold,) = HOLDS.select(db, "")
    assert sorted(months) == [
        ("month:2026-11:local", CENT, 0),
        ("month:2026-12:api", 8 * CENT, 0),
        ("month:2026-12:local", 6 * CENT, 16 * CENT),
    ]

    clock.move_to(TODAY)
    haltwire = await start()
    settle = Settle(rows_of(hold), Charge(Outcome.OK, 3 * CENT, Usage(input=10, output=20)))
    await haltwire.governor.store.submit(settle if ending == "settles" else Expire(hold))

    assert [row["dollars"] * 100 for row in await haltwire.ledger("a")] == [1, 2, 4, cents]
    local = (await haltwire.operator.get("/v1/keys")).json[-1]
    assert (local["spentToday"] * 100, local["spentThisMonth"] * 100) == (4 + cents, 6 + cents)
    assert (await haltwire.call(CHAT, "a")).headers["X-RiskKernel-Step"] == "5"


def test_a_first_release_daemon_that_is_still_running_can_load_no_run(ledger, tmp_path):
    """It would go on past keys and the global stop, and leave the totals of months wrong."""
    with closing(first_release(ledger, tmp_path)) as db:
        schema = (MIGRATIONS / "0001_ledger.sql").read_text().partition(");")[0]
        load = f"SELECT {', '.join(re.findall(r'(?m)^    ([a-z_]+)', schema))} FROM runs"
        assert len(db.execute(load)) == len(RUNS)

        with connect(ledger), pytest.raises(Exception, match="column"):
            db.execute(load)
