"""The least that a gateway can do: sync one row in a thread, and pass the request on."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp
from aiohttp import web

_HTTP = web.AppKey("http", aiohttp.ClientSession)


def bare_relay(upstream_url: str, ledger: Path) -> web.Application:
    db = sqlite3.connect(ledger, isolation_level=None, check_same_thread=False)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE calls (n)")
    writer = ThreadPoolExecutor(1)

    async def client(app: web.Application) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as app[_HTTP]:
            yield

    async def relay(request: web.Request) -> web.Response:
        body = await request.read()
        await asyncio.wrap_future(writer.submit(db.execute, "INSERT INTO calls VALUES (1)"))
        async with request.app[_HTTP].post(upstream_url + request.path, data=body) as reply:
            return web.Response(body=await reply.read(), content_type=reply.content_type)

    app = web.Application()
    app.cleanup_ctx.append(client)
    app.router.add_post("/{server}", relay)
    return app
