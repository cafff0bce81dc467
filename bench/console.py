"""Time the console's pages on a ledger that `bench.fill` has filled, and the proxy beside ten.

HALTWIRE_DATA_DIR=.bench/full python -m bench.console [ROUNDS]
"""

import asyncio
import sys
import time
from collections import Counter
from contextlib import closing
from functools import partial
from statistics import median

import aiohttp
import uvloop

from bench.control import TOKENS, sign_backlog, time_action, with_tokens
from bench.failure import Failure
from bench.fill import ledger_variables, require_throwaway_ledger
from bench.load import Calls, drive
from bench.server import Server, fresh_home, serving
from bench.targets.direct import mock_upstream
from bench.targets.haltwire import RUN_HEADER
from bench.workloads import SMALL
from haltwire.server.console.live import LONGEST_REST_S
from haltwire.store.connection import Connect

_WARM_UP_S = 2
_PAGES = (
    *("/admin", "/admin?days=90&by=key", "/admin/runs", "/admin/runs?status=halted"),
    *("/admin/runs?q=no-such-run", "/admin/approvals", "/admin/keys", "/admin/policies"),
)


async def measure(connect: Connect, rounds: int) -> None:
    with closing(connect()) as db:
        ((old_run,),) = db.execute("SELECT id FROM runs ORDER BY loops DESC LIMIT 1")
    with fresh_home() as home:
        async with (
            mock_upstream() as upstream,
            serving(with_tokens(ledger_variables()).launch(home, upstream), home) as server,
            aiohttp.ClientSession(
                f"http://127.0.0.1:{server.port}", cookie_jar=aiohttp.CookieJar(unsafe=True)
            ) as browser,
        ):
            await sign_backlog(connect, server)
            (await browser.post("/admin/sign-in", data={"key": TOKENS["operator"]})).close()
            agent = {"X-Haltwire-Key": TOKENS["agent"]}
            new = {"budget": {"dollars": 1_000_000}}
            async with browser.post("/v1/runs", json=new, headers=agent) as reply:
                busy_run = (await reply.json())["id"]
            calls = Calls(SMALL, server.port)
            head = calls.head(agent | {RUN_HEADER: busy_run})
            await drive(calls, head, _WARM_UP_S)
            # Ten different pages, so that none shares another's drawing.
            pages = [*_PAGES, f"/admin/run?id={old_run}", f"/admin/run?id={busy_run}"]
            for page in pages:
                await time_action(page, partial(_get, browser, page), server.cpu_seconds)
            await _compare(browser, pages, server, calls, head, rounds)


async def _compare(
    browser: aiohttp.ClientSession,
    pages: list[str],
    server: Server,
    calls: Calls,
    head: bytes,
    rounds: int,
) -> None:
    """Rounds alternate. Each lasts as long as a page may rest, so every page is drawn in it."""
    rates: dict[int, list[float]] = {0: [], len(pages): []}
    cpu_us: dict[int, list[float]] = {0: [], len(pages): []}
    updates: Counter[str] = Counter()
    for count in [*rates] * rounds:
        async with asyncio.TaskGroup() as group:
            watching = [group.create_task(_watch(browser, page, updates)) for page in pages[:count]]
            started, cpu_before_s = time.perf_counter(), server.cpu_seconds()
            done = len(await drive(calls, head, LONGEST_REST_S))
            rates[count].append(done / (time.perf_counter() - started))
            cpu_us[count].append((server.cpu_seconds() - cpu_before_s) * 1e6 / done)
            for task in watching:
                task.cancel()
    if missed := set(pages) - updates.keys():
        raise Failure(f"no update came for {', '.join(missed)}")
    for count in rates:
        rate, cost_us = median(rates[count]), median(cpu_us[count])
        print(f"{rate:8.0f} calls a second beside {count} consoles; {cost_us:.0f} µs of CPU each")
        print(f"{'':8} in each round: {', '.join(f'{each:.0f}' for each in rates[count])}")
    lost = 1 - median(rates[len(pages)]) / median(rates[0])
    print(f"{lost:8.1%} of throughput lost, for {updates.total()} updates")


async def _get(browser: aiohttp.ClientSession, page: str) -> None:
    async with browser.get(page, allow_redirects=False) as reply:
        await reply.read()
    if reply.status != 200:
        raise Failure(f"{page} gave {reply.status}")


async def _watch(browser: aiohttp.ClientSession, page: str, updates: Counter[str]) -> None:
    async with browser.get("/admin/events", params={"page": page}, read_bufsize=2**20) as stream:
        async for line in stream.content:
            if line.startswith(b"data:"):
                updates[page] += 1
    raise Failure(f"the stream of {page} ended")


if __name__ == "__main__":
    uvloop.run(measure(require_throwaway_ledger(), int(sys.argv[1]) if sys.argv[1:] else 1))
