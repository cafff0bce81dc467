"""What a server sends, as events."""

import re
from collections.abc import Iterator

from msgspec import Struct

from haltwire.dialects.mcp.messages import Message, read_reply

_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?(data|event|id|retry)(?:: ?|$)")


class Event(Struct):
    """With no data, it keeps a stream alive or tells the client where to resume."""

    data: bytes = b""
    message: Message | None = None
    """None if the data is no JSON-RPC message."""
    id: str = ""
    retry: str = ""

    @classmethod
    def of(cls, message: Message) -> "Event":
        return cls(message.line(), message)

    def framed(self) -> bytes:
        fields = [f"id: {self.id}\n" * bool(self.id), f"retry: {self.retry}\n" * bool(self.retry)]
        if not self.data:
            return ("".join(fields) + ("data: \n\n" if self.id else ":\n\n")).encode()
        data = self.data
        if b"\n" in data or b"\r" in data:
            data = b"\ndata: ".join(data.splitlines())
        return b"".join((b"event: message\n", "".join(fields).encode(), b"data: ", data, b"\n\n"))


class EventReader:
    """Server-sent events, from chunks that are cut anywhere."""

    def __init__(self) -> None:
        self.held_bytes = 0
        self._line: list[memoryview] = []
        self._data: list[memoryview] = []
        self._event: Event | None = None
        self._is_message = True
        self._after_return = False

    def feed(self, chunk: bytes) -> Iterator[Event]:
        start = int(self._after_return and chunk.startswith(b"\n"))
        self._after_return = chunk.endswith(b"\r")
        self.held_bytes += len(chunk)
        view = memoryview(chunk)
        for end, after in _line_ends(chunk, start):
            line, self._line = b"".join([*self._line, view[start:end]]), []
            start = after
            if line:
                self._take(line)
            elif event := self._event:
                event.data = b"\n".join(self._data) if self._is_message else b""
                self._is_message = True
                event.message = read_reply(event.data) if event.data else None
                self._event, self._data, self.held_bytes = None, [], len(chunk) - start
                yield event
        self._line.append(view[start:])

    def _take(self, line: bytes) -> None:
        self._event = self._event or Event()
        if field := _FIELD.match(line):
            value = memoryview(line)[field.end() :]
            if field[1] == b"data":
                self._data.append(value)
            elif field[1] == b"event":
                self._is_message = bytes(value) in (b"", b"message")
            elif field[1] == b"id":
                self._event.id = str(value, errors="replace")
            elif bytes(value).isdigit():
                self._event.retry = str(value, "ascii")


def _line_ends(chunk: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Where each line ends and the next starts. `find` is far quicker than `splitlines`."""
    feed, ret = chunk.find(b"\n", start), chunk.find(b"\r", start)
    while feed >= 0 or ret >= 0:
        end = feed if ret < 0 or 0 <= feed < ret else ret
        start = end + (2 if end == ret == feed - 1 else 1)
        yield end, start
        if 0 <= feed < start:
            feed = chunk.find(b"\n", start)
        if 0 <= ret < start:
            ret = chunk.find(b"\r", start)
