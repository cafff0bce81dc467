"""Requests to providers and MCP servers: sent once, as they are, and never redirected.

aiohttp's connector and parser do the work: pooling, TLS, proxies, framing and inflating.
Its `ClientSession` is left out. That adds cookies, redirects and retries, which a relay must not
have, at a sixth of the cost of a small call, and keeps each body until its reply has ended. These
parts are not in aiohttp's reference, which is why its minor version is pinned.
"""

import asyncio
import urllib.request
from functools import lru_cache
from typing import Any, Self

from aiohttp import (
    ClientError,
    ClientPayloadError,
    ClientRequest,
    ClientTimeout,
    ConnectionTimeoutError,
    StreamReader,
)
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.helpers import parse_mimetype
from aiohttp.http import HttpProcessingError
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from haltwire.runtime.at_once import write_at_once
from haltwire.runtime.connector import Connector
from haltwire.wire.addresses import is_loopback

CONNECT_TIMEOUT_S = 10
"""The only timeout. A reply may take as long as it likes; a sweep ends one that falls silent."""

FAULTS = (ClientError, OSError)

_TIMEOUT = ClientTimeout(sock_connect=CONNECT_TIMEOUT_S)


class Answer:
    """The reply to a request that has left. `async with` begins and closes it."""

    status: int
    headers: CIMultiDictProxy[str]
    content: StreamReader

    def __init__(self, connection: Connection, protocol: ResponseHandler) -> None:
        self._connection = connection
        self._protocol = protocol

    @property
    def content_type(self) -> str:
        kind = parse_mimetype(self.headers.get("Content-Type", "application/octet-stream"))
        return f"{kind.type}/{kind.subtype}{'+' * bool(kind.suffix)}{kind.suffix}"

    async def begin(self) -> None:
        """Wait for the status and the headers. If that fails, there is nothing left to close."""
        try:
            head, self.content = await self._protocol.read()
            while 100 <= head.code < 200 and not head.upgrade:
                head, self.content = await self._protocol.read()
        except BaseException as error:
            self._cut()
            if isinstance(error, HttpProcessingError):
                raise ClientPayloadError from error
            raise
        self.status, self.headers = head.code, head.headers

    async def __aenter__(self) -> Self:
        await self.begin()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """The connection is used again if the whole reply has come, unless that is a refusal.

        A refusal can come before the request has all left, and TLS does not tell how much has.
        """
        transport = self._connection.transport
        if transport and (self.status >= 400 or transport.get_write_buffer_size()):
            self._cut()
        else:
            self._connection.release()

    def _cut(self) -> None:
        if transport := self._connection.transport:
            transport.abort()  # A polite close would first send the rest of the request.
        self._connection.close()


class Outbound:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._connector = Connector()
        self._prepared = lru_cache(maxsize=256)(self._prepare)

    async def send(self, method: str, url: str, headers: CIMultiDict[str], body: bytes) -> Answer:
        """`url` is encoded already. Raises one of `FAULTS`, as may the answer.

        If this raises or is cancelled, nothing of the request has left.
        """
        request, first_line = self._prepared(method, url)
        try:
            connection = await self._connector.connect(request, [], _TIMEOUT)
        except TimeoutError:
            raise ConnectionTimeoutError from None
        protocol: Any = connection.protocol
        try:
            # A new parser each time: an old one would take a trailer for the next reply's header.
            protocol.set_response_params(read_until_eof=True)
            sent = request.headers.copy()
            sent.update(headers)
            if body:
                sent["Content-Length"] = str(len(body))
            write_at_once(protocol.transport, first_line, sent, body)
        except BaseException:
            connection.close()
            raise
        return Answer(connection, protocol)

    async def aclose(self) -> None:
        await self._connector.close()

    def _prepare(self, method: str, address: str) -> tuple[ClientRequest, str]:
        """What is the same each time: where to connect, the default headers and the first line."""
        url, proxy = URL(address, encoded=True), proxy_for(address)
        request = ClientRequest(method, url, loop=self._loop, proxy=URL(proxy) if proxy else None)
        target = request.url.with_user(None) if proxy and not request.is_ssl() else url.raw_path_qs
        return request, f"{method} {target} HTTP/1.1"


def proxy_for(address: str) -> str | None:
    """aiohttp's `trust_env` would look this up in a thread for every request."""
    url = URL(address)
    if is_loopback(url.host or "") or urllib.request.proxy_bypass(url.host or ""):
        return None
    proxy = urllib.request.getproxies().get(url.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
