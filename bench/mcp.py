"""What the MCP gateway adds to an allowed call. Run it with `python -m bench.mcp`.

One client calls a mock server in another process, directly and through a real daemon by turns.
A bare relay with one synced write shows how much of that is the machine's.
"""

import asyncio
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import aiohttp
from aiohttp import web
from msgspec import json

from bench.bare import bare_relay
from bench.policy_file import write_policy
from bench.turns import Server, spawn, timed
from haltwire.testing import Daemon, ScriptedProvider

LINE = "The quick brown fox jumps over the lazy dog, as it does every day.\n"
CASES = (("small", 1, 200), ("1 MB", 10**6 // len(LINE), 25))
"""A name, the lines in the result, and how many calls to make."""
POLICIES = {"no rules": {}, "redacting": {"redact": ["email", "card", "secret"]}}
EXPECTED = b"quick brown fox"
PARAMS = {"name": "read", "arguments": {"path": "notes.txt"}}
CALL = json.encode({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": PARAMS})


def _mock() -> web.Application:
    app = web.Application()
    for name, lines, _ in CASES:
        result = {"content": [{"type": "text", "text": LINE * lines}]}
        answer = json.encode({"jsonrpc": "2.0", "id": 1, "result": result})
        for form, body, kind in (
            ("json", answer, "application/json"),
            ("sse", b"event: message\r\ndata: %b\r\n\r\n" % answer, "text/event-stream"),
        ):

            async def serve(
                request: web.Request, body: bytes = body, kind: str = kind
            ) -> web.Response:
                await request.read()
                return web.Response(body=body, content_type=kind)

            app.router.add_post(f"/{_server(name, form)}", serve)
    return app


def _server(case: str, form: str) -> str:
    return f"{case.replace(' ', '')}-{form}"


async def _measure(title: str, mock: Server, gateway: Server, calls: dict[str, int]) -> None:
    async with aiohttp.ClientSession() as http:
        for server, count in calls.items():
            pairs = [
                [await timed(http, each, f"/{server}", CALL, EXPECTED) for each in (mock, gateway)]
                for _ in range(count)
            ]
            direct, through = ([pair[side].elapsed_ms for pair in pairs] for side in (0, 1))
            print(
                f"{title:<10} {server:<11} direct {median(direct):6.2f}  added "
                f"{median(through) - median(direct):6.2f} median {min(through) - min(direct):6.2f} "
                f"best  CPU {median(cost.cpu_ms for _, cost in pairs):6.2f} ms"
            )


async def main() -> None:
    mock = spawn(_mock)
    calls = {_server(name, form): n for name, _, n in CASES for form in ("json", "sse")}
    servers = [{"name": name, "url": f"{mock.url}/{name}", "readOnly": ["read"]} for name in calls]
    with tempfile.TemporaryDirectory() as folder, ScriptedProvider() as provider:
        bare = spawn(partial(bare_relay, mock.url, Path(folder, "bare.db")))
        await _measure("bare relay", mock, bare, calls)
        for title, policy in POLICIES.items():
            settings = write_policy(Path(folder, "haltwire.yaml"), policy, mcpServers=servers)
            with Daemon(provider, settings) as daemon:
                await _measure(title, mock, Server(f"{daemon.url}/mcp", daemon.process.pid), calls)


if __name__ == "__main__":
    asyncio.run(main())
