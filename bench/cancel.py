"""The time from a cancel sent to one daemon to the end of a stream on another."""

import asyncio
import random
import time
from dataclasses import dataclass, replace

from bench.client import Client
from bench.cpu import percentile
from bench.failure import Failure
from bench.load import Calls, on_connections
from bench.script import Pace
from bench.server import fresh_home, serving
from bench.targets.haltwire import RUN_HEADER, Haltwire
from bench.workloads import STREAM

STREAMS_AT_ONCE = 20
CANCELS = 1000

_LONG_STREAM = replace(STREAM, pace=Pace(parts=1000, gap_ms=20))


@dataclass(frozen=True)
class Cancels:
    target: str
    p50_ms: float
    p99_ms: float
    max_ms: float


async def measure_cancels(target: Haltwire, upstream: str) -> Cancels:
    delays_s: list[float] = []
    with fresh_home() as home:  # One home, so one ledger.
        async with (
            serving(target.launch(home, upstream), home) as streaming,
            serving(target.launch(home, upstream), home) as cancelling,
        ):
            calls = Calls(_LONG_STREAM, streaming.port)

            async def work(client: Client) -> None:
                with Client(cancelling.port) as operator:
                    for _ in range(CANCELS // STREAMS_AT_ONCE):
                        delays_s.append(await _cancel_one(client, operator, calls))

            await on_connections(streaming.port, STREAMS_AT_ONCE, work)
    delays_s.sort()
    return Cancels(target.name, *(percentile(delays_s, share) * 1000 for share in (0.5, 0.99, 1)))


async def _cancel_one(client: Client, operator: Client, calls: Calls) -> float:
    run_id = (await operator.json("POST", "/v1/runs", {}))["id"]
    stream = asyncio.create_task(client.send(calls.head({RUN_HEADER: run_id}), *calls.next_body()))
    await asyncio.sleep(random.uniform(0.2, 0.4))
    started = time.perf_counter()
    await operator.json("POST", f"/v1/runs/{run_id}/cancel")
    reply = await stream
    if not (reply.first_line.startswith(b"HTTP/1.1 200") and b"it was cancelled" in reply.body):
        raise Failure("a stream was not ended in mid-flight by its cancel")
    return time.perf_counter() - started
