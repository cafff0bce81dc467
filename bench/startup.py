"""The time from starting haltwire to its first proxied reply, and its memory when idle after."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.client import Client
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
class Startup:
    """Medians, for an empty data directory and for a second start on the same one."""

    target: str
    fresh: Start
    second: Start


async def measure_startup(target: Haltwire, upstream: str, rounds: int) -> Startup:
    # One start is thrown away: it compiles bytecode, as installing a package would have.
    with fresh_home() as home:
        await _start(target, home, upstream)
    fresh, second = [], []
    for _ in range(rounds):
        with fresh_home() as home:
            fresh.append(await _start(target, home, upstream))
            second.append(await _start(target, home, upstream))
    return Startup(target.name, _median(fresh), _median(second))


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


def _median(starts: list[Start]) -> Start:
    return Start(
        median(start.listening_ms for start in starts),
        median(start.first_reply_ms for start in starts),
        median(start.idle_rss_mb for start in starts),
    )
