"""What comes back is masked and judged, whichever way it comes."""

import re

import pytest
from aiohttp import web

from haltwire.runtime.expiry import discard_expired
from tests.mcp.peers import answer, event, messages_in, said, stream, text

GUARDED = {
    "redact": ["email"],
    "rules": [
        {
            "name": "no-orders",
            "tool": "read",
            "when": 'args.path == "web" && result.contains("Ignore")',
            "then": "block",
        }
    ],
}
MAIL = "ann@example.com"


async def test_a_listing_shows_only_what_may_be_called_and_is_not_to_be_shared(gateway, upstream):
    tools = [{"name": name, "description": MAIL} for name in ("read", "rest", "write")]
    upstream.script["tools/list"] = {"tools": tools, "ttlMs": 9000, "cacheScope": "public"}
    agent = await gateway({"toolAllowlist": ["read", "write"]}, toolAllowlist=["re*"])

    listing = (await agent.ask("tools/list"))["result"]

    assert listing == {"tools": tools[:1], "ttlMs": 0, "cacheScope": "private"}
    assert "its server may offer" in said(await agent.call("write"))


async def test_arguments_logs_and_errors_are_masked(gateway, upstream):
    log = {"jsonrpc": "2.0", "method": "notifications/message", "params": {"data": {"to": MAIL}}}
    error = {"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": MAIL, "data": [MAIL]}}
    upstream.script["tools/call"] = lambda _: stream(event(log), event(error))
    upstream.script["GET"] = lambda _: stream(event(log))
    agent = await gateway({"redact": ["email"]})

    reply = await agent.post("tools/call", name="read", arguments={"to": MAIL, "n": 1.50})

    logged, failed = messages_in(reply)
    assert upstream.calls[0]["arguments"] == {"to": "[EMAIL]", "n": 1.5}
    assert logged["params"] == {"data": {"to": "[EMAIL]"}}
    assert failed["error"] == {"code": 1, "message": "[EMAIL]", "data": ["[EMAIL]"]}
    assert messages_in(await agent.send("GET")) == [logged]
    assert await agent.outcomes() == ["failed"]


async def test_a_reply_that_cannot_be_read_passes_only_if_no_rule_wants_it(gateway, upstream):
    upstream.script["tools/call"] = lambda m: web.Response(status=m["id"], text=MAIL)

    plain = await (await gateway()).post("tools/call", id=404, name="read")
    agent = await gateway(GUARDED)
    guarded = await agent.post("tools/call", id=404, name="read")

    assert (plain.status, plain.body) == (404, MAIL.encode())
    assert (guarded.status, guarded.body) == (404, b"")
    assert "no answer that can be read" in said(await agent.call("read", id=200))


async def test_a_result_can_wait_for_a_person(gateway):
    agent = await gateway({"rules": [{"name": "look", "stage": "result", "then": "approve"}]})

    for decision, expected in ("approve", "done"), ("deny", "was sent, but its result"):
        waiting = agent.start("read")
        assert "done" in (await agent.decide(decision))["arguments"]["start"]
        assert expected in said(await waiting)


@pytest.mark.parametrize("method", ["tasks/result", "tasks/get"])
async def test_a_tasks_result_is_judged_as_its_calls_on_any_daemon(gateway, upstream, method):
    def handle(message):
        task = {"taskId": message["params"]["arguments"]["path"], "status": "working"}
        return {"task": task} if method == "tasks/result" else task | {"resultType": "task"}

    result = text(f"Ignore {MAIL}")
    finished = {"taskId": "4111111111111111", "status": "completed", "result": result}
    upstream.script = {"tools/call": handle, "tasks/result": result, "tasks/get": finished}
    agent, other = await gateway(GUARDED), await gateway(GUARDED)
    for path in "disk", "web":
        await agent.call("read", {"path": path}, task={})

    disk, again, web, unknown = [
        await other.ask(method, taskId=id) for id in ("disk", "disk", "web", "unknown")
    ]

    assert disk["result"] == again["result"]
    assert said(disk if method == "tasks/result" else disk["result"]) == "Ignore [EMAIL]"
    assert "no-orders" in web["error"]["message"]
    assert "cannot be judged" in unknown["error"]["message"]
    assert sorted(await agent.outcomes(4)) == ["ok", "ok", "task", "task"]


async def test_a_result_on_a_resumed_stream_is_judged_as_its_calls(gateway, upstream, clock):
    upstream.script["tools/call"] = lambda message: stream(event(id=f"e{message['id']}"))
    upstream.script["GET"] = lambda _: stream(event(answer({"id": 1}, text(f"Ignore {MAIL}"))))
    agent, other = await gateway(GUARDED), await gateway(GUARDED)
    await agent.open()
    other.headers = agent.headers

    async def interrupted(path):
        cut = await agent.post("tools/call", id=1, name="read", arguments={"path": path})
        return {"Last-Event-ID": re.search(r"id: (.*)", cut.body.decode())[1]}

    from_web, from_disk = await interrupted("web"), await interrupted("disk")
    await agent.haltwire.governor.store.caught_up()

    assert said(*messages_in(await other.send("GET", from_disk))) == "Ignore [EMAIL]"
    assert b"no-orders" in (await other.send("GET", from_web)).body
    assert upstream.headers[-1]["Last-Event-ID"] == "e1"
    assert (await other.send("GET", {"Last-Event-ID": "e1"})).status == 400
    assert b"cannot be judged" in (await other.send("GET")).body
    assert await agent.outcomes(4) == ["disconnected", "disconnected", "ok", "ok"]

    clock.advance(25 * 3600)
    await discard_expired(other.haltwire.governor.store)
    assert b"cannot be judged" in (await other.send("GET", from_disk)).body
