"""Just enough HTTP/1.1 for the mock and the load generator.

They share the machine with the server under test, so they avoid a full HTTP library's cost.
"""

from dataclasses import dataclass

LAST_CHUNK = b"0\r\n\r\n"


@dataclass(frozen=True)
class Message:
    first_line: bytes
    headers: dict[bytes, bytes]
    body: bytes

    @property
    def status(self) -> int:
        return int(self.first_line.split()[1])


class MessageReader:
    """Gathers the messages of one connection, which must not be pipelined."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._first_line = b""
        self._headers: dict[bytes, bytes] = {}
        self._length: int | None = None

    def feed(self, data: bytes) -> Message | None:
        """Take bytes, and return the message if they complete it."""
        self._buffer += data
        if not self._first_line and not self._read_head():
            return None
        if self._length is None:
            body = _join_chunks(self._buffer) if self._buffer.endswith(LAST_CHUNK) else None
        else:
            body = bytes(self._buffer) if len(self._buffer) >= self._length else None
        if body is None:
            return None
        message = Message(self._first_line, self._headers, body)
        self._buffer.clear()
        self._first_line = b""
        return message

    def _read_head(self) -> bool:
        end = self._buffer.find(b"\r\n\r\n")
        if end < 0:
            return False
        self._first_line, *lines = bytes(self._buffer[:end]).split(b"\r\n")
        del self._buffer[: end + 4]
        fields = (line.lower().partition(b":") for line in lines)
        self._headers = {name: value.strip() for name, _, value in fields}
        chunked = self._headers.get(b"transfer-encoding") == b"chunked"
        self._length = None if chunked else int(self._headers.get(b"content-length", 0))
        return True


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


def _join_chunks(framed: bytearray) -> bytes | None:
    """The body, or None if what looked like the last chunk was only data."""
    pieces: list[bytearray] = []
    position = 0
    while (line_end := framed.find(b"\r\n", position)) >= 0:
        size = int(framed[position:line_end], 16)
        if size == 0:
            return b"".join(pieces)
        start = line_end + 2
        pieces.append(framed[start : start + size])
        position = start + size + 2
    return None
