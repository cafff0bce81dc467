"""The console's pages on ledgers of three sizes, and the proxy's throughput beside ten of them."""

import asyncio
from functools import partial

import aiohttp

from bench.harness.failure import Failure, require
from bench.harness.lab import Lab
from bench.harness.ledgers import on_filled_ledgers, time_on_each
from bench.harness.rounds import Call, Cost, Plan, take_turns
from bench.targets.haltwire import AS_OPERATOR, OPERATOR_TOKEN
from bench.targets.target import Gateway
from bench.traffic.load import together
from bench.traffic.workloads import SMALL
from haltwire.server.console.live import LONGEST_REST_S

_TABLE = "A page of the console, in ms, by the charges in the ledger"
_PAGES = {
    "The overview": ("/admin", "Overview"),
    "90 days by key": ("/admin?days=90&by=key", "key-"),
    "Runs": ("/admin/runs", "job-"),
    "Runs, by status": ("/admin/runs?status=completed", "job-"),
    "Runs, by a name": ("/admin/runs?q=job-1", "job-1"),
    "Runs, by text that none has": ("/admin/runs?q=no-such-run", "Runs"),
    "One run": ("/admin/run?id={run}", "job-"),
    "Approvals": ("/admin/approvals", "Approvals"),
    "Keys": ("/admin/keys", "Keys"),
    "Policies": ("/admin/policies", "Policies"),
}
"""A path, and something that the page must say. No two share a drawing."""


class _Browser:
    def __init__(self, session: aiohttp.ClientSession, run_id: str) -> None:
        self._session, self._run_id = session, run_id

    async def open(self, path: str, saying: str) -> None:
        async with self._session.get(path.format(run=self._run_id), allow_redirects=False) as reply:
            text = await reply.text()
        require(reply.status == 200 and saying in text, f"{path} gave {reply.status}: {text[:300]}")

    async def watch(self, path: str) -> None:
        page = {"page": path.format(run=self._run_id)}
        async with self._session.get("/admin/events", params=page) as stream:
            async for _ in stream.content.iter_any():
                pass
        raise Failure(f"the stream of {path} ended, with status {stream.status}")


async def measure(lab: Lab) -> None:
    daemons = await on_filled_ledgers(lab)
    browsers = {daemon.server: await _sign_in(lab, daemon) for daemon in daemons.values()}

    def opener(path: str, saying: str, daemon: Gateway) -> Call:
        return partial(browsers[daemon.server].open, path, saying)

    for row, page in _PAGES.items():
        await time_on_each(lab, daemons, _TABLE, row, partial(opener, *page))
    name = [name for name in daemons if name.startswith(lab.options.databases[0])][-1]
    await _proxy_beside(lab, name, daemons[name], browsers[daemons[name].server])


async def _sign_in(lab: Lab, daemon: Gateway) -> _Browser:
    session = aiohttp.ClientSession(daemon.server.url, cookie_jar=aiohttp.CookieJar(unsafe=True))
    await lab.stack.enter_async_context(session)
    (await session.post("/admin/sign-in", data={"key": OPERATOR_TOKEN})).close()
    run, *_ = await lab.client(daemon, AS_OPERATOR).json("GET", "/v1/runs?key=key-3")
    return _Browser(session, run["id"])


async def _proxy_beside(lab: Lab, ledger: str, daemon: Gateway, browser: _Browser) -> None:
    alone = await daemon.turn(SMALL)

    async def watched(seconds: float) -> Cost:
        watchers = together(browser.watch(path) for path, _ in _PAGES.values())
        watching = asyncio.ensure_future(watchers)
        cost = await alone(seconds)
        if watching.done():
            watching.result()
        watching.cancel()
        return cost

    # A round lasts as long as a page may rest, so every page is drawn in it.
    round_s = lab.options.plan.round_s if lab.options.is_quick else LONGEST_REST_S
    plan = Plan(lab.options.plan.long_rounds, round_s, None)
    await alone(lab.options.plan.round_s)
    costs = await take_turns({"alone": alone, "watched": watched}, plan)
    kept = costs["watched"].over(costs["alone"]).per_second
    lab.table("Beside ten open consoles")("Share of the throughput kept", ledger, kept)
