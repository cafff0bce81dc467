"""haltwire from this checkout, with a run's cap and the daily ceiling both being enforced."""

import asyncio
import json
import re
import shlex
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from bench.harness.client import Client
from bench.harness.failure import require
from bench.harness.server import Launch, free_port
from bench.targets.target import Target
from bench.traffic.load import API_KEY, Calls
from haltwire import __version__
from haltwire.testing import ScriptedProvider

COMMAND = (sys.executable, "-m", "haltwire")
RUN_HEADER = "X-Haltwire-Run-Id"
OPERATOR_TOKEN = "made-up-operator-token-for-the-benchmark"
AS_OPERATOR = {"X-Haltwire-Key": OPERATOR_TOKEN}

_SETTLE_TIMEOUT_S = 5


@dataclass
class Haltwire(Target):
    name: str = "haltwire"
    env: Mapping[str, str] = field(default_factory=dict)
    args: Sequence[str] = ()
    files: Mapping[str, object] = field(default_factory=dict)
    """The content of JSON files, each by the variable that names it."""
    records: bool = False
    translation_headers: Mapping[str, str] = field(default_factory=dict)

    def varied(self, name: str, settings: str) -> "Haltwire":
        """A copy with more settings, written as in a shell: `NAME=value --flag value`."""
        words = shlex.split(settings)
        variables = list(takewhile(re.compile(r"\w+=").match, words))
        env = {**self.env, **dict(variable.split("=", 1) for variable in variables)}
        return replace(self, name=name, env=env, args=(*self.args, *words[len(variables) :]))

    def with_files(
        self, policy_file: Mapping[str, object], provider: ScriptedProvider | None = None
    ) -> "Haltwire":
        files = {
            "HALTWIRE_POLICY_FILE": policy_file and {"schemaVersion": 1, **policy_file},
            "HALTWIRE_PRICING_FILE": provider and provider.prices,
        }
        return replace(self, files={name: content for name, content in files.items() if content})

    def prepare(self) -> str:
        return __version__

    def environment(self, home: Path, upstream: str) -> dict[str, str]:
        """For the daemon, or for any other command."""
        for variable, content in self.files.items():
            (home / variable).write_text(json.dumps(content))
        return {
            "HALTWIRE_DATA_DIR": str(home / "data"),
            "HALTWIRE_DAILY_DOLLARS": "100000000",
            "HALTWIRE_OPERATOR_TOKEN": OPERATOR_TOKEN,
            **{f"HALTWIRE_{each}_BASE_URL": upstream for each in ("OPENAI", "ANTHROPIC")},
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), API_KEY),
            **{variable: str(home / variable) for variable in self.files},
            **self.env,
        }

    def launch(self, home: Path, upstream: str) -> Launch:
        port = free_port()
        command = [*COMMAND, "serve", "--port", str(port), *self.args]
        return Launch(command, self.environment(home, upstream), port)

    async def begin(self, port: int, upstream: str, policy: str) -> dict[str, str]:
        with Client(port) as client:
            return {RUN_HEADER: await open_run(client, record=self.records, policyRef=policy)}

    async def audit(self, calls: Calls) -> None:
        with Client(calls.port) as client:
            await audit_run(client, calls.headers[RUN_HEADER], calls.sent)


async def open_run(client: Client, dollars: float = 1_000_000, **fields: object) -> str:
    run = await client.json("POST", "/v1/runs", {"budget": {"dollars": dollars}, **fields})
    return str(run["id"])


async def audit_run(client: Client, run_id: str, calls: int) -> Any:
    """Require a loop for each call, a charge, and no hold left open. Gives the run's usage."""
    deadline = time.monotonic() + _SETTLE_TIMEOUT_S
    while True:
        usage = (await client.json("GET", f"/v1/runs/{run_id}"))["usage"]
        if usage["loops"] == calls and usage["dollars"] > 0 and usage["heldDollars"] == 0:
            return usage
        require(time.monotonic() < deadline, f"after {calls} calls, run {run_id} shows {usage}")
        await asyncio.sleep(0.05)
