"""`haltwire demo --console`: a made-up company, with a past and with agents at work."""

import asyncio
import random

import aiohttp

from haltwire.cli.console import interruption, offer
from haltwire.cli.remote import Remote
from haltwire.cli.showcase import company
from haltwire.cli.showcase.agents import Agents
from haltwire.cli.showcase.past import write_past
from haltwire.cli.terminal import note
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.runtime.tokens import operator_token
from haltwire.testing import Daemon, Received, Reply, ScriptedProvider
from haltwire.wire.keys import Key


def show(daemon: Daemon, provider: ScriptedProvider, no_browser: bool) -> None:
    settings = load_settings(Environment(daemon.environment))
    operator = Remote(daemon.url, operator_token(settings), "")
    for policy in company.POLICIES:
        operator.request(object, "/v1/policies", policy)
    for team in company.TEAMS:
        operator.request(object, "/v1/teams", team)
    tokens = {key.name: str(operator.request(Key, "/v1/keys", key).token) for key in company.KEYS}
    write_past(settings)

    def script(request: Received) -> Reply:
        del provider.calls[:-1]  # It may be left running for days.
        return Reply(output_tokens=random.randint(300, 1500), delay_s=random.uniform(2, 5))

    provider.script, provider.prices = script, {**provider.prices, **company.PRICES}
    asyncio.run(_work(daemon.url, tokens, operator.console_link(), no_browser))


async def _work(url: str, tokens: dict[str, str], link: str, no_browser: bool) -> None:
    async with aiohttp.ClientSession(url) as session, asyncio.TaskGroup() as tasks:
        interrupted = interruption()
        agents = [
            tasks.create_task(Agents(session, tokens[job.key]).keep_doing(job))
            for job in company.JOBS
        ]
        note("")
        note("The console is open on a made-up company until Ctrl-C. Approve, cancel or extend.")
        offer(link, no_browser)
        await interrupted.wait()
        for agent in agents:
            agent.cancel()
