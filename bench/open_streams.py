"""Checks that many open streams fit in little memory.

2,000 streams open over 4 s and last for 10, each with an event every half second. The figure is
the highest resident memory that is seen. A request is kept until its call is charged, so the
requests' own size is allowed on top, which matters only in the round with agent-sized ones.
"""

import asyncio
import itertools
from dataclasses import dataclass, replace

from bench.client import Client
from bench.failure import Failure
from bench.formats import MESSAGES
from bench.load import Calls, on_connections
from bench.script import Pace
from bench.server import fresh_home, serving
from bench.targets.haltwire import Haltwire
from bench.workloads import AGENT, SMALL, Workload

OPEN_STREAMS = 2_000
ALLOWED_MB = 400

_PACE = Pace(parts=20, gap_ms=500)
_ARRIVAL_GAP_S = 0.002
_LOOK_S = 0.5

# They name no output limit, so haltwire must send an edited copy of each.
WORKLOADS = [
    replace(each, format=MESSAGES, pace=_PACE, output_limit=None) for each in (SMALL, AGENT)
]


@dataclass(frozen=True)
class OpenStreams:
    target: str
    workload: str
    idle_rss_mb: float
    peak_rss_mb: float
    allowed_mb: float


async def measure_open_streams(target: Haltwire, workload: Workload, upstream: str) -> OpenStreams:
    with fresh_home() as home:
        async with serving(target.launch(home, upstream), home) as server:
            calls, headers = Calls(workload, server.port), await target.begin(server.port, upstream)
            idle_mb = peak_mb = server.rss_mb()
            most_connections, delays_s = 0, itertools.count(0.0, _ARRIVAL_GAP_S)

            async def stream(client: Client) -> None:
                await asyncio.sleep(next(delays_s))
                calls.check(await client.send(calls.head(headers), *calls.next_body()))

            streams = asyncio.create_task(on_connections(server.port, OPEN_STREAMS, stream))
            while not streams.done():
                peak_mb = max(peak_mb, server.rss_mb())
                most_connections = max(most_connections, server.handles().connections)
                await asyncio.wait([streams], timeout=_LOOK_S)
            await streams
            await target.audit(server.port, headers, OPEN_STREAMS)
    if most_connections < 2 * OPEN_STREAMS:
        raise Failure(f"the streams were never all open: {most_connections} connections at most")
    requests_mb = OPEN_STREAMS * len(workload.body()) // 10**6
    return OpenStreams(target.name, workload.name, idle_mb, peak_mb, ALLOWED_MB + requests_mb)
