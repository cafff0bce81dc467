"""What the SDK costs: its import, a tool check, a hold, and each adapter on each step.

python -m bench.sdk [--rounds 5] [--history-kb 0] [--frameworks langchain ...]
.envs/crewai/bin/python -m bench.sdk

Each figure is a median over rounds that take turns, against a real daemon with a synced ledger.
"""

import argparse
import asyncio
import http.client
import json
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from statistics import median
from typing import NamedTuple

import psutil
from yarl import URL

import haltwire
from bench.frameworks import FRAMEWORKS, Job
from haltwire.sdk.gate import Hold, Returned, Said, Used, gate_of
from haltwire.testing import Daemon, Reply, ScriptedProvider, ToolCall
from haltwire.testing.script import Received

CHECKS = 100
STEPS = 10

Work = Callable[[], Awaitable[object]]


class Cost(NamedTuple):
    wall_ms: float
    cpu_ms: float
    """Of this process."""
    daemon_cpu_ms: float


class Meter:
    def __init__(self, daemon: Daemon, rounds: int) -> None:
        self._daemon = psutil.Process(daemon.process.pid)
        self._rounds = rounds

    async def compare(self, label: str, count: int, work: Work, base: Work | None = None) -> None:
        """Each of them does `count` of what `label` names."""
        works = [work, base] if base else [work]
        rounds = [[await self._cost(w, count) for w in works] for _ in range(1 + self._rounds)]
        costs = [
            Cost(*map(median, zip(*each, strict=True))) for each in zip(*rounds[1:], strict=True)
        ]
        _show(label, costs[0])
        if base:
            _show("  more than without", Cost(*(a - b for a, b in zip(*costs, strict=True))))

    async def _cost(self, work: Work, count: int) -> Cost:
        before = self._clocks()
        await work()
        return Cost(*(1000 * (b - a) / count for a, b in zip(before, self._clocks(), strict=True)))

    def _clocks(self) -> tuple[float, float, float]:
        return time.perf_counter(), time.process_time(), sum(self._daemon.cpu_times()[:2])


def _show(label: str, figures: tuple[float, ...]) -> None:
    print(f"{label:<44}", *(f"{figure:13.2f}" for figure in figures), flush=True)


def measure_import(label: str, statement: str, rounds: int) -> None:
    clocks = "time.perf_counter(), time.process_time()"
    program = f"import time; a, b = {clocks}; {statement}; c, d = {clocks}; print(c - a, d - b)"
    runs = [subprocess.check_output([sys.executable, "-c", program]).split() for _ in range(rounds)]
    _show(label, tuple(1000 * median(map(float, each)) for each in zip(*runs, strict=True)))


async def measure_checks(meter: Meter, run: haltwire.AsyncRun, url: URL) -> None:
    """The bare trip asks the same of the daemon, from the standard library's client."""
    gate, arguments = gate_of(run), {"command": "ls"}
    body = json.dumps({"tool": "shell", "arguments": arguments}).encode()
    headers = {"Content-Type": "application/json", **run.openai_options()["default_headers"]}

    async def checks() -> None:
        for _ in range(CHECKS):
            await gate.check_tool("shell", arguments)

    async def tools() -> None:
        for _ in range(CHECKS):
            (await gate.check_tool("shell", arguments)).report("Done.")
        await run.status()

    async def bare() -> None:
        with closing(http.client.HTTPConnection(url.host or "", url.port)) as connection:
            for _ in range(CHECKS):
                connection.request("POST", f"/v1/runs/{run.id}/tool-calls", body, headers)
                if b"countsRepeats" not in (answer := connection.getresponse().read()):
                    raise RuntimeError(f"The daemon refused a check: {answer!r}")

    await meter.compare("A tool check, beside a bare round trip", CHECKS, checks, bare)
    await meter.compare("A tool check and its report", CHECKS, tools)


async def measure_holds(meter: Meter, run: haltwire.AsyncRun, kilobytes: int) -> None:
    results = [
        Returned("A line of output.\n" * 111, "shell", {"n": n}) for n in range(kilobytes // 2)
    ]
    hold = Hold(model="test-chat", parts=[Said("Tidy up."), *results], limit=100)

    async def holds() -> None:
        for _ in range(CHECKS // 2):
            async with gate_of(run).model_call(hold) as call:
                call.used = Used(input_tokens=10, output_tokens=1)
        await run.status()

    await meter.compare(f"A hold and its settle, {kilobytes} KB", CHECKS // 2, holds)


async def measure_adapter(
    meter: Meter, client: haltwire.AsyncClient, provider: ScriptedProvider, name: str, prompt: str
) -> None:
    framework = FRAMEWORKS[name]

    def script(_: Received) -> Reply:
        call = ToolCall(framework.tool, {"command": f"echo {len(provider.calls)}"})
        return Reply("On it.", tool_call=call if len(provider.calls) < STEPS else None)

    async def drive(is_governed: bool) -> None:
        provider.calls.clear()
        await framework.drive(Job(provider.url, prompt, is_governed))
        if len(provider.calls) != STEPS:
            raise RuntimeError(f"{name} took {len(provider.calls)} steps, and not {STEPS}.")

    async def governed() -> None:
        async with client.run(dollars=50):
            await drive(True)

    provider.script = script
    await meter.compare(f"A step of {name}", STEPS, governed, lambda: drive(False))


async def measure(options: argparse.Namespace, provider: ScriptedProvider, daemon: Daemon) -> None:
    meter, prompt = Meter(daemon, options.rounds), "Tidy up. " * (1 + 111 * options.history_kb)
    async with haltwire.AsyncClient(daemon.url, "") as client:
        async with client.run() as run:
            await measure_checks(meter, run, URL(daemon.url))
            for kilobytes in (0, 200):
                await measure_holds(meter, run, kilobytes)
        for name in options.frameworks:
            await measure_adapter(meter, client, provider, name, prompt)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--history-kb", type=int, default=0, help="the size of agents' prompts")
    parser.add_argument("--frameworks", nargs="*", choices=FRAMEWORKS, default=list(FRAMEWORKS))
    options = parser.parse_args()
    print(" " * 44, *(f"{name:>13}" for name in Cost._fields))
    measure_import("import haltwire", "import haltwire", options.rounds)
    measure_import(
        "  and the first use of haltwire.run", "from haltwire import run", options.rounds
    )
    with ScriptedProvider() as provider, Daemon(provider) as daemon:
        asyncio.run(measure(options, provider, daemon))


if __name__ == "__main__":
    main()
