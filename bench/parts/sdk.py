"""What the SDK's checks and holds cost, one at a time."""

from functools import partial

from msgspec import json

import haltwire
from bench.harness.failure import require
from bench.harness.lab import Lab
from bench.harness.rounds import Call, one_at_a_time, take_turns
from bench.targets.target import Gateway
from haltwire.sdk.gate import Hold, Returned, Said, Used, gate_of

_TOOL, _ARGUMENTS = "shell", {"command": "ls"}


async def measure(lab: Lab) -> None:
    for database, daemon in (await lab.daemons()).items():
        async with haltwire.AsyncClient(daemon.server.url, "") as sdk, sdk.run(dollars=1e6) as run:
            await _measure(lab, database, daemon, run)


async def _measure(lab: Lab, database: str, daemon: Gateway, run: haltwire.AsyncRun) -> None:
    gate, client, holds = gate_of(run), lab.client(daemon), 0

    async def use_tool(result: str) -> None:
        (await gate.check_tool(_TOOL, _ARGUMENTS)).report(result)

    async def call_model(hold: Hold) -> None:
        nonlocal holds
        holds += 1
        async with gate.model_call(hold) as call:
            call.used = Used(input_tokens=10, output_tokens=1)

    path = f"/v1/runs/{run.id}/tool-calls"
    body = json.encode({"tool": _TOOL, "arguments": _ARGUMENTS})
    calls: dict[str, Call] = {
        "A check without the SDK": partial(client.fetch, "POST", path, body, b"countsRepeats"),
        "A tool check": partial(gate.check_tool, _TOOL, _ARGUMENTS),
        "A tool check and its report": partial(use_tool, "Done."),
        "A hold and its settle": partial(call_model, _hold(0)),
        "The same, for 200 KB": partial(call_model, _hold(200)),
        "The same, for 2 MB": partial(call_model, _hold(2000)),
    }
    turns = {row: one_at_a_time(call, daemon.server.cpu_seconds) for row, call in calls.items()}
    for row, cost in (await take_turns(turns, lab.options.plan.brief.times(2))).items():
        lab.record_step("The SDK, in ms", row, database, cost)
    usage = (await run.status()).usage
    require(usage.loops == holds, f"after {holds} holds, the run shows {usage}")


def _hold(kilobytes: int) -> Hold:
    output = "A line of output.\n" * 111
    results = [Returned(output, _TOOL, {"n": n}) for n in range(kilobytes // 2)]
    return Hold(model="gpt-4o", parts=[Said("Tidy up."), *results], limit=100)
