"""What is kept of a stdio server's notifications for a client that is not reading them."""

import sys

import pytest

from haltwire.dialects.mcp.messages import Message, request
from haltwire.runtime.mcp.child import Child
from haltwire.runtime.mcp.links import Sending
from haltwire.runtime.mcp.pipes import Process

CHATTY = """
import json, sys
for line in sys.stdin:
    id, params = map(json.loads(line).get, ("id", "params"))
    for number in range(params["count"]):
        said = {"number": number, "data": "x" * params["size"]}
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/message", "params": said}))
    print(json.dumps({"jsonrpc": "2.0", "id": id, "result": {}}), flush=True)
"""


def sending(verb, message):
    return Sending(verb, message, b"", {}, "", ("", ""))


@pytest.mark.parametrize(("count", "size", "kept"), [(1_010, 1, 1_000), (70, 2**20, 64)])
async def test_the_earliest_are_kept_and_reading_them_makes_room(count, size, kept):
    child = Child(await Process.start([sys.executable, "-c", CHATTY], {}), is_shared=False)

    async def have_it_say(count):
        asking = request("chat", {"count": count, "size": size}, "theirs")
        async with child.open(sending("POST", asking)) as reply:
            assert [event.message.id async for event in reply.events] == ["theirs"]

    async with child.open(sending("GET", Message())) as standing:
        await have_it_say(count)
        heard = [(await anext(standing.events)).message.param("number") for _ in range(kept)]
        await have_it_say(2)
        await child.stop()
        heard += [event.message.param("number") async for event in standing.events]

    assert heard == [*range(kept), 0, 1]
