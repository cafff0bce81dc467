"""aiohttp's pool of connections, mended where it would mix up, cut or never end a reply."""

from functools import partial

from aiohttp import ClientPayloadError, TCPConnector
from aiohttp.client_proto import ResponseHandler

LAST_READ_BYTES = 16 * 2**20
"""How far the last bytes of a closed connection are inflated ahead of their reader."""


class Connector(TCPConnector):
    def __init__(self) -> None:
        super().__init__(limit=0)
        protocol: type[ResponseHandler] = _Protocol
        self._factory = partial(protocol, loop=self._loop)


class _Protocol(ResponseHandler):
    def is_connected(self) -> bool:
        """The pool's test of an idle connection.

        After a reply that nobody asked for, each caller would get that of the one before.
        """
        return not (self._buffer or self.transport is None or self.transport.is_closing())

    def connection_lost(self, exc: BaseException | None) -> None:
        body = self._payload
        if body is not None and self._reading_paused:
            # TLS tells of a close even now, and what the parser has put aside would be lost.
            body.set_read_chunk_size(LAST_READ_BYTES)
            self.resume_reading()
        super().connection_lost(exc)
        if body is not None and not (body.is_eof() or body.exception()):
            body.set_exception(ClientPayloadError())  # Bad framing closes, but tells no reader.
