"""Daemons on ledgers of three sizes, which are filled once and shared between parts."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace

from bench.harness.lab import Lab
from bench.harness.rounds import Call, one_at_a_time
from bench.options import SQLITE
from bench.targets.target import Gateway
from bench.traffic.fill import connector, fill

METRICS_TOKEN = "made-up-metrics-token"


async def on_filled_ledgers(lab: Lab) -> dict[str, Gateway]:
    """A daemon for each database and size, once it has signed all that is there."""
    daemons, most = {}, lab.scaled(lab.options.charges)
    for database in lab.options.databases:
        for charges in sorted({1_000, max(most // 10, 1_000), most}):
            if (database, charges) not in lab.filled:
                lab.filled[database, charges] = lab.ledger(database)
                fill(connector(lab.filled[database, charges]), charges)
            ledger = lab.filled[database, charges]
            env = {**lab.options.haltwire.env, **ledger, "HALTWIRE_METRICS_TOKEN": METRICS_TOKEN}
            daemon = await lab.start(replace(lab.options.haltwire, env=env))
            daemons[f"{database}, {charges:,}"] = daemon
            await _settle_in(database, ledger)
    return daemons


async def time_on_each(
    lab: Lab,
    daemons: Mapping[str, Gateway],
    title: str,
    row: str,
    call_on: Callable[[Gateway], Call],
) -> None:
    """Fills a row of a table, with a column for each daemon."""
    turns = {n: one_at_a_time(call_on(d), d.server.cpu_seconds) for n, d in daemons.items()}
    for column, cost in (await lab.compare(turns)).items():
        lab.table(title)(row, column, cost.elapsed_ms)


async def _settle_in(database: str, ledger: Mapping[str, str]) -> None:
    unsigned = "SELECT 1 FROM runs WHERE unsealed_us > 0 AND name LIKE ? LIMIT 1"
    with closing(connector(ledger)()) as db:
        while db.execute(unsigned, ["job-%"]):
            await asyncio.sleep(0.2)
        if database != SQLITE:
            db.execute("ANALYZE")  # As its autovacuum would have, over a month.
