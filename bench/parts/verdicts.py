"""The CPU that it takes to judge one tool call with 100 rules loaded, with no door or ledger."""

import time
import timeit
from collections.abc import Mapping
from functools import partial

from msgspec import convert

from bench.harness.failure import require
from bench.harness.lab import Lab
from bench.traffic.rules import CONTAINS, EACH_TOOL, MATCHES, TOOL, hundred_rules
from haltwire.kernel.policy import judge
from haltwire.kernel.verdicts import Action, Effect, Situation
from haltwire.runtime.policies.compiling import compile_bundle
from haltwire.wire.policies import Policy

_RULES = {
    "One for each tool": (EACH_TOOL, CONTAINS),
    "The same, with patterns": (EACH_TOOL, MATCHES),
    "The same, over the run's history": (EACH_TOOL, '"x" in run.tools'),
    "All on the one tool": (TOOL, CONTAINS),
}
_ARGUMENTS: dict[str, Mapping[str, object]] = {
    "Small": {"command": "ls -la /var/log"},
    "100 KB": {"command": "ls; " * 25_000},
    "Small, beside 1 MB": {"command": "ls", "rows": [{"id": n} for n in range(75_000)]},
}
_SITUATION = Situation(tools={f"tool{n}": 1 for n in range(20)})


async def measure(lab: Lab) -> None:
    table, count = lab.table("A verdict under 100 rules, in µs"), lab.scaled(200)
    for row, (tool, when) in _RULES.items():
        policy = convert({"name": "bench", "rules": hundred_rules(tool, when)}, Policy)
        bundles = [compile_bundle(policy)]
        for column, arguments in _ARGUMENTS.items():
            action = Action(tool=TOOL, arguments=arguments)
            once = partial(judge, action, _SITUATION, bundles, bundles, default_safe=True)
            require(once().effect is Effect.ALLOW, f"{row}: the call was not allowed")
            rounds_s = timeit.Timer(once, timer=time.process_time).repeat(
                lab.options.plan.rounds, count
            )
            table(row, column, [10**6 * each / count for each in rounds_s])
