"""Checks that 200,000 calls leak nothing.

10,000 runs, 64 at a time, each make 19 small calls and then a stream of 50 text chunks; one client
in ten hangs up on it. By run 4,000 the signer is loaded and the bounded caches are full, and
resident memory after the last must be within 5% of its level then. Sockets must return to their
idle count, files and threads may grow only by the store's fixed pool, and no hold may stay open.
"""

import asyncio
import time
import uuid
from dataclasses import dataclass, replace

from bench.client import Client
from bench.failure import Failure
from bench.load import Calls, on_connections
from bench.script import Pace
from bench.server import Handles, Server, fresh_home, serving
from bench.targets.haltwire import RUN_HEADER, Haltwire, audit_run
from bench.workloads import SMALL, STREAM
from haltwire.store.store import READERS

EARLY_RUNS = 4_000
ALL_RUNS = 10_000
CALLS_PER_RUN = 20
ALLOWED_GROWTH = 0.05

_CONNECTIONS = 64
_STREAM = replace(STREAM, pace=Pace(parts=50, gap_ms=1))
_HANG_UP_EVERY = 10
_HANG_UP_AFTER_BYTES = 2_000
_REST_S = 1
# Long enough for kept-alive connections to the provider to expire.
_IDLE_TIMEOUT_S = 120


@dataclass(frozen=True)
class Memory:
    target: str
    early_rss_mb: float
    final_rss_mb: float
    idle: Handles
    final: Handles
    problems: list[str]


async def measure_memory(target: Haltwire, upstream: str) -> Memory:
    run_ids = [f"memory-{uuid.uuid4().hex}" for _ in range(ALL_RUNS)]
    problems = []
    with fresh_home() as home:
        async with serving(target.launch(home, upstream), home) as server:
            await asyncio.sleep(_REST_S)
            idle_connections = server.handles().connections
            await _work(server.port, run_ids[:_CONNECTIONS])
            # Files and threads that open on first use count as idle; connections do not.
            idle = replace(server.handles(), connections=idle_connections)
            # The store starts each of its readers when first needed: a thread and two files.
            allowed = Handles(
                idle.connections, idle.other_files + 2 * READERS, idle.threads + READERS
            )
            await _work(server.port, run_ids[_CONNECTIONS:EARLY_RUNS])
            early_rss_mb = server.rss_mb()
            await _work(server.port, run_ids[EARLY_RUNS:])
            final_rss_mb = server.rss_mb()
            final = await _wait_for_idle(server, allowed)
            try:
                with Client(server.port) as client:
                    for run_id in run_ids:
                        await audit_run(client, run_id, CALLS_PER_RUN)
            except Failure as failure:
                problems.append(str(failure))
    growth = final_rss_mb / early_rss_mb - 1
    if growth > ALLOWED_GROWTH:
        problems.append(f"resident memory grew by {growth:.1%}; {ALLOWED_GROWTH:.0%} is allowed")
    if not final.within(allowed):
        problems.append(f"{_IDLE_TIMEOUT_S} s after the last call it has {final}; idle is {idle}")
    return Memory(target.name, early_rss_mb, final_rss_mb, idle, final, problems)


async def _work(port: int, run_ids: list[str]) -> None:
    waiting, plain, streams = enumerate(run_ids, 1), Calls(SMALL, port), Calls(_STREAM, port)

    async def work(client: Client) -> None:
        for number, run_id in waiting:
            head = plain.head({RUN_HEADER: run_id})
            for _ in range(CALLS_PER_RUN - 1):
                plain.check(await client.send(head, *plain.next_body()))
            request = (streams.head({RUN_HEADER: run_id}), *streams.next_body())
            if number % _HANG_UP_EVERY:
                streams.check(await client.send(*request))
            elif reply := await client.send_and_hang_up(*request, after_bytes=_HANG_UP_AFTER_BYTES):
                streams.check(reply)

    await on_connections(port, _CONNECTIONS, work)
    await asyncio.sleep(_REST_S)


async def _wait_for_idle(server: Server, idle: Handles) -> Handles:
    deadline = time.monotonic() + _IDLE_TIMEOUT_S
    while not (handles := server.handles()).within(idle) and time.monotonic() < deadline:
        await asyncio.sleep(_REST_S)
    return handles
