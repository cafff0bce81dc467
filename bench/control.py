"""Time the control plane on a ledger that `bench.fill` has filled, and the proxy beside it.

HALTWIRE_DATA_DIR=.bench/full python -m bench.control
"""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import uvloop

from bench.client import Client, describe, request_head
from bench.cpu import percentile
from bench.failure import Failure
from bench.fill import DAYS, ledger_variables, require_throwaway_ledger
from bench.load import Calls
from bench.server import Server, fresh_home, serving
from bench.targets.direct import mock_upstream
from bench.targets.haltwire import Haltwire
from bench.workloads import SMALL
from haltwire.store.connection import Connect

TOKENS = {"agent": "made-up-agent-token", "operator": "made-up-operator-token"}
_PAGES = ("", "status=running", "status=halted", "status=cancelled", "status=failed")
_FILTERS = ("name=job-7", "name=no-such-job", "key=key-3", "until={middle}")
_LABELS = ("provider", "model", "day", "name", "key", "team", "metadata.customer")
_ROUNDS = 5
_BESIDE_S = 3


def with_tokens(ledger: Mapping[str, str]) -> Haltwire:
    tokens = {
        "HALTWIRE_API_TOKEN": TOKENS["agent"],
        "HALTWIRE_OPERATOR_TOKEN": TOKENS["operator"],
    }
    return Haltwire(env={**ledger, **tokens})


async def measure(connect: Connect, ledger: Mapping[str, str]) -> None:
    target, now = with_tokens(ledger), datetime.now(UTC)
    # Part-days at both ends, which have to be read from events.
    since, middle, until = (
        f"{now - timedelta(days):%Y-%m-%d}T12:00:00Z" for days in (DAYS - 1, DAYS / 2, 1)
    )
    pages = [f"/v1/runs?{query.format(middle=middle)}" for query in (*_PAGES, *_FILTERS)]
    summaries = [f"/v1/audit/summary?by={by}&since={since}&until={until}" for by in _LABELS]
    with fresh_home() as home:
        async with mock_upstream() as upstream:
            async with serving(launch := target.launch(home, upstream), home) as server:
                port, cpu_s = server.port, server.cpu_seconds
                await _beside(port, "signing the backlog", partial(sign_backlog, connect, server))
                for role in TOKENS:
                    for path in pages:
                        await time_action(f"{role} {path}", partial(_get, port, role, path), cpu_s)
                for path in summaries:
                    await time_action(
                        path.partition("&")[0], partial(_get, port, "operator", path), cpu_s
                    )
                await _beside(port, "nothing", partial(asyncio.sleep, _BESIDE_S))
                await _beside(port, "pages of runs", partial(_keep_getting, port, pages))
                await _beside(port, "summaries", partial(_keep_getting, port, summaries))
        await time_action(
            "runs list", partial(_command, launch.env, home, "runs", "list"), _commands_cpu_s
        )
        started, cpu_before_s = time.perf_counter(), _commands_cpu_s()
        said = await _command(launch.env, home, "audit", "verify")
        print(f"{time.perf_counter() - started:8.1f} s   {said}")
        print(f"{_commands_cpu_s() - cpu_before_s:8.1f} s   of CPU to verify")


def _commands_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


async def time_action(
    what: str, action: Callable[[], Awaitable[object]], cpu_s: Callable[[], float]
) -> None:
    times_s, cpu_before_s = [], cpu_s()
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        await action()
        times_s.append(time.perf_counter() - started)
    cpu_ms = (cpu_s() - cpu_before_s) * 1000 / _ROUNDS
    print(f"{median(times_s) * 1000:8.1f} ms  {what}; {cpu_ms:.0f} ms of CPU")


async def _beside(port: int, what: str, load: Callable[[], Awaitable[None]]) -> None:
    """The latency of one small call after another, for as long as the load lasts."""
    calls, latencies_s = Calls(SMALL, port), list[float]()
    head, loading = calls.head({"X-Haltwire-Key": TOKENS["agent"]}), asyncio.ensure_future(load())
    with Client(port) as client:
        while not loading.done():
            started = time.perf_counter()
            calls.check(await client.send(head, *calls.next_body()))
            latencies_s.append(time.perf_counter() - started)
            await asyncio.sleep(0.01)
    await loading
    p50, p99 = (percentile(sorted(latencies_s), share) * 1000 for share in (0.5, 0.99))
    print(f"{p50:8.1f} ms  a proxied call beside {what}; 99th percentile {p99:.1f} ms")


async def sign_backlog(connect: Connect, server: Server) -> None:
    started, before_us = time.perf_counter(), time.time_ns() // 1000
    sql = "SELECT 1 FROM runs WHERE unsealed_us > 0 AND unsealed_us < ? LIMIT 1"
    with closing(connect()) as db:
        while db.execute(sql, [before_us]):
            await asyncio.sleep(0.5)
    cost = f"{server.cpu_seconds():.0f} s of CPU, {server.rss_mb():.0f} MB"
    print(f"{time.perf_counter() - started:8.1f} s   to sign the backlog; {cost}")


async def _get(port: int, role: str, path: str) -> None:
    with Client(port) as client:
        headers = {"X-Haltwire-Key": TOKENS[role]}
        reply = await client.send(request_head("GET", port, path, headers, 0))
    if not reply.first_line.startswith(b"HTTP/1.1 200"):
        raise Failure(f"{path} gave {describe(reply)}")


async def _keep_getting(port: int, paths: list[str]) -> None:
    deadline = time.perf_counter() + _BESIDE_S
    while time.perf_counter() < deadline:
        for path in paths:
            await _get(port, "operator", path)


async def _command(env: Mapping[str, str], home: Path, *words: str) -> str:
    command, env = [sys.executable, "-m", "haltwire", *words], {**env, "HOME": str(home)}
    output = await asyncio.to_thread(subprocess.check_output, command, env=env, cwd=home)
    return output.decode().strip()


if __name__ == "__main__":
    uvloop.run(measure(require_throwaway_ledger(), ledger_variables()))
