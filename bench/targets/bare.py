"""The least that a gateway can do: sync one row in a thread, and pass the request on."""

import asyncio
import sqlite3
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp
import uvloop
from aiohttp import web

from bench.harness.server import Launch, launch_module
from bench.targets.target import Target

_HTTP = web.AppKey("http", aiohttp.ClientSession)


class Bare(Target):
    name = "bare"

    def launch(self, home: Path, upstream: str) -> Launch:
        return launch_module(__name__, upstream)


def _relay(upstream: str) -> web.Application:
    db = sqlite3.connect("bare.db", isolation_level=None, check_same_thread=False)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE calls (n)")
    writer = ThreadPoolExecutor(1)

    async def client(app: web.Application) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as app[_HTTP]:
            yield

    async def relay(request: web.Request) -> web.Response:
        body = await request.read()
        await asyncio.wrap_future(writer.submit(db.execute, "INSERT INTO calls VALUES (1)"))
        async with request.app[_HTTP].post(upstream + request.path, data=body) as reply:
            return web.Response(body=await reply.read(), content_type=reply.content_type)

    app = web.Application(client_max_size=0)
    app.cleanup_ctx.append(client)
    app.router.add_post("/{path:.*}", relay)
    return app


if __name__ == "__main__":
    port, loop = int(sys.argv[1]), uvloop.new_event_loop()
    web.run_app(_relay(sys.argv[2]), host="127.0.0.1", port=port, access_log=None, loop=loop)
