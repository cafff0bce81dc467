"""Read request bodies within limits of size, time and total memory."""

import asyncio

from aiohttp import web
from aiohttp.http import HttpProcessingError

from haltwire.kernel.errors import Refused
from haltwire.runtime.at_once import read_at_once

MIB = 2**20
STALL_S = 60
ENCODINGS = ("identity", "gzip", "deflate")


class Bodies:
    """Counts each body against a total, from its first byte until it is `release`d."""

    def __init__(self, max_bytes: int, max_total_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._max_total_bytes = max_total_bytes
        self.held_bytes = 0

    async def read(self, request: web.Request) -> bytes:
        """The body, inflated by aiohttp if it came compressed. The limit is on both sizes."""
        if not request.body_exists:
            return b""
        encoding = request.headers.get("Content-Encoding", "identity")
        if encoding.lower() not in ENCODINGS:
            problem = f"haltwire cannot read the encoding {encoding!r}. Send plain JSON or gzip."
            raise Refused("unsupported_encoding", problem)
        stream, room = request.content, self._max_total_bytes - self.held_bytes
        fits = stream.total_bytes <= room and stream.total_bytes <= self._max_bytes
        if fits and encoding == "identity" and stream.is_eof() and not stream.exception():
            self.held_bytes += stream.total_bytes
            return read_at_once(stream)
        chunks: list[bytes] = []
        try:
            await self._read_into(chunks, request)
        except BaseException as error:
            self.held_bytes -= sum(map(len, chunks))
            if isinstance(error, TimeoutError):
                problem = f"The body stopped arriving for {STALL_S} s. Send the request again."
                raise Refused("request_timeout", problem) from None
            if isinstance(error, web.RequestPayloadError | HttpProcessingError | ConnectionError):
                problem = f"The body is cut short, or is not valid in its encoding ({encoding})."
                raise Refused("bad_request", problem) from None
            raise
        return b"".join(chunks)

    def release(self, size_bytes: int) -> None:
        self.held_bytes -= size_bytes

    async def _read_into(self, chunks: list[bytes], request: web.Request) -> None:
        stream, size = request.content, 0
        announced = request.content_length or 0
        while max(announced, size, stream.total_raw_bytes) <= self._max_bytes:
            if error := stream.exception():
                raise error
            if stream.at_eof():
                return
            if not (chunk := stream.read_nowait()):
                async with asyncio.timeout(STALL_S):
                    chunk = await stream.readany()
            chunks.append(chunk)
            size += len(chunk)
            self.held_bytes += len(chunk)
            if self.held_bytes > self._max_total_bytes:
                problem = "haltwire holds as many request bodies as it has room for."
                raise Refused("overloaded", f"{problem} This one was not sent. Try again shortly.")
        raise Refused(
            "request_too_large",
            f"The body is larger than {self._max_bytes // MIB} MiB, before or after inflating. "
            "Send less.",
        )
