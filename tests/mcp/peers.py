"""A scripted MCP server on loopback, and a client that sends exactly what a test says."""

import asyncio
import json
import sys
from itertools import count
from pathlib import Path

from aiohttp import web

from tests.support.client import until

HERE = Path(__file__).parent
PARROT = {"command": sys.executable, "args": [str(HERE / "parrot.py")]}
SERVER = [PARROT["command"], *PARROT["args"]]
STATELESS = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}


def call(id, name):
    message = {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name}}
    return json.dumps(message) + "\n"


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def said(reply):
    return reply["result"]["content"][0]["text"]


def answer(message, result):
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}


def event(message=None, id=""):
    data = json.dumps(message) if message else ""
    return f"id: {id}\r\n" * bool(id) + f"data: {data}\r\n\r\n"


def stream(*events):
    return web.Response(text="".join(events), content_type="text/event-stream")


def messages_in(reply):
    if "event-stream" not in reply.headers["Content-Type"]:
        return [json.loads(reply.body)]
    lines = reply.body.decode().splitlines()
    return [json.loads(line[6:]) for line in lines if line.startswith("data: {")]


class Upstream:
    """`script` maps a method, or GET, to a result or to a function that gives one or a response."""

    def __init__(self):
        self.script = {"tools/call": text("done")}
        self.seen = []
        self.headers = []
        self.bodies = []

    @property
    def calls(self):
        return [message["params"] for message in self.seen if message["method"] == "tools/call"]

    async def hang(self, message):
        await asyncio.Event().wait()

    async def handle(self, request):
        self.bodies.append(body := await request.read())
        self.seen.append(message := json.loads(body) if body else {"method": request.method})
        self.headers.append(request.headers)
        result = self.script.get(message["method"], {})
        if callable(result):
            result = result(message)
            result = await result if asyncio.iscoroutine(result) else result
        if isinstance(result, web.Response):
            return result
        if "id" not in message:
            return web.Response(status=202)
        session = {"Mcp-Session-Id": "s1"} if message["method"] == "initialize" else {}
        return web.json_response(answer(message, result), headers=session)


class Agent:
    def __init__(self, haltwire, path="/mcp/box", run="job"):
        self.haltwire = haltwire
        self.path = f"/r/{run}{path}"
        self.run = run
        self.headers = {"Accept": "application/json, text/event-stream"}
        self._ids = count(1)

    def send(self, verb="POST", headers=None, **options):
        headers = self.headers | (headers or {})
        return self.haltwire.request(verb, self.path, headers=headers, **options)

    def post(self, method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        if not method.startswith("notifications/"):
            message["id"] = id or next(self._ids)
        return self.send(json=message)

    async def ask(self, method, **params):
        return messages_in(await self.post(method, **params))[-1]

    def call(self, name, arguments=None, **params):
        return self.ask("tools/call", name=name, arguments=arguments or {}, **params)

    def start(self, *call, **params):
        return asyncio.create_task(self.call(*call, **params))

    async def open(self, **params):
        reply = await self.post("initialize", **params)
        self.headers["Mcp-Session-Id"] = reply.headers["Mcp-Session-Id"]
        return messages_in(reply)[-1]

    async def approvals(self, status="pending"):
        return (await self.haltwire.operator.get("/v1/approvals", status=status)).json

    async def decide(self, decision="approve"):
        (approval,) = await until(self.approvals)
        path = f"/v1/runs/{self.run}/approve"
        decided = await self.haltwire.operator.post(
            path, decision=decision, approvalId=approval["id"]
        )
        assert decided.status == 200, decided.body
        return approval

    async def record(self, kind):
        await self.haltwire.governor.store.caught_up()
        events = (await self.haltwire.operator.get(f"/v1/runs/{self.run}/events")).json
        return [event["detail"] for event in events if event["kind"] == kind]

    async def outcomes(self, at_least=1):
        async def enough():
            found = [detail["outcome"] for detail in await self.record("tool_result")]
            return len(found) >= at_least and found

        return await until(enough)
