"""Server CPU per request, with throughput, latency and memory beside it.

For each workload every target starts afresh and warms up. The targets then take turns, a round
each, so that a noisy moment on the machine does not fall on one of them alone.
"""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import astuple, dataclass, field
from statistics import median

from bench.failure import Failure
from bench.load import Calls, drive
from bench.server import Server, fresh_home, serving
from bench.targets.target import Target
from bench.workloads import Workload

# Work that a server puts off until after its reply belongs to the round that caused it.
_AFTERMATH_S = 0.2


@dataclass(frozen=True)
class Plan:
    rounds: int
    round_s: float
    warmup_s: float


@dataclass(frozen=True)
class Figures:
    cpu_us: float
    requests_per_s: float
    p50_ms: float
    p99_ms: float
    rss_mb: float


@dataclass
class Result:
    """One target on one workload: figures, or the reason that there are none."""

    workload: str
    target: str
    median: Figures | None = None
    rounds: list[Figures] = field(default_factory=list)
    requests: int = 0
    failure: str | None = None


@dataclass(frozen=True)
class _Contestant:
    target: Target
    server: Server
    calls: Calls
    headers: dict[str, str]


async def compare(
    workload: Workload, targets: Sequence[Target], upstream: str, plan: Plan
) -> list[Result]:
    if workload.served_in:
        targets = [target for target in targets if target.translation_headers is not None]
    results = [Result(workload.name, target.name) for target in targets]
    async with AsyncExitStack() as stack:
        entered = []
        for target, result in zip(targets, results, strict=True):
            try:
                contestant = await _enter(stack, target, workload, upstream)
                await _round(contestant, plan.warmup_s)
                entered.append((contestant, result))
            except Failure as failure:
                result.failure = str(failure)
        for _ in range(plan.rounds):
            for contestant, result in entered:
                if result.failure is None:
                    await _score(contestant, result, plan)
    return results


async def _enter(
    stack: AsyncExitStack, target: Target, workload: Workload, upstream: str
) -> _Contestant:
    home = stack.enter_context(fresh_home())
    server = await stack.enter_async_context(serving(target.launch(home, upstream), home))
    server.require_loopback()
    calls = Calls(workload, server.port, target.path_prefix, target.model_prefix)
    headers = await target.begin(server.port, upstream)
    if workload.served_in:
        headers |= target.translation_headers or {}
    return _Contestant(target, server, calls, headers)


async def _score(contestant: _Contestant, result: Result, plan: Plan) -> None:
    try:
        result.rounds.append(await _round(contestant, plan.round_s))
    except Failure as failure:
        result.failure, result.rounds, result.median = str(failure), [], None
        return
    result.requests = contestant.calls.sent
    result.median = Figures(*map(median, zip(*map(astuple, result.rounds), strict=True)))


async def _round(contestant: _Contestant, seconds: float) -> Figures:
    server, calls = contestant.server, contestant.calls
    cpu_before_s = server.cpu_seconds()
    started = time.perf_counter()
    latencies_s = await drive(calls, calls.head(contestant.headers), seconds)
    elapsed_s = time.perf_counter() - started
    await asyncio.sleep(_AFTERMATH_S)
    cpu_s = server.cpu_seconds() - cpu_before_s
    server.require_loopback()
    await contestant.target.audit(server.port, contestant.headers, calls.sent)
    latencies_s.sort()
    return Figures(
        cpu_us=cpu_s / len(latencies_s) * 1e6,
        requests_per_s=len(latencies_s) / elapsed_s,
        p50_ms=percentile(latencies_s, 0.50) * 1000,
        p99_ms=percentile(latencies_s, 0.99) * 1000,
        rss_mb=server.rss_mb(),
    )


def percentile(ordered: Sequence[float], share: float) -> float:
    return ordered[math.ceil(share * len(ordered)) - 1]
