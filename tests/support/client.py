"""A small async client of haltwire, which reads dollars as exact decimals."""

import asyncio
import copy
import inspect
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from urllib.parse import quote


@dataclass
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def json(self):
        return json.loads(self.body, parse_float=Decimal)

    @property
    def code(self):
        return self.json["code"]

    @property
    def message(self):
        return self.json.get("error", self.json)["message"]


class Client:
    def __init__(self, session, url, operator_token=None):
        self.session = session
        self.url = url
        self.operator_token = operator_token
        self.headers = {}

    def using(self, token):
        """A client of the same daemon that sends this token with every request."""
        client = copy.copy(self)
        client.headers = {"X-Haltwire-Key": token} if token else {}
        return client

    @property
    def operator(self):
        assert self.operator_token, "this client was not told the operator's token"
        return self.using(self.operator_token)

    async def request(self, method, path, *, headers=None, **options):
        options["headers"] = self.headers | (headers or {})
        async with self.session.request(method, self.url + path, **options) as reply:
            return Answer(reply.status, reply.headers, await reply.read())

    async def get(self, path, **query):
        return await self.request("GET", path, params=query)

    async def post(self, path, **body):
        return await self.request("POST", path, json=body)

    async def new_key(self, name, **fields):
        """A client that holds a new key. The first one ends access without a key."""
        answer = await self.operator.post("/v1/keys", name=name, **fields)
        assert answer.status == 201, answer.body
        return self.using(answer.json["token"])

    async def call(self, wire, run=None, *, headers=None, query="", **fields):
        headers = ({"X-Haltwire-Run-Id": run} if run else {}) | (headers or {})
        return await self.request(
            "POST", wire.path + query, json=wire.body(**fields), headers=headers
        )

    def stream(self, wire, run, **fields):
        """The open response, for a test that reads it by degrees."""
        body = wire.body(stream=True, **fields)
        return self.session.post(
            self.url + wire.path, json=body, headers=self.headers | {"X-Haltwire-Run-Id": run}
        )

    async def new_run(self, **budget):
        answer = await self.request("POST", "/v1/runs", json={"budget": budget or {"dollars": 1}})
        assert answer.status == 201, answer.body
        return answer.json["id"]

    async def run(self, run):
        return (await self.request("GET", f"/v1/runs/{quote(run, safe='')}")).json

    async def usage(self, run):
        return (await self.run(run))["usage"]

    async def ledger(self, run):
        return (await self.request("GET", f"/v1/runs/{quote(run, safe='')}/ledger")).json

    async def cancel(self, run):
        return await self.request("POST", f"/v1/runs/{run}/cancel")


async def until(condition, seconds=30):
    """Wait for a function, plain or async, to give something true, and give that."""
    give_up = time.monotonic() + seconds
    while True:
        value = condition()
        if value := (await value if inspect.isawaitable(value) else value):
            return value
        assert time.monotonic() < give_up, "the condition never came true"
        await asyncio.sleep(0.01)
