"""haltwire from this checkout, with a run's cap and the daily ceiling both being enforced."""

import asyncio
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from bench.client import Client
from bench.failure import Failure
from bench.load import API_KEY
from bench.server import ROOT, Launch, free_port
from bench.targets.target import Target

RUN_HEADER = "X-Haltwire-Run-Id"

_SETTLE_TIMEOUT_S = 5


@dataclass
class Haltwire(Target):
    name: str = "haltwire"
    env: Mapping[str, str] = field(default_factory=dict)
    args: Sequence[str] = ()
    records: bool = False
    translation_headers: Mapping[str, str] = field(default_factory=dict)

    def varied(self, name: str, settings: str) -> "Haltwire":
        """A copy with more settings, written as in a shell: `NAME=value --flag value`."""
        words = shlex.split(settings)
        variables = list(takewhile(re.compile(r"\w+=").match, words))
        env = dict(variable.split("=", 1) for variable in variables)
        return Haltwire(name, {**self.env, **env}, (*self.args, *words[len(variables) :]))

    def prepare(self) -> str:
        if shutil.which("git") is None:
            return "this checkout"
        command = ("git", "describe", "--always", "--dirty")
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        return done.stdout.strip() or "this checkout"

    def launch(self, home: Path, upstream: str) -> Launch:
        port = free_port()
        env = {
            "PYTHONPATH": str(ROOT / "src"),
            "HALTWIRE_DATA_DIR": str(home / "data"),
            "HALTWIRE_OPENAI_BASE_URL": upstream,
            "HALTWIRE_ANTHROPIC_BASE_URL": upstream,
            "HALTWIRE_DAILY_DOLLARS": "100000000",
            "OPENAI_API_KEY": API_KEY,
            "ANTHROPIC_API_KEY": API_KEY,
            **self.env,
        }
        command = [sys.executable, "-m", "haltwire", "serve", "--port", str(port), *self.args]
        return Launch(command, env, port)

    async def begin(self, port: int, upstream: str) -> dict[str, str]:
        new = {"budget": {"dollars": 1_000_000}, "record": self.records}
        with Client(port) as client:
            run = await client.json("POST", "/v1/runs", new)
        return {RUN_HEADER: run["id"]}

    async def audit(self, port: int, headers: dict[str, str], calls: int) -> None:
        with Client(port) as client:
            await audit_run(client, headers[RUN_HEADER], calls)


async def audit_run(client: Client, run_id: str, calls: int) -> None:
    """Require a loop for each call, a charge, and no hold left open."""
    deadline = time.monotonic() + _SETTLE_TIMEOUT_S
    while True:
        usage = (await client.json("GET", f"/v1/runs/{run_id}"))["usage"]
        if usage["loops"] == calls and usage["dollars"] > 0 and usage["heldDollars"] == 0:
            return
        if time.monotonic() > deadline:
            raise Failure(f"after {calls} calls, run {run_id} shows {usage}")
        await asyncio.sleep(0.05)
