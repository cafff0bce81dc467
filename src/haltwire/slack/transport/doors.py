"""The app's HTTP side: signed requests from Slack, and the server that all its routes share."""

import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.async_app import AsyncApp
from yarl import URL

from haltwire.kernel.errors import SetupError
from haltwire.kernel.slack_signing import is_signed
from haltwire.slack.transport.sockets import ACK_S


def events_door(app: AsyncApp, signing_secret: str) -> Handler:
    async def receive(request: web.Request) -> web.Response:
        if not is_signed(signing_secret, request.headers, await request.read(), time.time()):
            return web.Response(status=401, text="The signature is missing, wrong or too old.")
        return await to_aiohttp_response(await app.async_dispatch(await to_bolt_request(request)))

    return receive


@asynccontextmanager
async def listening(routes: Iterable[web.RouteDef], host: str, port: int) -> AsyncIterator[str]:
    """Yields its address. On the way out, requests in hand get time to be acknowledged."""
    server = web.Application()
    server.add_routes(routes)
    # An access log would hold OAuth's codes.
    runner = web.AppRunner(server, access_log=None, shutdown_timeout=ACK_S)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise SetupError(
                f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port."
            ) from None
        yield str(URL.build(scheme="http", host=host, port=runner.addresses[0][1]))
    finally:
        await runner.cleanup()
