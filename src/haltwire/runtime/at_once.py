"""An HTTP message that is complete, read or written in one step.

aiohttp's readers and writers are made for streams, and would be a tenth of a small call. Only
this module and `connector` use its private names.
"""

from asyncio import Transport

from aiohttp import StreamReader
from aiohttp.http_writer import _serialize_headers
from multidict import CIMultiDict


def read_at_once(body: StreamReader) -> bytes:
    """For a body that `is_eof`, and of which nothing has been read."""
    if body.at_eof():
        return b""
    whole = b"".join(body._buffer)
    body._buffer.clear()
    return whole


def write_at_once(
    transport: Transport | None, first_line: str, headers: CIMultiDict[str], body: bytes
) -> None:
    """Raises ValueError for a line break in a header. It does not wait for the peer to read."""
    if transport is None or transport.is_closing():
        raise ConnectionResetError
    transport.write(_serialize_headers(first_line, headers) + body)
