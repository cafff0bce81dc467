"""What redaction adds to a proxied request. Run it with `python -m bench.redacting_proxy`.

One client sends each request to two real daemons by turns. One of them has every detector on.
"""

import argparse
import asyncio
import statistics
import tempfile
from itertools import islice
from pathlib import Path

import aiohttp
from aiohttp import web
from msgspec import json

from bench.formats import CHAT
from bench.policy_file import write_policy
from bench.texts import TEXTS, sessions
from bench.turns import Cost, Server, spawn, timed
from haltwire.kernel.scanner import BUILT_IN
from haltwire.testing import Daemon, ScriptedProvider

WARM_UP = 3
REPLY = {
    "model": CHAT.model,
    "choices": [{"index": 0, "message": {"content": "Done."}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 10, "completion_tokens": 2},
}


def _mock() -> web.Application:
    async def serve(request: web.Request) -> web.Response:
        await request.read()
        return web.json_response(REPLY)

    app = web.Application(client_max_size=0)
    app.router.add_post(CHAT.path, serve)
    return app


async def _added(
    http: aiohttp.ClientSession, plain: Server, redacting: Server, body: bytes
) -> Cost:
    without, with_it = [
        await timed(http, daemon, CHAT.path, body, b"Done.") for daemon in (plain, redacting)
    ]
    return Cost(with_it.elapsed_ms - without.elapsed_ms, with_it.cpu_ms - without.cpu_ms)


async def _measure(plain: Server, redacting: Server, size_bytes: int, count: int) -> None:
    print(f"{'Added ms, median':<33}  new text: elapsed    CPU   sent again: elapsed    CPU")
    async with aiohttp.ClientSession() as http:
        for name, lines in TEXTS.items():
            pairs = []
            for session in islice(sessions(lines(), size_bytes), WARM_UP + count):
                request = CHAT.request(session, stream=False)
                body = json.encode({"model": CHAT.model, CHAT.limit_field: 1024, **request})
                pairs.append([await _added(http, plain, redacting, body) for _ in range(2)])
            print(f"{name:<25} {len(body) // 1000:>4} KB", end="")
            for costs in zip(*pairs[WARM_UP:], strict=True):
                elapsed_ms, cpu_ms = map(statistics.median, zip(*costs, strict=True))
                print(f"{elapsed_ms:19.2f} {cpu_ms:6.2f}", end="   ")
            print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kilobytes", type=int, default=200)
    parser.add_argument("--requests", type=int, default=20, help="for each kind of text")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ScriptedProvider() as provider:
        policy = write_policy(Path(folder, "haltwire.yaml"), {"redact": [*BUILT_IN]})
        settings = {"HALTWIRE_OPENAI_BASE_URL": spawn(_mock).url}
        with (
            Daemon(provider, settings) as plain,
            Daemon(provider, settings | policy) as redacting,
        ):
            without, with_it = (Server(each.url, each.process.pid) for each in (plain, redacting))
            asyncio.run(_measure(without, with_it, options.kilobytes * 1000, options.requests))


if __name__ == "__main__":
    main()
