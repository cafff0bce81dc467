"""What governance adds to an Agent-RT run of one tool. Run it with `python -m bench.agent_rt`.

The same loop runs bare, through haltwire's own client and through `openbox_core`, by turns and
against one real daemon. Its model and its tool answer at once. A run is timed until the last of its
reports has been answered, so nothing is gained by leaving work behind.
"""

import asyncio
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import agent_rt as rt

from bench.policy_file import write_policy
from bench.turns import PAUSE_S, cpu_seconds_of
from haltwire import AsyncClient
from haltwire.adapters.agent_rt import create_governance, create_openbox_agentrt
from haltwire.testing import Daemon, ScriptedProvider

WARM_UP, RUNS = 10, 100
OPERATOR = "made-up-operator-token-for-the-benchmark"
RULE = {"name": "no-wipe", "when": 'prompt.contains("rm -rf")', "then": "block"}
POLICIES = {"no rules": {}, "with rules": {"redact": ["email", "card"], "rules": [RULE]}}
AGENT = rt.AgentConfig("bench", "Be brief.", rt.ModelSettings("test-chat"))
PROMPT = [rt.ModelMessage("user", (rt.ContentPart("text", "What is the weather in Oslo?"),))]


class _Model:
    name = "openai"

    async def complete(self, request: rt.ModelRequest) -> rt.ModelResponse:
        call = rt.ToolCall("call", "weather", {"city": "Oslo"})
        calls = () if request.messages[-1].role == "tool" else (call,)
        message = rt.ModelMessage("assistant", (rt.ContentPart("text", "Sunny."),), calls)
        return rt.ModelResponse(message, "test-chat", rt.ModelUsage(50, 10, 60))


async def _weather(*_: object) -> str:
    return "Sunny."


async def _cost(loop: Any, daemon: Daemon) -> tuple[float, float]:
    """Milliseconds of waiting, and of CPU in this process and the daemon together."""
    cpu_before_s, start_s = (
        time.process_time() + cpu_seconds_of(daemon.process.pid),
        time.perf_counter(),
    )
    result = await loop.run(AGENT, PROMPT)
    elapsed_s = time.perf_counter() - start_s
    if (result.termination_reason, result.tool_calls) != ("completed", 1):
        raise RuntimeError(f"The run went wrong: {result}")
    await asyncio.sleep(PAUSE_S)
    used_s = time.process_time() + cpu_seconds_of(daemon.process.pid) - cpu_before_s
    return 1000 * elapsed_s, 1000 * used_s


async def _measure(title: str, daemon: Daemon) -> None:
    registry = rt.ToolRegistry()
    registry.register(rt.ToolDefinition("weather", "Now.", {"type": "object"}), handler=_weather)
    bare = rt.AgentLoop(_Model(), tool_registry=registry)
    async with AsyncClient(daemon.url, OPERATOR) as operator:
        key = await operator.request("POST", "/v1/keys", {"name": "bench", "openbox": True})
    async with (
        await create_governance(api_url=daemon.url, api_key=key["token"]) as own,
        await create_openbox_agentrt(api_url=daemon.url, api_key=key["token"]) as openbox,
    ):
        loops = bare, own.govern_loop(bare), openbox.govern_loop(bare)
        turns = [[await _cost(loop, daemon) for loop in loops] for _ in range(WARM_UP + RUNS)]
    for place, measure in enumerate(("time", "CPU")):
        alone, ours, theirs = (median(t[way][place] for t in turns[WARM_UP:]) for way in range(3))
        print(
            f"{title:<11} {measure:<5} haltwire {ours - alone:6.2f} ms  openbox_core "
            f"{theirs - alone:6.2f} ms  ratio {(ours - alone) / (theirs - alone):.2f}"
        )


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ScriptedProvider() as provider:
        for title, policy in POLICIES.items():
            settings = write_policy(Path(folder, "haltwire.yaml"), policy)
            with Daemon(provider, settings | {"HALTWIRE_OPERATOR_TOKEN": OPERATOR}) as daemon:
                await _measure(title, daemon)


if __name__ == "__main__":
    asyncio.run(main())
