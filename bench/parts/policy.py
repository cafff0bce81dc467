"""What a policy costs: on a request, on a tool call in a reply, and on a check over the API."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from msgspec import json

from bench.harness.lab import Lab
from bench.harness.rounds import Turn, one_at_a_time
from bench.targets.haltwire import open_run
from bench.targets.target import Gateway
from bench.traffic.formats import CHAT
from bench.traffic.rules import CONTAINS, EACH_TOOL, MATCHES, TOOL, hundred_rules
from bench.traffic.workloads import SIZES, SMALL
from haltwire.kernel.scanner import BUILT_IN
from haltwire.testing import Reply, ScriptedProvider, ToolCall

_BUNDLES: dict[str, dict[str, object]] = {
    "gate": {"rules": hundred_rules(EACH_TOOL, CONTAINS)},
    "patterns": {"rules": hundred_rules(EACH_TOOL, MATCHES)},
    "one-tool": {"rules": hundred_rules(TOOL, CONTAINS)},
    "approvals": {"approvalPolicy": {"requireFor": [{"tool": "deploy"}]}},
    "results": {"rules": [{"name": "r", "when": 'result.contains("@@@")', "then": "block"}]},
    "redaction": {"redact": [*BUILT_IN]},
}
_POLICIES = [{"name": name, **bundle} for name, bundle in _BUNDLES.items()]
_ON_REQUESTS = {
    "No policy": "",
    "100 rules on tool calls": "gate",
    "An approval rule": "approvals",
    "A rule over results": "results",
    "Redaction, every detector": "redaction",
}
_ON_CHECKS = {
    "No policy": "",
    "100 rules, one for each tool": "gate",
    "The same, with patterns": "patterns",
    "100 rules on the one tool": "one-tool",
}


async def measure(lab: Lab) -> None:
    for database, daemon in (await lab.daemons(policies=_POLICIES)).items():
        await _requests(lab, database, daemon)
        await _checks(lab, database, daemon)
    provider = lab.stack.enter_context(ScriptedProvider())
    await _replies(lab, provider, await lab.daemons(provider=provider, policies=_POLICIES))


async def _requests(lab: Lab, database: str, daemon: Gateway) -> None:
    recording = replace(daemon, target=replace(lab.options.haltwire, records=True))
    table = lab.table(f"CPU for a request under policy on {database}, in µs")
    for size, workload in SIZES.items():
        turns = {row: await daemon.turn(workload, name) for row, name in _ON_REQUESTS.items()}
        turns["Recording"] = await recording.turn(workload)
        for row, cost in (await lab.compare(turns)).items():
            table(row, size, cost.cpu_us)


async def _checks(lab: Lab, database: str, daemon: Gateway) -> None:
    client = lab.client(daemon)

    async def turn(policy: str, arguments: Mapping[str, object]) -> Turn:
        path = f"/v1/runs/{await open_run(client, policyRef=policy)}/tool-calls"
        body = json.encode({"tool": TOOL, "arguments": arguments})
        check = partial(client.fetch, "POST", path, body, holding=b"countsRepeats")
        return one_at_a_time(check, daemon.server.cpu_seconds)

    sizes: dict[str, Mapping[str, object]] = {
        "Small": _command(12),
        "100 KB": _command(100_000),
        "1 MB": _command(1_000_000),
        "1 MB of rows": {**_command(12), "rows": [{"id": n} for n in range(75_000)]},
    }
    for size, arguments in sizes.items():
        turns = {row: await turn(name, arguments) for row, name in _ON_CHECKS.items()}
        for row, cost in (await lab.compare(turns)).items():
            lab.table(f"A tool check over the API on {database}, in ms")(row, size, cost.elapsed_ms)


async def _replies(lab: Lab, provider: ScriptedProvider, daemons: dict[str, Gateway]) -> None:
    """A stream carries the arguments eight characters at a time."""

    async def turn(daemon: Gateway, policy: str, stream: bool) -> Turn:
        client = lab.client(daemon)
        path = f"/r/{await open_run(client, policyRef=policy)}{CHAT.path}"
        body = json.encode({"model": "test-chat", **CHAT.request(SMALL.conversation(), stream)})
        call = partial(client.fetch, "POST", path, body, holding=f'"{TOOL}"'.encode())
        return one_at_a_time(call, daemon.server.cpu_seconds)

    table = lab.table("CPU that the gate adds to a reply with a tool call, in ms")
    for size, count in (("Small", 12), ("3 KB", 3_000), ("30 KB", 30_000)):
        provider.script = Reply("On it.", tool_call=ToolCall(TOOL, _command(count)))
        for database, daemon in daemons.items():
            for form, stream in (("Plain", False), ("Streamed", True)):
                costs = await lab.compare({p: await turn(daemon, p, stream) for p in ("", "gate")})
                table(f"{form}, {database}", size, costs["gate"].less(costs[""]).cpu_ms)


def _command(size_bytes: int) -> dict[str, object]:
    return {"command": "ls; " * (size_bytes // 4)}
