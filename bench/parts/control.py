"""The control API, metrics and commands on ledgers of three sizes."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from bench.harness.lab import Lab
from bench.harness.rounds import Call, Plan, Turn, one_at_a_time, take_turns
from bench.harness.server import cpu_seconds_of_commands, run_command
from bench.options import SQLITE
from bench.targets.haltwire import AS_OPERATOR, COMMAND, open_run
from bench.targets.target import Gateway
from bench.traffic.fill import DAYS, connector, fill

_METRICS_TOKEN = "made-up-metrics-token"
_AS_SCRAPER = {"Authorization": f"Bearer {_METRICS_TOKEN}"}
_TABLE = "The control plane, in ms, by the charges in the ledger"


def _summary(by: str) -> str:
    """With part-days at both ends, which have to be read from events."""
    since, until = (datetime.now(UTC) - timedelta(days) for days in (DAYS - 1, 1))
    return f"/v1/audit/summary?by={by}&since={since:%F}T12:00:00Z&until={until:%F}T12:00:00Z"


_READS: dict[str, tuple[str, Mapping[str, str], bytes]] = {
    "A page of runs": ("/v1/runs", AS_OPERATOR, b"job-"),
    "The same, as an agent": ("/v1/runs", {}, b"job-"),
    "The same, by key": ("/v1/runs?key=key-3", AS_OPERATOR, b"job-"),
    "The same, by a status that none has": ("/v1/runs?status=failed", AS_OPERATOR, b"[]"),
    "The same, by a name that none has": ("/v1/runs?name=none", AS_OPERATOR, b"[]"),
    "A summary by model": (_summary("model"), AS_OPERATOR, b"gpt-4o"),
    "A summary by team": (_summary("team"), AS_OPERATOR, b"team-1"),
    "A summary by metadata": (_summary("metadata.customer"), AS_OPERATOR, b"customer-"),
    "A scrape of `/metrics`": ("/metrics", _AS_SCRAPER, b"# TYPE"),
}
"""A path, who asks for it, and something that the answer must hold."""


async def measure(lab: Lab) -> None:
    daemons, table = await on_filled_ledgers(lab), lab.table(_TABLE)

    async def compare(row: str, call_on: Callable[[Gateway], Call]) -> None:
        turns = {n: one_at_a_time(call_on(d), d.server.cpu_seconds) for n, d in daemons.items()}
        for column, cost in (await lab.compare(turns)).items():
            table(row, column, cost.elapsed_ms)

    for row, read in _READS.items():
        await compare(row, partial(_reader, lab, *read))
    await compare("Opening a run", lambda daemon: partial(open_run, lab.client(daemon)))
    for words, saying in (("runs list", "job-"), ("audit verify", "Verified")):
        turns = {name: _command(lab, each, words, saying) for name, each in daemons.items()}
        for column, cost in (await take_turns(turns, Plan(1, 0, None))).items():
            table(f"`haltwire {words}`", column, cost.elapsed_ms)


async def on_filled_ledgers(lab: Lab) -> dict[str, Gateway]:
    """A daemon for each database and size, once it has signed all that is there."""
    daemons, most = {}, lab.scaled(lab.options.charges)
    for database in lab.options.databases:
        for charges in sorted({1_000, max(most // 10, 1_000), most}):
            if (database, charges) not in lab.filled:
                lab.filled[database, charges] = lab.ledger(database)
                fill(connector(lab.filled[database, charges]), charges)
            ledger = lab.filled[database, charges]
            env = {**lab.options.haltwire.env, **ledger, "HALTWIRE_METRICS_TOKEN": _METRICS_TOKEN}
            daemon = await lab.start(replace(lab.options.haltwire, env=env))
            daemons[f"{database}, {charges:,}"] = daemon
            await _settle_in(database, ledger)
    return daemons


async def _settle_in(database: str, ledger: Mapping[str, str]) -> None:
    unsigned = "SELECT 1 FROM runs WHERE unsealed_us > 0 AND name LIKE ? LIMIT 1"
    with closing(connector(ledger)()) as db:
        while db.execute(unsigned, ["job-%"]):
            await asyncio.sleep(0.2)
        if database != SQLITE:
            db.execute("ANALYZE")  # As its autovacuum would have, over a month.


def _reader(
    lab: Lab, path: str, headers: Mapping[str, str], holding: bytes, daemon: Gateway
) -> Call:
    return partial(lab.client(daemon, headers).fetch, "GET", path, holding=holding)


def _command(lab: Lab, daemon: Gateway, words: str, saying: str) -> Turn:
    run = partial(run_command, [*COMMAND, *words.split()], daemon.server.env, lab.home(), saying)
    return one_at_a_time(run, cpu_seconds_of_commands)
