"""What OpenBox's events cost, and what governance adds to an Agent-RT run of one tool."""

from functools import partial
from itertools import count
from typing import Any
from uuid import uuid4

import agent_rt as rt
from msgspec import Raw, json

from bench.harness.failure import require
from bench.harness.lab import Lab
from bench.harness.rounds import Turn, one_at_a_time, take_turns
from bench.targets.haltwire import AS_OPERATOR
from bench.targets.target import Gateway
from haltwire.adapters.agent_rt import create_governance, create_openbox_agentrt

_RULE = {"name": "no-wipe", "when": 'prompt.contains("rm -rf")', "then": "block"}
_ROOMY = {"budget": {"dollars": 1_000_000, "loops": 1_000_000}}
_POLICIES = [
    {"name": "plain", **_ROOMY},
    {"name": "rules", "redact": ["email", "card"], "rules": [_RULE], **_ROOMY},
]
_SIZES = {"Small": 1, "100 KB": 4_500, "1 MB": 45_000}
_USAGE = {"llm_model": "gpt-4o", "input_tokens": 50, "output_tokens": 10}
_AGENT = rt.AgentConfig("bench", "Be brief.", rt.ModelSettings("gpt-4o"))
_PROMPT = [rt.ModelMessage("user", (rt.ContentPart("text", "What is the weather in Oslo?"),))]


async def measure(lab: Lab) -> None:
    for database, daemon in (await lab.daemons(policies=_POLICIES)).items():
        for label, policy in (("no rules", "plain"), ("with rules", "rules")):
            new = {"name": policy, "policy": policy, "openbox": True}
            token = (await lab.client(daemon, AS_OPERATOR).json("POST", "/v1/keys", new))["token"]
            await _events(lab, f"{label}, {database}", daemon, token)
            await _runs(lab, f"{database}, {label}", daemon, token)


async def _events(lab: Lab, label: str, daemon: Gateway, token: str) -> None:
    client, serials = lab.client(daemon, {"Authorization": f"Bearer {token}"}), count()

    def turn(kind: str, start: object, **end: object) -> Turn:
        common = {"workflow_id": "bench", "run_id": uuid4().hex, "activity_type": kind}
        events = (
            {**common, "event_type": "ActivityStarted", "activity_input": [start]},
            {**common, "event_type": "ActivityCompleted", **end},
        )

        async def activity() -> None:
            named = {"activity_id": f"activity-{next(serials)}"}
            for event in events:
                answer = await client.json("POST", "/api/v1/governance/evaluate", event | named)
                require(answer["verdict"] == "allow", f"an event was answered with {answer}")

        return one_at_a_time(activity, daemon.server.cpu_seconds)

    table = lab.table("The start and the end of an OpenBox activity, in ms")
    for size, sentences in _SIZES.items():
        text = Raw(json.encode("All work and no play. " * sentences))
        turns = {
            "A model call": turn("llm_call", {"prompt": text}, result=_USAGE),
            "A tool call": turn("read", {"path": "notes.txt"}, activity_output=text),
        }
        for row, cost in (await lab.compare(turns)).items():
            table(f"{row}, {label}", size, cost.elapsed_ms)


class _Model:
    name = "openai"

    async def complete(self, request: rt.ModelRequest) -> rt.ModelResponse:
        call = rt.ToolCall("call", "weather", {"city": "Oslo"})
        calls = () if request.messages[-1].role == "tool" else (call,)
        message = rt.ModelMessage("assistant", (rt.ContentPart("text", "Sunny."),), calls)
        return rt.ModelResponse(message, "gpt-4o", rt.ModelUsage(50, 10, 60))


async def _weather(*_: object) -> str:
    return "Sunny."


async def _run(loop: Any) -> None:
    result = await loop.run(_AGENT, _PROMPT)
    is_whole = (result.termination_reason, result.tool_calls) == ("completed", 1)
    require(is_whole, f"the run went wrong: {result.termination_reason}")


async def _runs(lab: Lab, row: str, daemon: Gateway, token: str) -> None:
    """A run lasts until the last of its reports has been answered."""
    registry = rt.ToolRegistry()
    registry.register(rt.ToolDefinition("weather", "Now.", {"type": "object"}), handler=_weather)
    bare, server = rt.AgentLoop(_Model(), tool_registry=registry), daemon.server
    async with (
        await create_governance(api_url=server.url, api_key=token) as own,
        await create_openbox_agentrt(api_url=server.url, api_key=token) as openbox,
    ):
        loops = bare, own.govern_loop(bare), openbox.govern_loop(bare)
        turns = (one_at_a_time(partial(_run, loop), server.cpu_seconds) for loop in loops)
        costs = await take_turns(dict(enumerate(turns)), lab.options.plan.brief.times(3))
    ours, theirs = (costs[way].less(costs[0]) for way in (1, 2))
    table = lab.table("Added to an Agent-RT run of one tool")
    table(row, "haltwire's client, ms", ours.elapsed_ms)
    table(row, "`openbox_core`, ms", theirs.elapsed_ms)
    table(row, "Ratio", ours.over(theirs).elapsed_ms)
