"""A relayed reply that is complete before it starts to leave."""

from aiohttp import HttpVersion11, web
from multidict import CIMultiDict

from haltwire.runtime.at_once import write_at_once
from haltwire.server.headers import writable

_BODILESS = (204, 304)


class Whole(web.StreamResponse):
    """`web.Response` less cookies, compression and payloads, which are a twentieth of a call."""

    keep_alive = False

    def __init__(self, status: int, headers: CIMultiDict[str], body: bytes) -> None:
        super().__init__(status=status, headers=headers)
        self.body = body

    async def prepare(self, request: web.BaseRequest) -> None:
        headers, status, body = self.headers, self.status, self.body
        if status in _BODILESS:
            body = b""
        else:
            headers["Content-Length"] = str(len(body))
        self.keep_alive = request.keep_alive and request.version == HttpVersion11
        if not self.keep_alive:
            headers["Connection"] = "close"
        first_line = f"HTTP/1.1 {status} {self.reason}"
        try:
            write_at_once(request.transport, first_line, headers, body)
        except ValueError:
            write_at_once(request.transport, first_line, writable(headers), body)
        await request.writer.drain()

    async def write_eof(self, data: bytes = b"") -> None:
        """It has all been written."""
