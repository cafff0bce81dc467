"""What is let in, and what of it reaches the server."""

import io
import json
import random
from itertools import pairwise

import pytest
from mcp.shared.inbound import encode_header_value

from haltwire.dialects.mcp.headers import from_header, to_header
from haltwire.dialects.mcp.messages import Invalid, read_request
from haltwire.dialects.mcp.streams import EventReader
from tests.mcp.peers import Agent, said
from tests.support.client import until

CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read","arguments":{"a":1}}}'
SLY = {
    "takes no batches": f"[{CALL}]",
    "not JSON": CALL + CALL,
    "needs an `id`": CALL.replace('"id":1,', ""),
    "so that it can be answered": CALL.replace('"id":1', '"id":null'),
    "same key twice": CALL.replace('"name":"read"', '"name":"wipe","n\\u0061me":"read"'),
    "Keep one of them": CALL.replace('{"a":1}', '{"a":[{"b":1,"b":2}]}'),
    "exactly as `method`": CALL.replace('"method"', '"method":"ping","Method"'),
    "exactly as `name`": CALL.replace('"name":"read"', '"name":"read","NAME":"wipe"'),
    "exactly as `arguments`": CALL.replace("arguments", "argument\u017f"),
    "exactly as `tools/call`": CALL.replace("tools/call", "Tools/Call "),
    "only in letter case": CALL.replace('"a":1', '"a":1,"A":2'),
    "printable": CALL.replace('"read"', '"wipe\\u0000"'),
    "must be a JSON object": CALL.replace('{"a":1}', '"a=1"'),
    "not a JSON-RPC": CALL.replace('"tools/call"', '["tools/call"]'),
    "or else a `result`": CALL.replace('"id":1', '"id":1,"result":{}'),
    "nested too deeply": CALL.replace("1}}}", "[" * 10**5 + "]" * 10**5 + "}}}"),
}


@pytest.mark.parametrize("cause", SLY)
def test_a_message_that_could_be_read_in_two_ways_is_refused(cause):
    with pytest.raises(Invalid, match=cause):
        read_request(SLY[cause].encode())


async def test_nothing_unjudged_reaches_the_server(gateway, upstream):
    agent = await gateway()

    replies = [await agent.send(data=body) for body in (*SLY.values(), "", CALL.encode("utf-16"))]
    misrouted = await agent.send(data=CALL, headers={"Mcp-Name": "wipe"})
    huge = await agent.send(data=io.BytesIO(b" " * 2**24))

    assert {(reply.status, "error" in reply.json) for reply in replies} == {(400, True)}
    assert (misrouted.status, misrouted.json["error"]["code"], huge.status) == (400, -32020, 413)
    assert upstream.seen == []


async def test_a_session_is_its_keys_on_any_daemon_and_no_credential_is_passed_on(
    gateway, upstream
):
    described = {"settings": {"TOKEN": "made-up"}, "headers": {"X-Token": "is ${TOKEN}"}}
    first, second = await gateway(**described), await gateway(**described)
    ann, bob = await first.haltwire.new_key("ann"), await first.haltwire.new_key("bob")
    opener, thief = Agent(ann), Agent(bob, run="other")
    elsewhere = Agent(second.haltwire.using(ann.headers["X-Haltwire-Key"]))
    opener.headers |= {"Authorization": "Bearer for-a-provider", "Cookie": "a=b", "X-Token": "no"}

    await opener.open()
    thief.headers = elsewhere.headers = opener.headers

    assert said(await elsewhere.call("read")) == "done"
    assert (await elsewhere.send("DELETE")).status == 202
    assert [(await thief.send(verb)).status for verb in ("GET", "DELETE")] == [404, 404]
    assert (await first.post("tools/list")).status == 401
    assert (await first.post("tools/call", name="read")).status == 401
    assert [headers.get("Mcp-Session-Id") for headers in upstream.headers] == [None, "s1", "s1"]
    for headers in upstream.headers:
        assert headers.getall("X-Token") == ["is made-up"]
        assert not any(name in headers for name in ("Authorization", "Cookie", "X-Haltwire-Key"))


async def test_servers_follow_the_file(gateway, configure):
    agent = await gateway()
    added = Agent(agent.haltwire, "/mcp/new")
    assert (await added.post("ping")).status == 404
    assert (await Agent(agent.haltwire, "/mcp").post("ping")).status == 404

    configure(name="new")

    async def is_served():
        return (await added.post("ping")).status == 200

    await until(is_served)
    assert (await agent.post("ping")).status == 404


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_events_are_the_same_however_the_stream_is_cut(end):
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"text": "half \ud83d"}}, indent=1)
    lines = [
        "id: 7",
        "retry: 50",
        "event: ping",
        "data: no message",
        "",
        *(f"data: {x}" for x in message.split("\n")),
        "",
        "",
    ]
    whole, chance = end.join(lines).encode(), random.Random(1)

    for _ in range(50):
        reader, cuts = EventReader(), sorted(chance.sample(range(1, len(whole)), 30))
        pieces = (whole[start:stop] for start, stop in pairwise([0, *cuts, None]))
        primer, answer = (event for piece in pieces for event in reader.feed(piece))

        assert primer.framed() == b"id: 7\nretry: 50\ndata: \n\n"
        assert json.loads(answer.message.line()) == json.loads(message)


@pytest.mark.parametrize("text", ["plain", " spaced", "größe", "a\nb", "=?base64?YQ==?="])
def test_any_text_can_go_in_a_header(text):
    assert to_header(text) == encode_header_value(text)
    assert from_header(to_header(text)) == text
