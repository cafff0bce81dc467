"""The demo's story: parallel subagents that never fix a test, and never give up."""

import asyncio
import itertools
import random
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import aiohttp
from rich.console import Console
from rich.text import Text

from haltwire.cli.receipt import print_receipt
from haltwire.cli.terminal import console
from haltwire.kernel.errors import SetupError
from haltwire.kernel.money import format_usd, usd
from haltwire.runtime.database import open_database, wall_clock
from haltwire.runtime.environment import Environment
from haltwire.runtime.receipt import make_receipt
from haltwire.runtime.settings import load_settings
from haltwire.store import queries
from haltwire.testing import Daemon, Received, Reply, ScriptedProvider

SUBAGENTS = 4
MODEL = "demo-model"
PRICES = {MODEL: {"inputPerM": 3, "cacheReadPerM": 0.3, "outputPerM": 15}}
ATTEMPTS = (
    "run the tests again",
    "add a sleep before the assert",
    "make the sleep longer",
    "rewrite the fixture",
    "revert the fixture",
    "delete the cache",
    "read every file once more",
)
FAILURE = "FAILED test_checkout.py::test_total - assert 41 == 42\n" * 8


@contextmanager
def run_demo(dollars: float) -> Iterator[tuple[Daemon, ScriptedProvider]]:
    """Tell the story, and keep its daemon until the block ends."""
    screen, cap = console(), format_usd(usd(dollars))
    screen.print(
        f"{SUBAGENTS} parallel subagents are told to fix a test that cannot pass, on a {cap} cap.\n"
        "The daemon is the real one. The provider is scripted, and keeps its own bill.\n"
    )
    chance = random.Random(1)

    def script(request: Received) -> Reply:
        earlier = request.input_tokens * (len(request.json["messages"]) > 1) * 2 // 3
        return Reply(
            output_tokens=chance.randint(1500, 4000), cache_read_tokens=earlier, delay_s=0.15
        )

    with ScriptedProvider(script, PRICES) as provider, Daemon(provider) as daemon:
        run_id = daemon.create_run("fix the flaky test", dollars=dollars)
        refusal = asyncio.run(_agent(f"{daemon.url}/r/{run_id}", screen))
        screen.print(Text.assemble("\n  ", ("402", "bold red"), f"  {refusal}\n"), width=78)
        with closing(open_database(load_settings(Environment(daemon.environment)))()) as db:
            if (run := queries.run(db, run_id)) is None:
                raise SetupError("The demo's temporary ledger has gone. Run it again.")
            print_receipt(make_receipt(db, run, wall_clock()))
        bill, calls = usd(provider.bill), len(provider.calls)
        screen.print(f"The provider's own bill: {format_usd(bill)}, for {calls} calls.")
        if not bill == run.spent_nanos <= run.limit_nanos:
            problem = "The bill should equal the ledger and be within the cap."
            raise SetupError(f"{problem} That is a bug.")
        yield daemon, provider


async def _agent(base_url: str, screen: Console) -> str:
    """Loop until the run is halted, and give the refusal that halted it."""
    attempts = itertools.cycle(ATTEMPTS)
    refusals: list[str] = []

    async def subagent(session: aiohttp.ClientSession, number: int) -> None:
        messages: list[dict[str, Any]] = [{"role": "user", "content": f"Fix it.\n{FAILURE}"}]
        while True:
            body = {"model": MODEL, "messages": messages}
            async with session.post(f"{base_url}/v1/chat/completions", json=body) as reply:
                answer = await reply.json()
            if reply.status != 200:
                refusals.append(answer["error"]["message"])
                return
            (choice,) = answer["choices"]
            messages += [choice["message"], {"role": "user", "content": FAILURE}]
            cost = float(reply.headers["X-RiskKernel-Cost-Usd"])
            cut = "  cut short to fit" if choice["finish_reason"] == "length" else ""
            line = f"{next(attempts):<30} ${cost:.4f}"
            with suppress(SystemExit):  # Rich's answer to a closed pipe, which no task may raise.
                screen.print(
                    Text.assemble((f"  subagent {number}  ", "dim"), line, (cut, "yellow"))
                )

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(subagent(session, n + 1) for n in range(SUBAGENTS)))
    return max(refusals, key=len)
