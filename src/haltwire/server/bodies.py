"""Read a request's body within limits of size and time."""

import asyncio

from aiohttp import web
from aiohttp.http import HttpProcessingError

from haltwire.kernel.errors import Refused

MIB = 2**20
STALL_S = 60
ENCODINGS = ("identity", "gzip", "deflate")


async def read_body(request: web.Request, max_bytes: int) -> bytes:
    """The body, inflated by aiohttp if it came compressed. The limit applies to both sizes."""
    encoding = request.headers.get("Content-Encoding", "identity")
    if encoding.lower() not in ENCODINGS:
        problem = f"haltwire cannot read a body encoded as {encoding!r}. Send it plain or gzipped."
        raise Refused("unsupported_encoding", problem)
    chunks: list[bytes] = []
    stream, size = request.content, 0
    announced = request.content_length or 0
    try:
        while max(announced, size, stream.total_raw_bytes) <= max_bytes:
            if stream.at_eof():
                return b"".join(chunks)
            if not (chunk := stream.read_nowait()):
                async with asyncio.timeout(STALL_S):
                    chunk = await stream.readany()
            chunks.append(chunk)
            size += len(chunk)
    except TimeoutError:
        problem = f"The body stopped arriving for {STALL_S} s. Send the request again."
        raise Refused("request_timeout", problem) from None
    except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
        problem = f"The body is cut short, or is not valid in its Content-Encoding ({encoding})."
        raise Refused("bad_request", problem) from None
    raise Refused(
        "request_too_large",
        f"The body is larger than {max_bytes // MIB} MiB, before or after inflating. Send less.",
    )
