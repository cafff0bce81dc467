"""The connections to providers."""

import asyncio
import urllib.request
from collections.abc import Awaitable
from functools import lru_cache
from typing import Annotated

import aiohttp
from msgspec import Meta, Struct, json
from yarl import URL

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE
from haltwire.runtime.providers.aws import Signer
from haltwire.runtime.providers.directory import Directory
from haltwire.runtime.providers.routes import Route
from haltwire.runtime.settings import Settings
from haltwire.wire.addresses import is_loopback
from haltwire.wire.policies import PolicyFile

CONNECT_TIMEOUT_S = 10
COUNT_TIMEOUT_S = 10

_PASSING_FAULTS = (408, 429, 500, 502, 503, 504, 529)


class _Count(Struct):
    input_tokens: Annotated[int, Meta(ge=1, le=10**9)]


class Providers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.directory = Directory(settings)
        self._signers = {n: Signer(p, p.aws) for n, p in settings.providers.items() if p.aws}
        self._proxy_for = lru_cache(maxsize=256)(proxy_for)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            # A reply may take as long as it likes; the governor ends one that falls silent.
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT_S),
        )

    async def reload(self, file: PolicyFile) -> None:
        """Raises `SetupError`, and the old providers stay. Calls under way keep theirs."""
        self.directory = await asyncio.to_thread(Directory, self._settings, file)

    async def check_credentials(self, route: Route) -> None:
        """Raise `Refused` now, before the call has used a loop or waited for money."""
        if (signer := self._signers.get(route.provider.name)) and not signer.has_credentials:
            await signer.signed(route, "", b"")

    async def signed(self, route: Route, path: str, body: bytes) -> Route:
        """The route for a call's final bytes. Raises `Refused` for want of credentials."""
        signer = self._signers.get(route.provider.name)
        return await signer.signed(route, path, body) if signer else route

    def send(
        self, route: Route, path: str, body: bytes | None, method: str = "POST"
    ) -> Awaitable[aiohttp.ClientResponse]:
        return self._session.request(
            method,
            URL(route.url(path), encoded=True),
            data=body,
            headers=route.headers,
            allow_redirects=False,
            proxy=self._proxy_for(route.provider.base_url),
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
        for signer in self._signers.values():
            signer.close()
        await self._session.close()


def proxy_for(base_url: str) -> str | None:
    """Resolved once: aiohttp's `trust_env` would do it in a thread for every request."""
    url = URL(base_url)
    if is_loopback(url.host or "") or urllib.request.proxy_bypass(url.host or ""):
        return None
    return urllib.request.getproxies().get(url.scheme)
