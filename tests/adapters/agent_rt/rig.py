"""Either back end, against a real haltwire. OpenBox's events pass a relay that notes them."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from aiohttp import web
from openbox_core import errors as core

from haltwire import sdk
from haltwire.adapters.agent_rt import create_governance, create_openbox_agentrt
from tests.adapters.agent_rt.agents import AGENT, acted, asking, loop_of
from tests.support.guarding import decide, govern, pending

on_openbox = pytest.mark.parametrize("back_end", ["openbox"], ids=[""])
on_haltwire = pytest.mark.parametrize("back_end", ["haltwire"], ids=[""])

ERRORS = {
    "haltwire": SimpleNamespace(
        block=sdk.Blocked,
        halt=sdk.Halted,
        denial=sdk.Denied,
        timeout=sdk.ApprovalTimeout,
        outage=sdk.Unreachable,
        bad_key=sdk.ApiError,
        unmaskable=sdk.Blocked,
    ),
    "openbox": SimpleNamespace(
        block=core.GovernanceBlockedError,
        halt=core.GovernanceHaltError,
        denial=core.ApprovalRejectedError,
        timeout=core.ApprovalTimeoutError,
        outage=core.GovernanceAPIError,
        bad_key=core.OpenBoxAuthError,
        unmaskable=core.GuardrailsValidationError,
    ),
}
BLOCK, HALT = {"verdict": "block", "reason": "No."}, {"verdict": "halt", "reason": "Stop."}
ONE_TOOL_RUN = [
    *("WorkflowStarted", "SignalReceived", "start llm_call", "end llm_call", "start work"),
    *("end work", "start llm_call", "end llm_call", "WorkflowCompleted"),
]


def masking(redacted):
    return {"verdict": "allow", "guardrails_result": {"redacted_input": redacted}}


def name_of(event):
    verb = {"ActivityStarted": "start", "ActivityCompleted": "end"}.get(event["event_type"])
    return f"{verb} {event['activity_type']}" if verb else event["event_type"]


class Relay:
    """`answers` has, by an event's name, what to give in haltwire's stead: a body or a status."""

    def __init__(self, haltwire):
        self.haltwire, self.requests, self.events, self.answers = haltwire, [], [], {}
        self.is_down = False

    @property
    def names(self):
        return list(map(name_of, self.events))

    def named(self, name):
        return [event for event in self.events if name_of(event) == name]

    async def serve(self, request):
        self.requests.append(request)
        body, answer = await request.read(), None
        if request.path.endswith("evaluate"):
            self.events.append(event := json.loads(body))
            answer = await acted(self.answers.get(name_of(event)))
        elif request.path.endswith("approval"):
            answer = await acted(self.answers.get("poll"))
        if self.is_down or type(answer) is int:
            return web.Response(status=answer or 503)
        if isinstance(answer, dict):
            return web.json_response(answer)
        headers = {name: text for name, text in request.headers.items() if name != "Host"}
        real = await self.haltwire.request(request.method, request.path, data=body, headers=headers)
        return web.Response(status=real.status, body=real.body, content_type="application/json")


class Rig:
    def __init__(self, back_end, haltwire, relay, key):
        self.haltwire, self.relay, self.key = haltwire, relay, key
        self.errors, self.is_openbox = ERRORS[back_end], back_end == "openbox"
        self.create = create_openbox_agentrt if self.is_openbox else create_governance
        self.url = relay.url if self.is_openbox else haltwire.url
        self.made = []

    async def governance(self, **options):
        usual = {"api_url": self.url, "api_key": self.key, "validate": False}
        if self.is_openbox:
            usual["approval_poll_interval_seconds"] = 0.02
        self.made.append(governance := await self.create(**usual | options))
        return governance

    async def governed(self, loop=None, **options):
        return (await self.governance(**options)).govern_loop(loop or loop_of())

    async def play(self, loop=None, prompt="Hello", options=None, **keywords):
        governed = await self.governed(loop, **options or {})
        return await governed.run(AGENT, asking(prompt), **keywords)

    def start(self, *args, **kwargs):
        return asyncio.create_task(self.play(*args, **kwargs))

    async def rules(self, *rules, **fields):
        await govern(self.haltwire, *rules, **fields)

    async def pending(self):
        return (await pending(self.haltwire))[0]

    async def decide(self, decision="approve"):
        await decide(self.haltwire, await self.pending(), decision)

    async def approvals(self, status):
        return await self.get("/v1/approvals", status=status)

    async def get(self, path, **query):
        return (await self.haltwire.operator.get(path, **query)).json

    async def record(self):
        """The one run that there is, once all has been reported."""
        await self.close()
        (run,) = await self.get("/v1/runs")
        return run

    async def read(self, what):
        return await self.get(f"/v1/runs/{(await self.record())['id']}/{what}")

    async def ending(self):
        run = await self.record()
        return run["status"], run["endReason"]

    async def go_down(self):
        if self.is_openbox:
            self.relay.is_down = True
        else:
            await self.haltwire.stop()

    async def close(self):
        for governance in self.made:
            await governance.aclose()
