"""What a daemon is put through, over HTTP alone, to leave a row in every table of its ledger."""

import asyncio
from base64 import b64encode
from datetime import UTC, datetime
from hashlib import sha256

from aiohttp import web
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from haltwire.testing import Reply, ToolCall
from tests.openbox.agent import DID, EVALUATE, PUBLIC_KEY, SEED, Agent
from tests.support.client import until
from tests.support.wires import CHAT, MESSAGES, RESPONSES

POLICY = {
    "name": "careful",
    "redact": ["email"],
    "unattended": ["build"],
    "repeatLimit": 5,
    "rules": [
        {"name": "no-wipe", "tool": "shell", "when": 'args.command == "rm"', "then": "block"},
        {"name": "ask", "tool": "deploy", "then": "approve", "reason": "Ask first."},
        {"name": "private", "when": 'result.contains("private")', "then": "block"},
    ],
}
REQUESTS = {"recorded": CHAT.body("Say hello."), "held": CHAT.body("Deploy.")}
"""Those that open a reply in the ledger when they are sent again."""


def script(request):
    if b"Deploy." in request.body:
        return Reply("", tool_call=ToolCall("deploy", {"to": "production"}))
    if b"Clean up." in request.body:
        return Reply("", tool_call=ToolCall("shell", {"command": "rm"}))
    return Reply("Héllo.", delay_s=600 if b"Think." in request.body else 0)


async def neighbours(request):
    """A webhook's receiver that is down, and an MCP server whose tool needs more input."""
    if request.path != "/mcp":
        return web.Response(status=503)
    result = {"resultType": "input_required", "requestState": "theirs"}
    return web.json_response({"jsonrpc": "2.0", "id": 1, "result": result})


async def done(answering):
    answer = await answering
    assert answer.status < 300, answer.body
    return answer.json


async def tell(haltwire, provider, version):
    """Gives what a test needs in order to go on, and the call that is still in flight."""
    operator = haltwire.operator
    await done(operator.post("/v1/policies", **POLICY))
    await done(operator.post("/v1/teams", name="research", monthlyDollars=500))
    await operator.new_key("gone")
    await done(operator.request("DELETE", "/v1/keys/gone"))
    agent = await operator.new_key("ada", team="research", policy="careful", dailyDollars=20)

    async def open_run(name, **fields):
        fields = {"name": name, "budget": {"dollars": 1}} | fields
        return (await done(agent.post("/v1/runs", **fields)))["id"]

    parent = await open_run("parent", metadata={"customer": "Zoë's"})
    child = await open_run("child", parentId=parent)
    await done(agent.call(MESSAGES, child, prompt="Write to ada@example.com."))
    await done(agent.call(RESPONSES, parent, prompt="Clean up."))
    await done(agent.post(f"/v1/runs/{parent}/steps"))
    await done(agent.post(f"/v1/runs/{parent}/checkpoints", name="drafted", payload={"page": 2}))
    await done(agent.post(f"/v1/runs/{child}/finish", status="failed", reason="No luck."))
    await done(agent.request("PUT", "/v1/memory/facts", json={"key": "release", "value": "1.2"}))
    token = (await done(agent.post(f"/v1/runs/{parent}/tokens")))["token"]
    for decision in ("approve", "deny"):
        call = {"tool": "deploy", "sideEffect": "write", "arguments": {"to": decision}}
        asked = await done(agent.post(f"/v1/runs/{parent}/approvals", **call))
        await done(
            operator.post(f"/v1/runs/{parent}/approve", decision=decision, reason="Planned.")
        )
        await done(agent.get(f"/v1/approvals/{asked['id']}"))
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "build"}}
    await done(agent.post(f"/r/{parent}/mcp", **call))

    halted = await open_run("halted", budget={"loops": 1})
    await done(agent.call(CHAT, halted))
    assert (await agent.call(CHAT, halted)).status == 402
    cancelled = await open_run("cancelled")
    await done(operator.post(f"/v1/runs/{cancelled}/extend", dollars=1))
    await done(agent.cancel(cancelled))
    await done(operator.post("/v1/stop", reason="A drill."))
    await done(operator.request("DELETE", "/v1/stop"))

    recorded = await open_run("recorded", record=True)
    await done(agent.post(f"/r/{recorded}{CHAT.path}", **REQUESTS["recorded"]))
    held = await open_run("held")
    waiting = asyncio.create_task(agent.post(f"/r/{held}{CHAT.path}", **REQUESTS["held"]))
    await until(lambda: done(operator.get("/v1/approvals", runId=held)))
    waiting.cancel()

    if version >= (0, 3):
        await use_the_other_doors(haltwire, agent, parent)

    if version >= (0, 4):
        pool = await open_run("pool", pool=True)
        await open_run("follower", parentId=pool, follows=await open_run("followed"))

    crashed = await open_run("crashed")
    in_flight = asyncio.create_task(agent.call(CHAT, crashed, prompt="Think."))
    await until(lambda: b"Think." in provider.calls[-1].body)
    if version >= (0, 3):
        await report_a_call(agent, parent, "cd")  # It is kept, since it may be that call's.
    runs = {"parent": parent, "halted": halted, "recorded": recorded, "held": held}
    tokens = {"key": agent.headers["X-Haltwire-Key"], "run": token}
    return {"runs": runs, "tokens": tokens, "requests": REQUESTS}, in_flight


async def use_the_other_doors(haltwire, agent, parent):
    """The SDK's routes, the console, OTLP and OpenBox's protocol."""
    await done(agent.post(f"/v1/runs/{parent}/tool-calls", tool="build", arguments={}))
    await done(agent.post(f"/v1/runs/{parent}/once", name="notes"))
    await done(
        agent.request("PUT", f"/v1/runs/{parent}/once", json={"name": "notes", "result": [1]})
    )
    await done(agent.post(f"/v1/runs/{parent}/notes", name="reviewed", detail={"by": "ada"}))
    await done(haltwire.operator.post("/v1/console/links"))

    await done(agent.post(f"/r/{parent}/v1/embeddings", model="test-embed", input="Hi"))
    await report_a_call(agent, parent, "ab")

    unsigned = await Agent.new(haltwire, "helper", policy="careful")
    await unsigned.tool("read", "a")
    await unsigned.end("read", "a", result="It is private.")

    bot = await Agent.new(haltwire, publicKey=PUBLIC_KEY, did=DID)
    body = bot.body("ActivityStarted", activity_id="a", activity_type="search", activity_input=[])
    stamp = datetime.now(UTC).isoformat()
    text = "\n".join(("POST", EVALUATE, stamp, "nonce", sha256(body).hexdigest()))
    signature = b64encode(Ed25519PrivateKey.from_private_bytes(SEED).sign(text.encode())).decode()
    proof = {"DID": DID, "Timestamp": stamp, "Nonce": "nonce", "Signature": signature}
    await done(bot.post(EVALUATE, body, **{f"X-OpenBox-Agent-{k}": v for k, v in proof.items()}))


async def report_a_call(agent, run, id):
    attributes = [
        {"key": "gen_ai.request.model", "value": {"stringValue": CHAT.model}},
        {"key": "gen_ai.usage.output_tokens", "value": {"intValue": 100}},
    ]
    span = {"traceId": id * 16, "spanId": id * 8, "attributes": attributes}
    await done(
        agent.post(f"/r/{run}/v1/traces", resourceSpans=[{"scopeSpans": [{"spans": [span]}]}])
    )
