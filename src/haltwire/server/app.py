"""Put the doors in front of a governor, on a socket that is already listening."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web

from haltwire.runtime.database import wall_clock
from haltwire.runtime.governor import Governor
from haltwire.runtime.mcp.gateway import running_gateway
from haltwire.runtime.settings import Settings
from haltwire.runtime.upkeep import drain, running_governor
from haltwire.server.api.door import Api
from haltwire.server.console import ConsoleRoutes
from haltwire.server.guard import guarded
from haltwire.server.listeners import BACKLOG
from haltwire.server.mcp.http import McpRoutes
from haltwire.server.mcp.socket import WrapperSockets
from haltwire.server.metrics import Scrapes
from haltwire.server.openbox.routes import OpenBoxRoutes
from haltwire.server.otlp import Otlp
from haltwire.server.proxy import Proxy
from haltwire.server.slack import SlackButtons
from haltwire.server.sockets import Sockets
from haltwire.store.connection import Connect
from haltwire.store.transaction import Clock
from haltwire.wire.addresses import is_loopback

READ_BUFFER_BYTES = 2**20


@asynccontextmanager
async def serving(
    settings: Settings,
    listener: socket.socket,
    clock: Clock = wall_clock,
    connect: Connect | None = None,
) -> AsyncIterator[Governor]:
    """Serve until the block ends, then drain and settle."""
    async with (
        running_governor(settings, clock, connect) as governor,
        running_gateway(governor) as gateway,
    ):
        app = web.Application()
        (proxy := Proxy(governor)).add_routes(app.router)
        Sockets(api := Api(governor)).mount(app)
        (mcp := McpRoutes(gateway)).add_routes(app.router)
        WrapperSockets(gateway).mount(app)
        api.add_routes(app.router)
        OpenBoxRoutes(governor).add_routes(app.router)
        Scrapes(governor).mount(app)
        Otlp(governor).mount(app)
        SlackButtons(governor).mount(app)
        ConsoleRoutes(governor).mount(app)
        runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=1, read_bufsize=READ_BUFFER_BYTES
        )
        await runner.setup()
        server: Any = runner.server
        server.request_handler = guarded(
            server.request_handler,
            {} if app.middlewares else {**proxy.calls, **mcp.calls},
            on_loopback=is_loopback(settings.host),
        )
        try:
            await web.SockSite(runner, listener, backlog=BACKLOG).start()
            yield governor
        finally:
            for site in runner.sites:
                await site.stop()
            await asyncio.gather(drain(governor), gateway.drain())
            await runner.cleanup()
