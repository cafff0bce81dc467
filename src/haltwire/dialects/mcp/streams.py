"""What a server sends, as events, and the HTTP headers that repeat parts of a request."""

from base64 import b64decode, b64encode
from collections.abc import Iterator

from msgspec import Struct

from haltwire.dialects.mcp.messages import Message, read_reply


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
        data = self.data.replace(b"\n", b"\ndata: ")
        return b"".join((b"event: message\n", "".join(fields).encode(), b"data: ", data, b"\n\n"))


class EventReader:
    """Server-sent events, from chunks that are cut anywhere."""

    def __init__(self) -> None:
        self.held_bytes = 0
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._event: Event | None = None
        self._after_return = False

    def feed(self, chunk: bytes) -> Iterator[Event]:
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk.endswith(b"\r")
        has_ends = b"\n" in chunk or b"\r" in chunk
        for piece in chunk.splitlines(keepends=True) if has_ends else [chunk]:
            self.held_bytes += len(piece)
            self._line.append(piece.rstrip(b"\r\n"))
            if piece.endswith((b"\n", b"\r")):
                line, self._line = b"".join(self._line), []
                if line:
                    self._take(line)
                elif event := self._event:
                    event.data = b"\n".join(self._data)
                    event.message = read_reply(event.data) if event.data else None
                    self._event, self._data, self.held_bytes = None, [], 0
                    yield event

    def _take(self, line: bytes) -> None:
        self._event = self._event or Event()
        name, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if name.endswith(b"data"):  # The first line can start with a byte order mark.
            self._data.append(value)
        elif name == b"id":
            self._event.id = value.decode(errors="replace")
        elif name == b"retry" and value.isdigit():
            self._event.retry = value.decode()


def from_header(value: str) -> str:
    if not (value.startswith("=?base64?") and value.endswith("?=")):
        return value
    try:
        return b64decode(value[9:-2]).decode()
    except ValueError:
        return value


def to_header(text: str) -> str:
    if text.isascii() and text.isprintable() and text == text.strip() == from_header(text):
        return text
    return f"=?base64?{b64encode(text.encode()).decode()}?="
