"""Three daemons, 200 callers and 100 kills, against one cap after another.

Callers move to a new run whenever one has no money free, so kills fall at every distance from a
cap, and the test takes the same course on a fast machine as on a slow one.
"""

import asyncio
import random
from collections import Counter
from contextlib import ExitStack
from decimal import Decimal

import aiohttp
import pytest

from haltwire.runtime.views import call_of
from haltwire.store.tables import EVENTS, RUNS
from haltwire.testing import Reply
from tests.faults.checks import PATIENCE_S, balanced
from tests.faults.load import KINDS
from tests.faults.respawning import RespawningDaemon
from tests.support.books import connect
from tests.support.client import Client, until

CALLERS, KILLS, SEED = 200, 100, 3
CAP, LIMIT = Decimal(10), 16
PRICE = {"inputPerM": 1, "outputPerM": 1000}
"""Nearly all of a hold is output that the provider then writes, so no slack hides a lost charge."""
SETTINGS = {
    "HALTWIRE_DEFAULT_DOLLARS": str(CAP),
    "HALTWIRE_DAILY_DOLLARS": "0",
    "HALTWIRE_WAIT_SECONDS": "1",
}


class Chaos:
    def __init__(self, daemons, provider, session):
        self.daemons, self.provider, self.session = daemons, provider, session
        self.up = {daemon.url: daemon for daemon in daemons}
        self.last_run = 0
        self.over = False

    async def call(self, url, run, wire, stream):
        client = Client(self.session, url)
        prompt = f"run-{run} {url}"
        return await client.call(wire, f"run-{run}", prompt=prompt, limit=LIMIT, stream=stream)

    async def keep_calling(self, chance):
        while not self.over:
            await asyncio.sleep(chance.uniform(0, 0.4))
            run = self.last_run
            try:
                answer = await self.call(chance.choice(list(self.up)), run, *chance.choice(KINDS))
            except aiohttp.ClientError:
                continue
            if answer.status != 200:
                assert answer.code in ("dollar_budget_exceeded", "budget_busy", "store_unavailable")
                if answer.code != "store_unavailable":
                    self.last_run = max(self.last_run, run + 1)

    async def kill(self, chance):
        async with asyncio.TaskGroup() as restarts:
            for _ in range(KILLS):
                await until(lambda: len(self.up) > 1, PATIENCE_S)
                await asyncio.sleep(chance.uniform(0, 0.3))
                victim = self.up.pop(chance.choice(await until(self._busy, PATIENCE_S)))
                victim.kill()
                restarts.create_task(self._restart(victim))
        self.over = True

    async def spend_the_rest(self, run):
        while (await self.call(self.daemons[0].url, run, *KINDS[0])).status != 402:
            pass

    def _busy(self):
        """The daemons that have a call open at the provider."""
        bodies = b"".join(call.body for call in self.provider.calls[-CALLERS:] if call.is_open)
        return [url for url in self.up if f'{url}"'.encode() in bodies]

    async def _restart(self, daemon):
        await asyncio.to_thread(daemon.start)
        self.up[daemon.url] = daemon


@pytest.mark.usefixtures("unmeasured")
@pytest.mark.timeout(900)  # A hundred restarts, on cores that other tests share.
async def test_a_cap_holds_through_100_kills_of_three_daemons(ledger, provider, session):
    provider.prices = {"test-chat": PRICE, "test-msg": PRICE}
    provider.script = Reply(output_tokens=LIMIT, delay_s=0.2)  # Many calls end between two kills.
    with ExitStack() as stack:
        daemons = [
            stack.enter_context(RespawningDaemon(provider, ledger | SETTINGS)) for _ in range(3)
        ]
        chaos = Chaos(daemons, provider, session)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(chaos.kill(random.Random(SEED)))
            for number in range(CALLERS):
                tasks.create_task(chaos.keep_calling(random.Random(f"{SEED}-{number}")))
        provider.script = Reply(output_tokens=LIMIT)
        await asyncio.gather(*map(chaos.spend_the_rest, range(chaos.last_run + 1)))
        await balanced(ledger)

    bills = Counter()
    for call in provider.calls:
        (turn,) = call.json.get("messages") or call.json["input"]
        bills[turn["content"].split()[0]] += call.dollars
    with connect(ledger) as db:
        spent = {run.id: Decimal(run.spent_nanos) / 10**9 for run in RUNS.select(db, "")}
        charges = [call_of(event) for event in EVENTS.select(db, "WHERE kind = 'charge'")]
    assert bills.keys() == spent.keys()
    for run, bill in bills.items():
        assert bill <= spent[run] <= CAP
        assert spent[run] > CAP * Decimal("0.99"), "the cap was never reached"
    assert len(spent) > 1, "no cap was reached among the kills"
    assert provider.bill > sum(spent.values()) / 3, "the bill says too little about the ledger"
    struck = {call.id.partition("-")[0] for call in charges if call.charge.outcome == "lost"}
    assert len(struck) >= 0.8 * KILLS, "too few kills hit a call in flight"
