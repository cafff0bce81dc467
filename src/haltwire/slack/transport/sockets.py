"""Socket Mode. The SDK keeps the socket open; this starts it and ends it cleanly."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from haltwire.kernel.errors import SetupError
from haltwire.slack.transport.api import TIMEOUT_S, Api

ACK_S = 3
"""After this long, Slack no longer waits for an acknowledgement."""
PING_S = 5


class _Handler(AsyncSocketModeHandler):
    def __init__(self, app: AsyncApp, app_token: str) -> None:
        super().__init__(app, app_token, ping_interval=PING_S)
        self.client.proxy = app.client.proxy
        self._is_closing = False
        self._in_hand: set[asyncio.Task[None]] = set()
        self._forgetting = asyncio.create_task(self._forget_addresses())

    async def _forget_addresses(self) -> None:
        """They expire, yet after a failed attempt the SDK asks for no other while it has one."""
        while True:
            await asyncio.sleep(PING_S / 2)
            self.client.wss_uri = None

    async def handle(self, client: SocketModeClient, req: SocketModeRequest) -> None:  # type: ignore[override]
        if self._is_closing:
            return  # Unacknowledged, so Slack sends it again.
        task = asyncio.create_task(super().handle(client, req))
        self._in_hand.add(task)
        task.add_done_callback(self._in_hand.discard)
        await task

    async def finish(self) -> None:
        self._is_closing = True
        self._forgetting.cancel()
        if self._in_hand:
            await asyncio.wait(self._in_hand, timeout=ACK_S)
        for task in self._in_hand:
            task.cancel()
        await self.client.close()  # type: ignore[no-untyped-call]


@asynccontextmanager
async def connected(api: Api, app: AsyncApp) -> AsyncIterator[SocketModeClient]:
    # Asked for here, since the SDK would try a bad token for ever.
    url = await api.socket_url()
    handler = _Handler(app, api.credentials.app_token)
    handler.client.wss_uri = url
    try:
        try:
            async with asyncio.timeout(TIMEOUT_S):
                await handler.client.connect()  # type: ignore[no-untyped-call]
        except TimeoutError:
            raise SetupError(
                "Slack took SLACK_APP_TOKEN, but its socket could not be opened. Check that the "
                "network and any proxy allow WebSockets, or use --http."
            ) from None
        yield handler.client
    finally:
        await handler.finish()
