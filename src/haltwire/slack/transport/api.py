"""Clients of Slack's Web API, and the calls that say what a token is good for."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from haltwire.kernel.errors import SetupError
from haltwire.slack.transport.credentials import Credentials
from haltwire.slack.transport.installs import Install

TIMEOUT_S = 30


class Api:
    def __init__(self, credentials: Credentials, session: aiohttp.ClientSession) -> None:
        self.credentials = credentials
        self._session = session
        host = urlsplit(credentials.api_url).hostname or ""
        self._is_direct = credentials.is_loopback or proxy_bypass(host)
        # Below this level, Slack's libraries log whole payloads.
        self.logger = logging.getLogger("haltwire.slack.library")
        self.logger.setLevel(logging.ERROR)

    def client(self, token: str | None = None, team_id: str | None = None) -> AsyncWebClient:
        """It never retries by itself: a post whose answer was lost would appear twice."""
        client = AsyncWebClient(
            token,
            self.credentials.api_url,
            session=self._session,
            team_id=team_id,
            logger=self.logger,
            retry_handlers=[],
        )
        if self._is_direct:
            client.proxy = None  # The SDK reads HTTPS_PROXY, and not NO_PROXY.
        return client

    async def identify(self, token: str, name: str) -> tuple[Install, set[str]]:
        """Whose token it is, and its scopes."""
        with self.explaining(name):
            me = await self.client(token).auth_test()
        owner = me["enterprise_id" if me.get("is_enterprise_install") else "team_id"]
        install = Install(
            owner,
            me.get("team", owner),
            me.get("enterprise_id"),
            token,
            me["user_id"],
            me["bot_id"],
        )
        granted = {key.lower(): value for key, value in me.headers.items()}.get(
            "x-oauth-scopes", ""
        )
        return install, {scope.strip() for scope in granted.split(",")}

    async def socket_url(self) -> str:
        with self.explaining("SLACK_APP_TOKEN"):
            opened = await self.client().apps_connections_open(app_token=self.credentials.app_token)
        return str(opened["url"])

    @contextmanager
    def explaining(self, name: str) -> Iterator[None]:
        """Turns a failed call, made with the secret `name`, into a `SetupError`."""
        try:
            yield
        except (SlackApiError, aiohttp.ClientError, TimeoutError) as error:
            if code := refusal_in(error):
                raise SetupError(
                    f"Slack refused {name} ({code}). Check it against the app's settings in "
                    "Slack, and that the app is still installed."
                ) from None
            raise SetupError(
                f"Slack gave no usable answer at {self.credentials.api_url} "
                f"({type(error).__name__}). Check the network, HTTPS_PROXY and SLACK_API_URL, "
                "and try again."
            ) from None


def refusal_in(error: Exception) -> str:
    """Slack's name for it, or nothing if the fault was the network's or Slack's own."""
    response = getattr(error, "response", None)
    if response is None or getattr(response, "status_code", None) != 200:
        return ""
    return str(response.data.get("error", "")) if isinstance(response.data, dict) else ""


@asynccontextmanager
async def open_api(credentials: Credentials, timeout_s: float = TIMEOUT_S) -> AsyncIterator[Api]:
    timeout, no_cookies = aiohttp.ClientTimeout(timeout_s), aiohttp.DummyCookieJar()
    async with aiohttp.ClientSession(timeout=timeout, cookie_jar=no_cookies) as session:
        yield Api(credentials, session)
