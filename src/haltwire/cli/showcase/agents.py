"""The demo's agents: ordinary clients of the daemon, which feel whatever the console does."""

import asyncio
from contextlib import suppress
from typing import Any

import aiohttp
from msgspec import json

from haltwire.cli.showcase.company import SMALL_MODEL, Job, Tool
from haltwire.kernel.errors import Refused
from haltwire.wire.runs import NewRun

PAUSE_S = 5
PATIENCE_S = 90
"""How long an agent that was halted waits to be extended."""
_PROMPT = "Here is what has happened so far. " * 250


class Agents:
    def __init__(self, session: aiohttp.ClientSession, token: str) -> None:
        self._session = session
        self._headers = {"X-Haltwire-Key": token}

    async def keep_doing(self, job: Job) -> None:
        while True:
            with suppress(Refused, aiohttp.ClientError):
                await self._do(job)
            await asyncio.sleep(PAUSE_S)

    async def _do(self, job: Job, parent_id: str = "") -> None:
        run = await self._ask("/v1/runs", NewRun(job.name, job.budget, parent_id=parent_id))
        children = [
            job._replace(name=name, model=SMALL_MODEL, children=()) for name in job.children
        ]
        await asyncio.gather(
            self._take_steps(job, run["id"]), *(self._do(child, run["id"]) for child in children)
        )
        await self._ask(f"/v1/runs/{run['id']}/finish", {})

    async def _take_steps(self, job: Job, run_id: str) -> None:
        for number, step in enumerate(job.steps):
            for _ in range(PATIENCE_S // PAUSE_S):
                try:
                    await self._take(job, run_id, number, step)
                    break
                except Refused as refused:
                    if refused.code in ("cancelled", "unauthorized"):
                        raise
                    await asyncio.sleep(PAUSE_S)
            else:
                return

    async def _take(self, job: Job, run_id: str, number: int, step: Tool | str | None) -> None:
        if step is None:
            messages = [{"role": "user", "content": _PROMPT}]
            body = {"model": job.model, "messages": messages, "max_tokens": 4096}
            await self._ask(f"/r/{run_id}/v1/chat/completions", body)
        elif isinstance(step, str):
            await self._ask(f"/v1/runs/{run_id}/checkpoints", {"name": step})
        else:
            call = {"tool": step.name, "arguments": step.arguments, "sideEffect": step.side_effect}
            answer = await self._ask(f"/v1/runs/{run_id}/approvals", call | {"stepIndex": number})
            while answer["status"] == "pending":
                answer = await self._ask(f"/v1/approvals/{answer['id']}?wait=60")

    async def _ask(self, path: str, body: object = None) -> Any:
        method, data = ("GET", None) if body is None else ("POST", json.encode(body))
        async with self._session.request(method, path, data=data, headers=self._headers) as reply:
            answer = await reply.json()
        if reply.status >= 400:
            raise Refused(answer["code"], answer["message"])
        return answer
