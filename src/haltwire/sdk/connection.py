"""The way to a server: the daemon at HALTWIRE_URL, or else one that starts in this process."""

import asyncio
import atexit
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack

import aiohttp

from haltwire.sdk.errors import HaltwireError
from haltwire.sdk.link import TIMEOUT_S, Link, Shape
from haltwire.sdk.portal import Portal
from haltwire.wire.addresses import is_local
from haltwire.wire.keys import KEY_SETTINGS

REPORT_S = 5
"""How long a report may keep anything waiting."""


class Connection:
    """It reads the environment when it is made, and connects when it is first used."""

    def __init__(self, url: str | None = None, key: str | None = None) -> None:
        self._variables = {name: value.strip() for name, value in os.environ.items()}
        self.url = _address(url or self._variables.get("HALTWIRE_URL", ""))
        """Empty for a server in this process."""
        keys = (self._variables.get(f"HALTWIRE_{name}") for name in KEY_SETTINGS)
        self._key = next(filter(None, keys), "") if key is None else key.strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise HaltwireError("The key holds a character that no key has. Copy it again.")
        self._stack = AsyncExitStack()
        self._opening: asyncio.Task[Link] | None = None
        self._reports: set[asyncio.Task[None]] = set()
        self.portal = Portal()
        atexit.register(self.close_and_wait)

    async def link(self) -> Link:
        """One that failed to open is tried again, since a connection can outlive the cause."""
        if self._opening is None or (self._opening.done() and self._opening.exception()):
            self._opening = asyncio.create_task(self._open())
        return await asyncio.shield(self._opening)

    async def ask(
        self,
        shape: type[Shape],
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, str | float] = {},
    ) -> Shape:
        return await (await self.link()).ask(shape, method, path, body, query)

    def close_after(self, report: asyncio.Task[None]) -> None:
        """A call whose report is lost costs its whole hold."""
        self._reports.add(report)
        report.add_done_callback(self._reports.remove)

    def close_and_wait(self) -> None:
        if self.portal.is_open:
            self.portal.start(self.close()).wait()

    async def close_and_await(self) -> None:
        """For a caller on a loop of its own. If that is cancelled, the closing goes on."""
        if self.portal.is_open:
            await asyncio.shield(self.portal.start(self.close()))

    async def close(self) -> None:
        """Let go of the daemon, or stop the server in this process."""
        atexit.unregister(self.close_and_wait)
        try:
            if self._opening:
                await asyncio.wait([self._opening])
            if self._reports:
                await asyncio.wait(self._reports, timeout=REPORT_S)
            await self._stack.aclose()
        finally:
            self.portal.close()

    async def _open(self) -> Link:
        url, key = self.url, self._key
        if not url:
            from haltwire.sdk.embedding import own_server

            url, key = await self._stack.enter_async_context(own_server(self._variables))
        http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(TIMEOUT_S),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=not is_local(url),
        )
        return Link(await self._stack.enter_async_context(http), url, key)


def _address(text: str) -> str:
    if text and (not text.startswith(("http://", "https://")) or "@" in text):
        raise HaltwireError(
            "HALTWIRE_URL, or `url=`, must be an address such as http://127.0.0.1:7070, with no "
            "user or password."
        )
    return text.rstrip("/").removesuffix("/v1")
