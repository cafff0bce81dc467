"""Steps that many tests of the control plane share."""

import asyncio
from collections import Counter
from contextlib import asynccontextmanager

from haltwire.testing import Reply
from tests.support import approvals
from tests.support.client import until
from tests.support.wires import CHAT


async def open_run(client, **body):
    answer = await client.post("/v1/runs", **body)
    assert answer.status == 201, answer.body
    return answer.json["id"]


async def run_token(client, run):
    """A client that holds a token for this run alone."""
    return client.using((await client.post(f"/v1/runs/{run}/tokens")).json["token"])


async def ask(client, run):
    """The id of a new pending approval."""
    approval = await approvals.ask(client, run)
    assert approval["status"] == "pending", approval
    return approval["id"]


async def standing(client, run):
    shown = await client.run(run)
    return shown["status"], shown["haltReason"]


async def events(client, run, kind):
    return [e for e in (await client.get(f"/v1/runs/{run}/events")).json if e["kind"] == kind]


async def outcomes(calls):
    """Make the calls all at once, and count "ok" and each refusal's code."""
    answers = await asyncio.gather(*calls)
    return Counter("ok" if answer.status == 200 else answer.code for answer in answers)


@asynccontextmanager
async def endless_stream(client, provider, run):
    """A stream that is under way, and would run for minutes. Gives the task of its answer."""
    provider.script, before = Reply(output_tokens=16_000, gap_s=0.02), len(provider.calls)
    call = asyncio.create_task(client.call(CHAT, run, stream=True, limit=16_000))
    await until(lambda: any(c.dollars > CHAT.cost(20, 2) for c in provider.calls[before:]))
    provider.script = Reply()
    try:
        yield call
    finally:
        call.cancel()
