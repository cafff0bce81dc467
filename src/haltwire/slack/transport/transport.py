"""Put the parts together: find out where the app is installed, then take what Slack sends."""

import logging
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from aiohttp import web
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.web.async_client import AsyncWebClient

from haltwire.kernel.errors import SetupError
from haltwire.slack.manifest import EVENTS_PATH, INSTALL_PATH, REDIRECT_PATH, scopes
from haltwire.slack.transport.api import Api, open_api
from haltwire.slack.transport.bolt import Register, make_app
from haltwire.slack.transport.credentials import Credentials
from haltwire.slack.transport.doors import events_door, listening
from haltwire.slack.transport.installs import Install, Installs, Vault
from haltwire.slack.transport.oauth import OAuth
from haltwire.slack.transport.sockets import connected

HEALTH_PATH = "/healthz"
HTTP_PORT = 3000

log = logging.getLogger(__name__)


class Transport:
    def __init__(self, api: Api, installs: Installs, oauth: OAuth | None) -> None:
        self._api = api
        self._installs = installs
        self._oauth = oauth
        self._socket: SocketModeClient | None = None

    @property
    def installs(self) -> list[Install]:
        return self._installs.served()

    async def client(self, team_id: str) -> AsyncWebClient | None:
        """None where the app is not installed. It retries nothing, not even a 429."""
        if (install := self._installs.find(team_id)) is None:
            return None
        return self._api.client(install.token, None if install.id == team_id else team_id)

    @asynccontextmanager
    async def serving(
        self,
        register: Register,
        *,
        host: str = "127.0.0.1",
        port: int | None = None,
        trouble: Callable[[], str] = str,
    ) -> AsyncIterator[str | None]:
        """Take events until the block ends. Yields the address that it listens on, if any.

        `register` adds middleware and listeners to the app. They hear `app_uninstalled` and
        `tokens_revoked` only if the bot's token has gone, and after it has been deleted. Over
        Socket Mode, a `port` serves the health check alone, which fails while `trouble` says why.
        """
        credentials = self._api.credentials
        app = make_app(self._api, self._installs, register)

        async def health(request: web.Request) -> web.Response:
            problem = await self._trouble() or trouble()
            return web.Response(status=503 if problem else 200, text=problem or "ok")

        routes = [web.get(HEALTH_PATH, health)]
        if credentials.is_http:
            routes.append(web.post(EVENTS_PATH, events_door(app, credentials.signing_secret)))
            port = HTTP_PORT if port is None else port
        if self._oauth:
            routes.append(web.get(INSTALL_PATH, self._oauth.begin))
            routes.append(web.get(REDIRECT_PATH, self._oauth.finish, allow_head=False))
        async with AsyncExitStack() as stack:
            url = None
            if port is not None:
                url = await stack.enter_async_context(listening(routes, host, port))
            if not credentials.is_http:
                self._socket = await stack.enter_async_context(connected(self._api, app))
            yield url

    async def _trouble(self) -> str:
        if not (self._oauth or self.installs):
            return "The app has been uninstalled."
        if self._api.credentials.is_http or (self._socket and await self._socket.is_connected()):
            return ""
        return "The socket to Slack is not open."


@asynccontextmanager
async def open_transport(
    credentials: Credentials,
    folder: Path,
    *,
    workspaces: Collection[str] = (),
    code_channels: bool = True,
    clock: Callable[[], float] = time.time,
) -> AsyncIterator[Transport]:
    """`workspaces` are those that may be served. OAuth needs some; a bot token implies its own.

    `code_channels` says whether an install asks for their scopes.
    """
    async with open_api(credentials) as api:
        if credentials.is_oauth:
            installs = _stored(credentials, folder, workspaces)
            yield Transport(api, installs, OAuth(api, installs, scopes(code_channels), clock))
        else:
            yield Transport(api, await _only(api, workspaces), None)


def _stored(credentials: Credentials, folder: Path, workspaces: Collection[str]) -> Installs:
    if not workspaces:
        raise SetupError(
            "With OAuth, anyone who finds the app's address could install it and spend its budget. "
            "List the ids of your workspaces under `access.workspaces` in its configuration."
        )
    installs = Installs(workspaces, Vault(folder, credentials.client_secret))
    if advice := installs.advice():
        log.warning("%s", advice)
    return installs


async def _only(api: Api, workspaces: Collection[str]) -> Installs:
    install, _ = await api.identify(api.credentials.bot_token, "SLACK_BOT_TOKEN")
    installs = Installs(workspaces)
    if not installs.admits(install):
        raise SetupError(
            f"SLACK_BOT_TOKEN belongs to {install.id}, which is not under `access.workspaces`. "
            "List it there, or use the token of a workspace that is."
        )
    installs.add(install)
    return installs
