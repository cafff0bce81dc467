"""What haltwire adds to an allowed MCP call, as a gateway and around a stdio server.

A bare relay with one synced write shows how much of that is the machine's.
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from functools import partial

from bench.harness.failure import require
from bench.harness.lab import Lab
from bench.harness.rounds import PAUSE_S, Clock, Turn, one_at_a_time, take_turns
from bench.harness.server import cpu_seconds_of, isolated
from bench.options import SQLITE
from bench.targets.bare import Bare
from bench.targets.haltwire import COMMAND
from bench.targets.target import Gateway
from bench.traffic import mcp_server
from bench.traffic.mcp_server import LINE, TOOL

Way = tuple[Callable[[bytes], Awaitable[bytes]], Clock]
"""What gets a call answered, and the clock of the process that it goes to."""

_CASES = {
    "Small, back to back": (1, 0.0),
    "Small": (1, PAUSE_S),
    "100 KB": (10**5 // len(LINE), PAUSE_S),
    "1 MB": (10**6 // len(LINE), PAUSE_S),
}
"""The lines in a result, and the pause before the next call."""
_FORMS = {"JSON": "/mcp/json", "streamed": "/mcp/sse"}
_REDACTING = {"policies": [{"name": "default", "redact": ["email", "card", "secret"]}]}
_WRAPPER = (*COMMAND, "mcp", "--read-only", TOOL, "--")
_SERVER = (sys.executable, "-m", mcp_server.__name__)


async def measure(lab: Lab) -> None:
    mock = lab.direct.server.url
    servers = [
        {"name": path.removeprefix("/mcp/"), "url": mock + path, "readOnly": [TOOL]}
        for path in _FORMS.values()
    ]
    targets = {name: lab.haltwire(name) for name in lab.options.databases}
    targets[f"{SQLITE}, redacting"] = lab.haltwire()
    gateways = {"direct": lab.direct, "Bare relay": await lab.start(Bare())}
    stdio = {"direct": await _over_stdio(lab, {}, *_SERVER)}
    afar = dict(stdio)
    for name, target in targets.items():
        policy = _REDACTING if name.endswith("redacting") else {}
        gateways[name] = await lab.start(target.with_files({"mcpServers": servers, **policy}))
        env = target.with_files(policy).environment(lab.home(), mock)
        stdio[name] = await _over_stdio(lab, env, *_WRAPPER, *_SERVER)
        afar[name] = await _through(lab, gateways[name])
    for form, path in _FORMS.items():
        await _compare(lab, form, {n: _over_http(lab, each, path) for n, each in gateways.items()})
    await _compare(lab, "stdio", stdio)
    await _compare(lab, "stdio through a daemon", afar)


async def _compare(lab: Lab, form: str, ways: dict[str, Way]) -> None:
    added, cpu = lab.table("Added to an MCP call, in ms"), lab.table("CPU for an MCP call, in ms")
    for size, (lines, pause_s) in _CASES.items():
        turns = {name: _turn(way, lines, pause_s) for name, way in ways.items()}
        costs = await take_turns(turns, lab.options.plan.brief.times(2))
        row, direct = f"{size}, {form}", costs.pop("direct")
        added(row, "(Direct takes)", direct.elapsed_ms)
        for name, cost in costs.items():
            added(row, name, cost.less(direct).elapsed_ms)
            cpu(row, name, cost.cpu_ms)


def _turn(way: Way, lines: int, pause_s: float) -> Turn:
    (ask, cpu), request = way, mcp_server.call(lines)
    expected = mcp_server.answer(request)

    async def call() -> None:
        answer = await ask(request)
        is_whole = answer.rstrip().endswith(expected)
        require(is_whole, f"not the server's answer: {answer[:300]!r}")

    return one_at_a_time(call, cpu, pause_s=pause_s)


def _over_http(lab: Lab, gateway: Gateway, path: str) -> Way:
    return partial(lab.client(gateway).fetch, "POST", path), gateway.server.cpu_seconds


async def _through(lab: Lab, daemon: Gateway) -> Way:
    """Its CPU is that of both."""
    ask, cpu = await _over_stdio(lab, {"HALTWIRE_URL": daemon.server.url}, *_WRAPPER, *_SERVER)
    return ask, lambda: cpu() + daemon.server.cpu_seconds()


async def _over_stdio(lab: Lab, env: dict[str, str], *command: str) -> Way:
    home, pipe = lab.home(), asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        *command, env=isolated(env, home), cwd=home, stdin=pipe, stdout=pipe, limit=2**24
    )
    requests, answers = child.stdin, child.stdout
    assert requests and answers
    lab.stack.push_async_callback(child.wait)
    lab.stack.callback(requests.close)

    async def ask(request: bytes) -> bytes:
        requests.write(request + b"\n")
        return await answers.readline()

    return ask, partial(cpu_seconds_of, child.pid)
