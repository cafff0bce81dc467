"""What the operator and the approver do in a test of policy, and the turns of a conversation."""

import asyncio
import json

from haltwire.testing import Reply, ToolCall
from tests.support import approvals
from tests.support.client import until
from tests.support.control import events
from tests.support.wires import CHAT, RESPONSES

ASK_TO_DEPLOY = {"approvalPolicy": {"requireFor": [{"tool": "deploy"}]}}
DEPLOY = ToolCall("deploy", {"to": "prod"})
SHIPPING = Reply("Shipping.", tool_call=DEPLOY)
DEPLOYED = [("deploy", {"to": "prod"})]


def rule(then, **fields):
    return {"name": f"{then}-rule", "then": then, **fields}


def shell(command):
    return ToolCall("shell", {"command": command})


async def govern(haltwire, *rules, name="default", **fields):
    answer = await haltwire.operator.post("/v1/policies", name=name, rules=rules, **fields)
    assert answer.status == 200, answer.body


async def pending(haltwire, count=1):
    """The pending approvals, once there are this many."""

    async def listed():
        found = (await haltwire.operator.get("/v1/approvals", status="pending")).json
        return len(found) == count and found

    return await until(listed)


async def decide(haltwire, approval, decision="approve", **fields):
    answer = await approvals.decide(haltwire.operator, approval, decision, **fields)
    assert answer.status == 200, answer.body


async def waiting(haltwire, request):
    """The task of a request that has come to wait for a person, and its approval."""
    task = asyncio.create_task(request)
    (approval,) = await pending(haltwire)
    await until(haltwire.governor.approvals.has_waiters.is_set)
    return task, approval


async def abandoned(haltwire, request):
    """The approval of a request whose client has given up waiting."""
    task, approval = await waiting(haltwire, request)
    task.cancel()
    await until(lambda: not haltwire.governor.guarded)
    return approval


async def tool_calls(haltwire, run, *fields):
    calls = (await haltwire.operator.get(f"/v1/runs/{run}/tool-calls")).json
    return [tuple(call.get(field) for field in fields) for call in calls]


async def details(haltwire, run, kind):
    return [event["detail"] for event in await events(haltwire.operator, run, kind)]


def conversation(wire, *rounds):
    """A question, then for each `(call, result)` a turn of the model's and the tool's answer."""
    turns = [{"role": "user", "content": "Go on."}]
    for number, (call, result) in enumerate(rounds):
        id, function = f"c{number}", {"name": call.name, "arguments": json.dumps(call.arguments)}
        if wire is CHAT:
            made = {"id": id, "type": "function", "function": function}
            turns.append({"role": "assistant", "tool_calls": [made]})
            turns.append({"role": "tool", "tool_call_id": id, "content": result})
        elif wire is RESPONSES:
            turns.append({"type": "function_call", "call_id": id, **function})
            turns.append({"type": "function_call_output", "call_id": id, "output": result})
        else:
            use = {"type": "tool_use", "id": id, "name": call.name, "input": call.arguments}
            answer = {"type": "tool_result", "tool_use_id": id, "content": result}
            turns.append({"role": "assistant", "content": [use]})
            turns.append({"role": "user", "content": [answer]})
    return turns


def results_sent(received):
    """The tool results that reached the provider in one request."""
    turns = received.json.get("messages") or received.json["input"]
    blocks = [b for turn in turns if isinstance(turn.get("content"), list) for b in turn["content"]]
    return [
        item.get("output", item.get("content"))
        for item in (*turns, *blocks)
        if item.get("role") == "tool" or item.get("type") in ("function_call_output", "tool_result")
    ]
