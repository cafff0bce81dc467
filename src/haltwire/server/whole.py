"""A relayed reply that is complete before it starts to leave."""

from aiohttp import HttpVersion11, web
from aiohttp.abc import AbstractStreamWriter
from multidict import CIMultiDict

_BODILESS = (204, 304)


class Whole(web.StreamResponse):
    """`web.Response` less cookies, compression and payloads, which are a twentieth of a call."""

    keep_alive = False

    def __init__(self, status: int, headers: CIMultiDict[str], body: bytes) -> None:
        super().__init__(status=status, headers=headers)
        self.body = body

    async def prepare(self, request: web.BaseRequest) -> AbstractStreamWriter:
        self._writer, headers, status = request.writer, self.headers, self.status
        if status in _BODILESS:
            self.body = b""
        else:
            headers["Content-Length"] = str(len(self.body))
        self.keep_alive = request.keep_alive and request.version == HttpVersion11
        if not self.keep_alive:
            headers["Connection"] = "close"
        await self._writer.write_headers(f"HTTP/1.1 {status} {self.reason}", headers)
        return self._writer

    async def write_eof(self, data: bytes = b"") -> None:
        await self._writer.write_eof(self.body)
