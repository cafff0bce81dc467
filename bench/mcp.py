"""What the MCP gateway adds to an allowed call. Run it with `python -m bench.mcp`.

One client calls a mock server in another process, directly and through a real daemon by turns.
"""

import asyncio
import multiprocessing
import socket
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp
import psutil
from aiohttp import web
from msgspec import json

from haltwire.server.listeners import listen, url_of
from haltwire.testing import Daemon, ScriptedProvider

LINE = "The quick brown fox jumps over the lazy dog, as it does every day.\n"
CASES = (("small", 1, 500), ("1 MB", 10**6 // len(LINE), 50))
"""A name, the lines in the result, and how many calls to make."""
POLICIES = {"no rules": {}, "redacting": {"redact": ["email", "card", "secret"]}}
PAUSE_S = 0.003
"""An agent does not call again at once, and meanwhile the outcome is recorded."""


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


async def _time_ms(http: aiohttp.ClientSession, url: str) -> float:
    params = {"name": "read", "arguments": {"path": "notes.txt"}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    await asyncio.sleep(PAUSE_S)
    start = time.perf_counter()
    async with http.post(url, json=call) as reply:
        body = await reply.read()
    elapsed_ms = (time.perf_counter() - start) * 1000
    if b"quick brown fox" not in body[:200]:
        raise RuntimeError(f"The call did not get its result: {body[:200]!r}")
    return elapsed_ms


async def _measure(daemon: Daemon, mock_url: str, server: str, calls: int) -> str:
    urls, process = (
        (f"{mock_url}/{server}", f"{daemon.url}/mcp/{server}"),
        psutil.Process(daemon.process.pid),
    )
    async with aiohttp.ClientSession() as http:
        await _time_ms(http, urls[1])
        cpu_s = sum(process.cpu_times()[:2])
        pairs = [[await _time_ms(http, url) for url in urls] for _ in range(calls)]
        cpu_ms = (sum(process.cpu_times()[:2]) - cpu_s) * 1000 / calls
    direct, through = (statistics.median(times) for times in zip(*pairs, strict=True))
    best = min(pair[1] for pair in pairs) - min(pair[0] for pair in pairs)
    return (
        f"direct {direct:6.2f}  added {through - direct:6.2f} median {best:6.2f} best  "
        f"daemon CPU {cpu_ms:6.2f} ms"
    )


def _serve_mock(listener: socket.socket) -> None:
    web.run_app(_mock(), sock=listener, access_log=None, print=None)


async def main() -> None:
    (listener,) = listen("127.0.0.1", 0)
    Process = multiprocessing.get_context("spawn").Process
    Process(target=_serve_mock, args=(listener,), daemon=True).start()
    url = url_of(listener)
    calls = {_server(name, form): n for name, _, n in CASES for form in ("json", "sse")}
    servers = [{"name": name, "url": f"{url}/{name}", "readOnly": ["read"]} for name in calls]
    with tempfile.TemporaryDirectory() as folder, ScriptedProvider() as provider:
        for title, policy in POLICIES.items():
            file, bundle = Path(folder, "haltwire.yaml"), {"name": "default", **policy}
            contents = {"schemaVersion": 1, "policies": [bundle], "mcpServers": servers}
            file.write_bytes(json.encode(contents))
            with Daemon(provider, {"HALTWIRE_POLICY_FILE": str(file)}) as daemon:
                for server, count in calls.items():
                    print(f"{title:<10} {server:<11}", await _measure(daemon, url, server, count))


if __name__ == "__main__":
    asyncio.run(main())
