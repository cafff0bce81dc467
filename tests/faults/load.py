"""Traffic for a fault to strike."""

import asyncio
from collections import Counter
from contextlib import asynccontextmanager
from itertools import product

import aiohttp

from haltwire.testing import ScriptedProvider
from tests.support.client import until
from tests.support.wires import CHAT, MESSAGES, RESPONSES

KINDS = list(product([CHAT, RESPONSES, MESSAGES], [False, True]))
"""Every format, plain and streamed."""


@asynccontextmanager
async def callers(haltwire, run):
    """Two callers of each kind, calling again and again. Gives the count of each status."""
    statuses, done = Counter(), asyncio.Event()

    async def caller(wire, stream):
        while not done.is_set():
            try:
                status = (await haltwire.call(wire, run, stream=stream)).status
            except aiohttp.ClientError:
                status = None
            statuses[status] += 1
            if status != 200:
                await asyncio.sleep(0.1)

    tasks = [asyncio.create_task(caller(*kind)) for kind in KINDS * 2]
    try:
        yield statuses
    finally:
        done.set()
        await asyncio.gather(*tasks)


class GatedProvider(ScriptedProvider):
    """A call whose prompt has the word "slow" gets no answer until the test sets `released`."""

    released = False

    async def _answer(self, request, received, reply):
        while b"slow" in received.body and not self.released:
            await asyncio.sleep(0.01)
        return await super()._answer(request, received, reply)


async def slow_call(haltwire, provider, run, **fields):
    """The task of a call that has reached the provider and is held there."""
    before = len(provider.calls)
    task = asyncio.create_task(haltwire.call(CHAT, run, prompt="slow", **fields))
    await until(lambda: any(b"slow" in call.body for call in provider.calls[before:]))
    return task
