"""The time from starting haltwire to its first proxied reply, its memory when idle after, and
the time that `haltwire run` adds to a command.
"""

import asyncio
import os
import subprocess
import sys
import time
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

from bench.client import Client
from bench.failure import Failure
from bench.load import Calls
from bench.server import fresh_home, serving
from bench.targets.haltwire import Haltwire
from bench.workloads import SMALL

_IDLE_S = 0.5


@dataclass(frozen=True)
class Start:
    listening_ms: float
    first_reply_ms: float
    idle_rss_mb: float


@dataclass(frozen=True)
class Wrapping:
    """All of `haltwire run -- true`."""

    wall_ms: float
    cpu_ms: float


Figures = TypeVar("Figures", Start, Wrapping)


@dataclass(frozen=True)
class Startup:
    """Medians, for an empty data directory and for a second start on the same one."""

    target: str
    fresh: Start
    second: Start
    fresh_run: Wrapping
    second_run: Wrapping


async def measure_startup(target: Haltwire, upstream: str, rounds: int) -> Startup:
    # One start is thrown away: it compiles bytecode, as installing a package would have.
    with fresh_home() as home:
        await _start(target, home, upstream)
        _wrap(target, home, upstream)
    fresh, second, fresh_runs, second_runs = [], [], [], []
    for _ in range(rounds):
        with fresh_home() as home:
            fresh.append(await _start(target, home, upstream))
            second.append(await _start(target, home, upstream))
        with fresh_home() as home:
            fresh_runs.append(_wrap(target, home, upstream))
            second_runs.append(_wrap(target, home, upstream))
    runs = _median(fresh_runs), _median(second_runs)
    return Startup(target.name, _median(fresh), _median(second), *runs)


def _wrap(target: Haltwire, home: Path, upstream: str) -> Wrapping:
    env = {**target.launch(home, upstream).env, "HOME": str(home), "PATH": os.defpath}
    command = [sys.executable, "-m", "haltwire", "run", "--", "true"]
    started_s, used_s = time.perf_counter(), _children_cpu_s()
    done = subprocess.run(command, env=env, cwd=home, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"haltwire run exited with {done.returncode}: {done.stderr}")
    return Wrapping((time.perf_counter() - started_s) * 1000, (_children_cpu_s() - used_s) * 1000)


def _children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


async def _start(target: Haltwire, home: Path, upstream: str) -> Start:
    async with serving(target.launch(home, upstream), home) as server:
        listening_s = time.perf_counter() - server.started_at
        calls = Calls(SMALL, server.port)
        with Client(server.port) as client:
            reply = await client.send(calls.head({}), *calls.next_body())
        first_reply_s = time.perf_counter() - server.started_at
        calls.check(reply)
        await asyncio.sleep(_IDLE_S)
        return Start(listening_s * 1000, first_reply_s * 1000, server.rss_mb())


def _median(rounds: list[Figures]) -> Figures:
    return type(rounds[0])(*map(median, zip(*map(astuple, rounds), strict=True)))
