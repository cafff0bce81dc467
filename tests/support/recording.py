"""The steps of a test of replay."""

import re

from tests.support.wires import CHAT


async def resume(haltwire, run):
    answer = await haltwire.post(f"/v1/runs/{run}/resume")
    assert answer.status == 200, answer.body
    return answer.json


def is_replayed(answer):
    assert answer.status == 200, answer.body
    return answer.headers.get("X-Haltwire-Replayed") == "true"


def number_of(answer):
    assert answer.status == 200, answer.body
    return int(re.search(rb"reply(\d+)", answer.body)[1])


async def play(haltwire, run, prompts, wire=CHAT, **fields):
    """Send these in turn. Gives, for each, the number of the live call whose reply it got."""
    return [number_of(await haltwire.call(wire, run, prompt=each, **fields)) for each in prompts]


async def stored(haltwire, run):
    return (await haltwire.run(run))["recording"]["replies"]
