"""CPU time to judge one tool call with 100 rules loaded.

python -m bench.policy
"""

import time
import timeit
from collections.abc import Mapping
from functools import partial

from haltwire.kernel.policy import judge
from haltwire.kernel.verdicts import Action, Effect, Situation
from haltwire.runtime.policies.compiling import compile_bundle
from haltwire.wire.policies import Policy, Rule

RULES = 100
_CONTAINS = 'args.command.contains("rm -rf {n}")'
_MATCHES = r'args.command.matches(r"(?i)\brm\s+-rf {n}")'
_SMALL = {"command": "ls -la /var/log"}
_SITUATION = Situation(tools={f"tool{n}": 1 for n in range(20)}, marks=frozenset({"seen"}))
_CASES: dict[str, tuple[str, str, Mapping[str, object]]] = {
    "One rule for each tool, by name": ("tool{n}_run", _CONTAINS, _SMALL),
    "One rule for each tool, by glob": ("tool{n}_*", _CONTAINS, _SMALL),
    "By glob, with a pattern": ("tool{n}_*", _MATCHES, _SMALL),
    "By glob, over the run's history": ("tool{n}_*", '"x" in run.tools', _SMALL),
    "By glob, beside 2 MB of other arguments": (
        "tool{n}_*",
        _CONTAINS,
        {**_SMALL, "content": "x" * 10**6, "rows": [{"id": n} for n in range(80_000)]},
    ),
    "By glob, searching a 100 KB argument": ("tool{n}_*", _MATCHES, {"command": "ls; " * 25_000}),
    "All 100 rules on the one tool": ("tool7_run", _CONTAINS, _SMALL),
}


def microseconds(tool: str, when: str, arguments: Mapping[str, object]) -> float:
    rules = [
        Rule(name=f"rule{n}", tool=tool.format(n=n), when=when.format(n=n), then="block")
        for n in range(RULES)
    ]
    bundles = [compile_bundle(Policy("bench", rules=rules))]
    action = Action(tool="tool7_run", arguments=arguments)
    once = partial(judge, action, _SITUATION, bundles, bundles, default_safe=True)
    if (verdict := once()).effect is not Effect.ALLOW:
        raise SystemExit(f"The call should have been allowed: {verdict}")
    return min(timeit.repeat(once, timer=time.process_time, number=200, repeat=5)) / 200 * 10**6


if __name__ == "__main__":
    print("| 100 rules | CPU µs |\n|---|---|")
    for name, case in _CASES.items():
        print(f"| {name} | {microseconds(*case):.0f} |")
