"""Tool calls in a model's reply, judged on their way through the proxy."""

import asyncio

from haltwire.testing import Reply, ToolCall
from tests.support.client import until
from tests.support.wires import every_wire, plain_and_streamed

POLICY = {
    "name": "default",
    "approvalPolicy": {"requireFor": [{"tool": "deploy"}]},
    "rules": [
        {"name": "no-wipe", "tool": "shell", "when": 'args.command.contains("rm")', "then": "block"}
    ],
}


async def pending(haltwire):
    return (await haltwire.request("GET", "/v1/approvals?status=pending")).json


@every_wire
@plain_and_streamed
async def test_a_blocked_call_never_arrives_and_its_sibling_does(haltwire, provider, wire, stream):
    await haltwire.operator.request("POST", "/v1/policies", json=POLICY)
    calls = [ToolCall("shell", {"command": "rm"}), ToolCall("shell", {"command": "pwd"})]
    provider.script = lambda _: Reply("On it.", tool_call=calls)

    answer = await haltwire.call(wire, "run", stream=stream)

    assert b"haltwire blocked the call" in answer.body and b"pwd" in answer.body
    assert b'"rm' not in answer.body
    recorded = (await haltwire.request("GET", "/v1/runs/run/tool-calls")).json
    assert [(c["status"], c["rule"]) for c in recorded] == [
        ("blocked", "no-wipe"),
        ("approved", ""),
    ]


@every_wire
@plain_and_streamed
async def test_a_retry_gets_the_held_reply_even_after_a_restart(start, provider, wire, stream):
    haltwire = await start()
    await haltwire.operator.request("POST", "/v1/policies", json=POLICY)
    provider.script = lambda _: Reply("Shipping.", tool_call=ToolCall("deploy", {"to": "prod"}))
    first = asyncio.create_task(haltwire.call(wire, "run", stream=stream))
    await until(lambda: pending(haltwire))
    await haltwire.stop()
    assert b"prod" not in (await first).body

    haltwire = await start()
    retry = asyncio.create_task(haltwire.call(wire, "run", stream=stream))
    await haltwire.operator.request("POST", "/v1/runs/run/approve", json={"decision": "approve"})

    assert b"prod" in (await retry).body
    assert len(provider.calls) == 1
