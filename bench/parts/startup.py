"""How long haltwire takes to start: as a daemon, as a command and as an import."""

import asyncio
import sys
import time
from functools import partial

from bench.harness.client import Client
from bench.harness.lab import Lab
from bench.harness.rounds import one_at_a_time
from bench.harness.server import cpu_seconds_of_commands, run_command, serving
from bench.targets.haltwire import COMMAND
from bench.traffic.load import Calls
from bench.traffic.workloads import SMALL

_TABLE = "Start-up, in ms"
_IDLE_S = 0.2
_COMMANDS = {
    "`haltwire run -- true`": (*COMMAND, "run", "--", "true"),
    "`haltwire runs list`": (*COMMAND, "runs", "list"),
    "`haltwire --help`": (*COMMAND, "--help"),
    "`from haltwire import run`": (sys.executable, "-c", "from haltwire import run"),
    "`import haltwire`": (sys.executable, "-c", "import haltwire"),
    "Python alone": (sys.executable, "-c", "pass"),
}


async def measure(lab: Lab) -> None:
    for database in lab.options.databases:
        await _serve(lab, database)
        home = lab.home()
        env = lab.haltwire(database).environment(home, lab.direct.server.url)
        turns = {
            row: one_at_a_time(partial(run_command, command, env, home), cpu_seconds_of_commands)
            for row, command in _COMMANDS.items()
        }
        for row, cost in (await lab.compare(turns)).items():
            lab.table(_TABLE)(row, database, cost.elapsed_ms)


async def _serve(lab: Lab, database: str) -> None:
    first_ms, later_ms, idle_mb = list[float](), list[float](), list[float]()
    for _ in range(lab.options.plan.brief.rounds):
        target, home = lab.haltwire(database), lab.home()
        for times_ms in (first_ms, later_ms):
            async with serving(target.launch(home, lab.direct.server.url), home) as server:
                with Client(server.port) as client:
                    await Calls(SMALL, server.port).send(client)
                times_ms.append(1000 * (time.perf_counter() - server.started_at))
                await asyncio.sleep(_IDLE_S)
                idle_mb.append(server.rss_mb())
    table = lab.table(_TABLE)
    table("`haltwire serve` to its first proxied reply", database, later_ms)
    table("The same, on a new ledger", database, first_ms)
    table("Its memory then, in MB", database, idle_mb[1::2])
