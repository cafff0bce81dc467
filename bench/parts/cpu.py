"""The proxy's CPU for each request, beside its peers. Each starts afresh for each workload."""

import sys
from dataclasses import replace

from bench.harness.failure import Failure
from bench.harness.lab import Lab
from bench.harness.rounds import Turn, take_turns
from bench.targets.target import Gateway, Target
from bench.traffic.workloads import COMPARED, Workload

CPU = "CPU for each request, in µs"


async def measure(lab: Lab) -> None:
    for workload in lab.options.workloads:
        async with lab.attempt(workload.name):
            await _compare(lab, workload)


async def _compare(lab: Lab, workload: Workload) -> None:
    gateways: dict[str, Gateway] = {}
    turns: dict[str, Turn] = {}
    for target in (each for each in lab.options.targets if _takes(each, workload)):
        try:
            lab.results.versions[target.name] = target.prepare()
            gateway = await lab.start(target)
            turn = await gateway.turn(workload)
            await turn(lab.options.plan.warmup_s or 0)
            gateways[target.name], turns[target.name] = gateway, turn
        except Failure as failure:
            if not target.is_peer:
                raise
            print(f"{target.name} is left out of {workload.name}: {failure}", file=sys.stderr)
    costs = await take_turns(turns, replace(lab.options.plan, warmup_s=None))
    for name, cost in costs.items():
        gateways[name].server.require_loopback()
        cell = name, workload.name
        lab.table(CPU)(*cell, cost.cpu_us)
        if name != "haltwire" and "haltwire" in costs:
            lab.table("Times haltwire's CPU")(*cell, cost.over(costs["haltwire"]).cpu_ms)
        lab.table("Calls a second")(*cell, cost.per_second)
        lab.table("Time to the reply or its first event, in ms")(*cell, cost.elapsed_ms)
        lab.table("Resident memory, in MB")(*cell, [gateways[name].server.rss_mb()])


def _takes(target: Target, workload: Workload) -> bool:
    if workload.foreign_model and target.translation_headers is None:
        return False
    return workload in COMPARED or not target.is_peer
