"""The command line, checked and turned into parts, targets, workloads and a plan."""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from bench.harness.rounds import Plan
from bench.parts import PARTS
from bench.targets.bare import Bare
from bench.targets.haltwire import Haltwire
from bench.targets.litellm import LiteLLM
from bench.targets.portkey import Portkey
from bench.targets.target import Direct, Target
from bench.targets.tensorzero import TensorZero
from bench.traffic.workloads import COMPARED, WORKLOADS, Workload

SQLITE = "SQLite"

_DATABASES = {"sqlite": SQLITE, "postgresql": "PostgreSQL"}
_PEERS = (TensorZero(), Portkey(), LiteLLM())
_PLAN = Plan(rounds=9, round_s=0.3, warmup_s=2)
_QUICK_PLAN = Plan(rounds=1, round_s=0.05, warmup_s=0)

_T = TypeVar("_T")


@dataclass(frozen=True)
class Options:
    parts: list[str]
    databases: list[str]
    haltwire: Haltwire
    targets: list[Target]
    workloads: list[Workload]
    plan: Plan
    charges: int
    is_quick: bool
    json: Path | None


def parse_options() -> Options:
    parser = _parser()
    given = parser.parse_args()
    try:
        return _resolve(given)
    except ValueError as error:
        parser.error(str(error))


def _parser() -> argparse.ArgumentParser:
    parts = "".join(f"  {name:<11}{about}\n" for name, about in PARTS.items())
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description="Measure haltwire against providers that are played on loopback. Needs Linux.",
        epilog=f"parts:\n{parts}\nThe exit status is 1 if anything but a peer failed.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="with none, all run")
    add("--quick", action="store_true", help="only see that it runs: the figures mean nothing")
    add("--json", type=Path, metavar="FILE", help="save every figure, for python -m bench.publish")
    add("--databases", nargs="+", metavar="NAME", help="sqlite, postgresql (default: both)")
    add("--rounds", type=int, help=f"default: {_PLAN.rounds}; large tables take fewer")
    add("--seconds", type=float, help=f"of a round (default: {_PLAN.round_s}; there, a sixth)")
    add("--charges", type=int, default=100_000, help="in the largest ledger (default: 100000)")
    settings = "variables, then flags, for haltwire serve: --haltwire='NAME=value --flag value'"
    add("--haltwire", default="", metavar="SETTINGS", help=settings)

    add = parser.add_argument_group("for cpu").add_argument
    peers = ", ".join(peer.name.lower() for peer in _PEERS)
    targets = f"haltwire, {peers}; also recording, bare (a relay) and direct (the mock alone)"
    add("--targets", nargs="+", metavar="NAME", help=targets)
    add("--workloads", nargs="+", metavar="NAME", help=", ".join(WORKLOADS))
    add("--warmup", type=float, metavar="SECONDS", help=f"default: {_PLAN.warmup_s}")
    variant = "another haltwire beside the first, in memory too: --variant 'two: --workers 2'"
    add("--variant", action="append", default=[], metavar="NAME:SETTINGS", help=variant)
    return parser


def _resolve(given: argparse.Namespace) -> Options:
    asked = {"rounds": given.rounds, "round_s": given.seconds, "warmup_s": given.warmup}
    plan = _QUICK_PLAN if given.quick else _PLAN
    plan = replace(plan, **{name: value for name, value in asked.items() if value is not None})
    if min(plan.rounds, plan.round_s, given.charges) <= 0:
        raise ValueError("--rounds, --seconds and --charges must be above 0")
    haltwire = Haltwire().varied("haltwire", given.haltwire)
    others = replace(haltwire, name="recording", records=True), *_PEERS, Bare(), Direct()
    known: dict[str, Target] = {each.name.lower(): each for each in (haltwire, *others)}
    targets = _choose(given.targets, known) or [haltwire, *(() if given.quick else _PEERS)]
    for variant in given.variant:
        name, colon, settings = variant.partition(":")
        if not colon or name in known:
            raise ValueError("--variant takes a new name, a colon, then settings")
        known[name] = haltwire.varied(name, settings)
        targets.append(known[name])
    return Options(
        parts=_choose(given.parts, {name: name for name in PARTS}) or list(PARTS),
        databases=_choose(given.databases, _DATABASES) or list(_DATABASES.values()),
        haltwire=haltwire,
        targets=targets,
        workloads=_choose(given.workloads, WORKLOADS) or list(COMPARED),
        plan=plan,
        charges=given.charges,
        is_quick=given.quick,
        json=given.json,
    )


def _choose(words: list[str] | None, known: Mapping[str, _T]) -> list[_T]:
    """Look up names that are separated by spaces or commas."""
    names = dict.fromkeys(name.lower() for word in words or () for name in word.split(","))
    for name in names:
        if name not in known:
            raise ValueError(f"{name!r} is not one of {', '.join(known)}")
    return [known[name] for name in names]
