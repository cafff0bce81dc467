"""The command line, checked and turned into targets, workloads and a plan."""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from bench.cpu import Plan
from bench.targets.direct import Direct
from bench.targets.haltwire import Haltwire
from bench.targets.litellm import LiteLLM
from bench.targets.portkey import Portkey
from bench.targets.target import Target
from bench.targets.tensorzero import TensorZero
from bench.workloads import COMPARED, HALTWIRE_ONLY, WORKLOADS, Workload

_COMMANDS = """
commands (with none, all run):
  cpu      server CPU per request, haltwire beside its peers
  extra    the same for haltwire alone, on other formats and sizes
  startup  time to the first proxied reply, and idle memory
  memory   2,000 open streams must fit in 400 MB, and 200,000 calls must leak nothing
  cancel   time from a cancel through one daemon to the end of a stream on another

The exit status is 1 if haltwire failed. A peer's failure is only reported.
"""
_PEERS = (LiteLLM(), Portkey(), TensorZero())

_T = TypeVar("_T")


@dataclass(frozen=True)
class Options:
    targets: list[Target]
    workloads: list[Workload]
    startup: bool
    memory: bool
    cancel: bool
    plan: Plan
    json: Path | None


def parse_options() -> Options:
    parser = _parser()
    given = parser.parse_args()
    try:
        return _resolve(given)
    except ValueError as error:
        parser.error(str(error))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description="Measure haltwire and its peers against a mock provider on loopback.",
        epilog=_COMMANDS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("command", nargs="?", choices=("cpu", "extra", "startup", "memory", "cancel"))
    peers = ", ".join(peer.name for peer in _PEERS)
    add("--targets", nargs="+", help=f"haltwire, recording, {peers}; or direct, for the mock alone")
    add("--workloads", nargs="+", help=", ".join(WORKLOADS))
    add("--seconds", type=float, default=3, help="length of a round (default: 3)")
    add("--rounds", type=int, default=5, help="rounds to take the median of (default: 5)")
    add("--warmup", type=float, help="seconds of warm-up (default: two rounds)")
    add("--json", type=Path, metavar="FILE", help="also write every figure here")
    add(
        "--haltwire",
        default="",
        metavar="SETTINGS",
        help="variables, then flags, for haltwire serve: --haltwire='NAME=value --flag value'",
    )
    add(
        "--variant",
        action="append",
        default=[],
        metavar="NAME:SETTINGS",
        help="measure another haltwire beside the first: --variant 'two: --workers 2'",
    )
    return parser


def _resolve(given: argparse.Namespace) -> Options:
    if given.seconds <= 0 or given.rounds <= 0:
        raise ValueError("--seconds and --rounds must be above 0")
    haltwire = Haltwire().varied("haltwire", given.haltwire)
    others = replace(haltwire, name="recording", records=True), *_PEERS, Direct()
    known: dict[str, Target] = {each.name: each for each in (haltwire, *others)}
    with_peers = given.command in (None, "cpu")
    usual_targets: list[Target] = [haltwire, *_PEERS] if with_peers else [haltwire]
    targets = _choose(given.targets, known) or usual_targets
    for variant in given.variant:
        name, colon, settings = variant.partition(":")
        if not colon or name in known:
            raise ValueError("--variant takes a new name, a colon, then settings")
        known[name] = haltwire.varied(name, settings)
        targets.append(known[name])
    usual_workloads = {None: COMPARED + HALTWIRE_ONLY, "cpu": COMPARED, "extra": HALTWIRE_ONLY}
    workloads = _choose(given.workloads, WORKLOADS) or usual_workloads.get(given.command, ())
    warmup_s = 2 * given.seconds if given.warmup is None else given.warmup
    everything = given.command is None and not given.workloads
    return Options(
        targets=targets,
        workloads=list(workloads),
        startup=everything or given.command == "startup",
        memory=everything or given.command == "memory",
        cancel=everything or given.command == "cancel",
        plan=Plan(given.rounds, given.seconds, warmup_s),
        json=given.json,
    )


def _choose(words: list[str] | None, known: Mapping[str, _T]) -> list[_T]:
    """Look up names that are separated by spaces or commas."""
    names = dict.fromkeys(name for word in words or () for name in word.split(","))
    for name in names:
        if name not in known:
            raise ValueError(f"{name!r} is not one of {', '.join(known)}")
    return [known[name] for name in names]
