"""Checks that many open streams fit in little memory, and that many calls leak nothing."""

import asyncio
import time
import uuid
from dataclasses import replace

from bench.harness.client import Client
from bench.harness.failure import require
from bench.harness.lab import Lab
from bench.harness.server import Handles
from bench.targets.haltwire import RUN_HEADER, Haltwire, audit_run
from bench.targets.target import Gateway
from bench.traffic.load import Calls, together
from bench.traffic.script import Pace
from bench.traffic.workloads import AGENT, SMALL, Workload
from haltwire.store.store import READERS

_TABLE = "Resident memory of the daemon, in MB"

_OPEN_STREAMS = 2_000
_ALLOWED_MB = 400
_ARRIVAL_GAP_S = 0.002

_EARLY_RUNS = 4_000
_ALL_RUNS = 10_000
_CALLS_PER_RUN = 20
_ALLOWED_GROWTH = 0.05
_CONNECTIONS = 64
_HANG_UP_EVERY = 10
_REST_S = 1
# Long enough for kept-alive connections to the provider to expire.
_IDLE_TIMEOUT_S = 120


async def measure(lab: Lab) -> None:
    for target in (each for each in lab.options.targets if isinstance(each, Haltwire)):
        for size, workload in (("small", SMALL), ("agent-sized", AGENT)):
            async with lab.attempt(f"{target.name}, {size} open streams"):
                await _open_streams(lab, await lab.start(target), size, workload)
        async with lab.attempt(f"{target.name}, leaks"):
            await _leaks(lab, await lab.start(target))


async def _open_streams(lab: Lab, daemon: Gateway, size: str, workload: Workload) -> None:
    """They open over 4 s and last for 10. With no output limit, each is sent as an edited copy."""
    count, server = lab.scaled(_OPEN_STREAMS), daemon.server
    pace = Pace(parts=20, gap_ms=250 if lab.options.is_quick else 500)
    workload = replace(workload.on("messages"), pace=pace, output_limit=None)
    calls = await daemon.calls(workload)

    async def stream(place: int) -> None:
        await asyncio.sleep(place * _ARRIVAL_GAP_S)
        await calls.send(lab.client(daemon))

    streams = asyncio.create_task(together(map(stream, range(count))))
    peak_mb, most_connections = 0.0, 0
    while not streams.done():
        peak_mb = max(peak_mb, server.rss_mb())
        most_connections = max(most_connections, server.handles().connections)
        await asyncio.wait([streams], timeout=0.5)
    await streams
    await daemon.target.audit(calls)
    require(most_connections >= 2 * count, f"at most {most_connections} connections were open")
    lab.table(_TABLE)(f"{count:,} open streams, {size}", daemon.target.name, [peak_mb])
    require(peak_mb <= _ALLOWED_MB, f"they took {peak_mb:.0f} MB; {_ALLOWED_MB} are allowed")


async def _leaks(lab: Lab, daemon: Gateway) -> None:
    """By the early runs' end the signer is loaded and the bounded caches are full.

    From there memory must be flat. Sockets must return to their idle count, files and threads may
    grow only by the store's fixed pool, and no hold may stay open.
    """
    run_ids = [f"memory-{uuid.uuid4().hex}" for _ in range(lab.scaled(_ALL_RUNS))]
    server, early = daemon.server, lab.scaled(_EARLY_RUNS)
    await asyncio.sleep(_REST_S)
    idle_connections = server.handles().connections
    await _work(server.port, run_ids[:_CONNECTIONS])
    # Files and threads that open on first use count as idle. A reader is a thread and two files.
    idle = server.handles()
    allowed = Handles(idle_connections, idle.other_files + 2 * READERS, idle.threads + READERS)
    rss_mb = []
    for start, end in ((_CONNECTIONS, early), (early, len(run_ids))):
        await _work(server.port, run_ids[start:end])
        rss_mb.append(server.rss_mb())
        lab.table(_TABLE)(f"After {end * _CALLS_PER_RUN:,} calls", daemon.target.name, rss_mb[-1:])
    deadline = time.monotonic() + _IDLE_TIMEOUT_S
    with Client(server.port) as client:
        for run_id in run_ids:
            await audit_run(client, run_id, _CALLS_PER_RUN)
    if lab.options.is_quick:
        return
    while not (handles := server.handles()).within(allowed):
        require(time.monotonic() < deadline, f"it still has {handles}; {allowed} are allowed")
        await asyncio.sleep(_REST_S)
    growth = rss_mb[1] / rss_mb[0] - 1
    require(growth <= _ALLOWED_GROWTH, f"it grew by {growth:.1%}; {_ALLOWED_GROWTH:.0%} is allowed")


async def _work(port: int, run_ids: list[str]) -> None:
    """Each run makes small calls and then a stream. Some clients hang up on that."""
    waiting, plain = enumerate(run_ids, 1), Calls(SMALL, port)
    streams = Calls(replace(SMALL, pace=Pace(parts=50, gap_ms=1)), port)

    async def work() -> None:
        with Client(port) as client:
            for number, run_id in waiting:
                head = plain.head({RUN_HEADER: run_id})
                for _ in range(_CALLS_PER_RUN - 1):
                    await plain.send(client, head)
                head = streams.head({RUN_HEADER: run_id})
                if number % _HANG_UP_EVERY:
                    await streams.send(client, head)
                else:
                    await _hang_up(streams, head)

    await together(work() for _ in range(_CONNECTIONS))
    await asyncio.sleep(_REST_S)


async def _hang_up(streams: Calls, head: bytes) -> None:
    with Client(streams.port) as client:
        stream = asyncio.create_task(streams.send(client, head))
        while not (client.first_event_at or stream.done()):
            await asyncio.sleep(0.005)
        if not stream.cancel():
            await stream
