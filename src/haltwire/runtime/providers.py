"""The way to each provider: which one a model goes to, and with what headers and credential."""

import asyncio
import urllib.request
from typing import Annotated

import aiohttp
from msgspec import Meta, Struct, json
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE
from haltwire.kernel.errors import Refused
from haltwire.runtime.access import PROVIDER_CREDENTIALS, Visitor
from haltwire.runtime.settings import Provider, Settings, is_loopback

CONNECT_TIMEOUT_S = 10
COUNT_TIMEOUT_S = 10

# These describe one connection or one encoding of the body, and each leg has its own.
_PER_LEG = frozenset(
    {
        *("connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "te"),
        *("trailer", "transfer-encoding", "upgrade", "content-length", "content-encoding"),
    }
)
_NOT_SENT = _PER_LEG | {
    *("host", "accept-encoding", "expect", "cookie", "origin", "forwarded", "x-forwarded-for"),
    *("x-haltwire-key", "x-haltwire-run-id", "x-riskkernel-run-id"),
    *(name.lower() for name in PROVIDER_CREDENTIALS),
}
_NOT_RELAYED = _PER_LEG | {
    *("set-cookie", "alt-svc", "strict-transport-security", "access-control-allow-origin")
}
_PASSING_FAULTS = (408, 429, 500, 502, 503, 504, 529)
_ACCOUNT_HEADERS = ("OpenAI-Organization", "OpenAI-Project", "Anthropic-Workspace-Id")


class Route(Struct, gc=False):
    provider: Provider
    headers: CIMultiDict[str]
    query: str
    account: int
    """Tells apart the provider accounts that callers use, whose default tiers may differ."""


class _Count(Struct):
    input_tokens: Annotated[int, Meta(ge=1, le=10**9)]


class Providers:
    def __init__(self, settings: Settings) -> None:
        self._providers = settings.providers
        self._default = settings.default_provider
        self._proxies = {name: proxy_for(p.base_url) for name, p in self._providers.items()}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            # A reply may take as long as it likes; the governor ends one that falls silent.
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT_S),
        )

    def choose(self, call: Call, home: str) -> str:
        """`home` is the provider that the model is known to belong to, if any."""
        name = home or self._default or call.format
        if name != call.format:
            raise Refused(
                "unknown_provider",
                f"The model {call.model!r} goes to {name}, which does not speak the format of "
                f"{call.path}. Call it with that provider's own client.",
            )
        return name

    def route(self, name: str, visitor: Visitor, headers: MultiMapping[str], query: str) -> Route:
        provider = self._providers[name]
        sent = CIMultiDict([pair for pair in headers.items() if pair[0].lower() not in _NOT_SENT])
        sent["Accept-Encoding"] = "gzip"
        credentials: tuple[tuple[str, str], ...] = ()
        if provider.api_key and name == "anthropic":
            sent["X-Api-Key"] = provider.api_key
        elif provider.api_key:
            sent["Authorization"] = f"Bearer {provider.api_key}"
        elif provider.takes_callers_key:
            sent.extend(credentials := visitor.credentials)
        return Route(provider, sent, query, hash((credentials, *map(sent.get, _ACCOUNT_HEADERS))))

    async def send(
        self, route: Route, path: str, body: bytes | None, method: str = "POST"
    ) -> aiohttp.ClientResponse:
        address = route.provider.base_url + path
        return await self._session.request(
            method,
            URL(f"{address}?{route.query}" if route.query else address, encoded=True),
            data=body,
            headers=route.headers,
            allow_redirects=False,
            proxy=self._proxies[route.provider.name],
        )

    async def count_input(self, route: Route, call: Call) -> tuple[int | None, bool]:
        """The provider's own count, if it gives one, and whether it merely failed to for now."""
        try:
            async with (
                asyncio.timeout(COUNT_TIMEOUT_S),
                await self.send(route, call.count_path, call.count_body()) as reply,
            ):
                if reply.status != 200:
                    return None, reply.status in _PASSING_FAULTS
                counted = json.decode(await reply.read(), type=_Count).input_tokens
        except (aiohttp.ClientError, TimeoutError):
            return None, True
        except UNREADABLE:
            return None, False
        return counted + counted // 100 + 32, False  # Providers call the count an estimate.

    async def close(self) -> None:
        await self._session.close()


def relayed_headers(reply: aiohttp.ClientResponse) -> CIMultiDict[str]:
    return CIMultiDict([p for p in reply.headers.items() if p[0].lower() not in _NOT_RELAYED])


def proxy_for(base_url: str) -> str | None:
    """Resolved once: aiohttp's `trust_env` would do it in a thread for every request."""
    url = URL(base_url)
    if is_loopback(url.host or "") or urllib.request.proxy_bypass(url.host or ""):
        return None
    return urllib.request.getproxies().get(url.scheme)
