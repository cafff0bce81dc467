"""The proxy under load on each route and each size, on odd shapes of request, and at its limit."""

from dataclasses import replace
from functools import partial

from bench.harness.lab import Lab
from bench.harness.rounds import take_turns
from bench.targets.target import Gateway
from bench.traffic.load import API_KEY
from bench.traffic.script import Pace
from bench.traffic.shapes import SHAPES
from bench.traffic.workloads import CROWD, ROUTES, SIZES, SMALL, Workload

_STREAMS = {
    "200 events": replace(SMALL, connections=8, pace=Pace(parts=200, gap_ms=1)),
    "2,000 events at once": replace(SMALL, connections=2, pace=Pace(parts=2000, gap_ms=0)),
}
_TITLES = {
    "translated": "chat to messages",
    "messages-translated": "messages to chat",
    "bedrock": "chat to Bedrock",
}


async def measure(lab: Lab) -> None:
    daemons = await lab.daemons(
        f"HALTWIRE_BEDROCK_BASE_URL={lab.direct.server.url} AWS_REGION=us-east-1 "
        f"AWS_ACCESS_KEY_ID=made-up AWS_SECRET_ACCESS_KEY={API_KEY} AWS_EC2_METADATA_DISABLED=true"
    )
    for route in ROUTES:
        async with lab.attempt(route):
            await _route(lab, daemons, route)
    await _shapes(lab, next(iter(daemons.values())))
    await _throughput(lab, daemons)


async def _route(lab: Lab, daemons: dict[str, Gateway], route: str) -> None:
    for size, workload in (SIZES if route == "embeddings" else SIZES | _STREAMS).items():
        turns = {name: await each.turn(workload.on(route)) for name, each in daemons.items()}
        for database, cost in (await lab.compare(turns)).items():
            table = lab.table(f"CPU for each request on {database}, in µs")
            table(_TITLES.get(route, route), size, cost.cpu_us)


async def _shapes(lab: Lab, daemon: Gateway) -> None:
    table = lab.table("CPU for a request of an odd shape, in ms")
    for name, shape in SHAPES.items():
        turns = {
            f"{size}{label}": await daemon.turn(Workload(name, partial(shape, count)).on(route))
            for route, label in (("chat", ""), ("translated", ", translated"))
            for size, count in (("200 KB", 200_000), ("2 MB", 2_000_000))
        }
        for column, cost in (await lab.compare(turns)).items():
            table(name, column, cost.cpu_ms)


async def _throughput(lab: Lab, alone: dict[str, Gateway]) -> None:
    daemons = {"One process": alone, "Two workers": await lab.daemons("--workers 2")}
    plan = replace(lab.options.plan.brief, round_s=2 * lab.options.plan.round_s)
    for workload in (SMALL, CROWD):
        turns = {
            (f"{database}, {workload.connections} connections", column): await daemon.turn(workload)
            for column, each in daemons.items()
            for database, daemon in each.items()
        }
        for cell, cost in (await take_turns(turns, plan)).items():
            lab.table("Small calls a second, all on one run")(*cell, cost.per_second)
