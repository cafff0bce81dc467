"""The way to a server, whatever its transport, and the way back to a client."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from msgspec import Struct

from haltwire.dialects.mcp.messages import Invalid, Message
from haltwire.dialects.mcp.streams import Event

MAX_REQUEST_BYTES = 10 * 2**20
MAX_BODIES_BYTES = 256 * 2**20
"""For the requests that are open at one door."""
MAX_REPLY_BYTES = 64 * 2**20
"""For each message."""


class Unreachable(Exception):
    """The text follows "The server", and holds nothing of its address or its credentials."""


def no_such_session() -> Invalid:
    return Invalid("There is no such session. Send `initialize` to open a new one.", status=404)


class Sending(Struct, frozen=True):
    verb: str
    """POST for a message, GET for the standing stream, and DELETE to end a session."""
    message: Message
    body: bytes
    headers: Mapping[str, str]
    """Those of the protocol, with their names in lower case."""
    session: str
    """As the server knows it."""
    owner: tuple[str, str]
    """The caller and its run."""


class Reply(Struct, frozen=True):
    status: int
    events: AsyncIterator[Event]
    session: str = ""
    content_type: str = "application/json"

    @property
    def is_stream(self) -> bool:
        return self.content_type == "text/event-stream"


class Link(Protocol):
    def open(self, sending: Sending) -> AbstractAsyncContextManager[Reply]:
        """Raises `Unreachable` or `Invalid`, as may the reply's events."""

    def check(self, sending: Sending) -> None:
        """Raise `Invalid` for a call that is sure to be, before it uses up an approval."""

    async def abandon(self, sending: Sending) -> None:
        """Tell the server to stop work on a request, if leaving its reply has not told it so."""


class Client(Protocol):
    """One request, as a door holds it."""

    verb: str
    headers: Mapping[str, str]
    named_run: str

    def is_gone(self) -> bool: ...

    def is_underway(self) -> None:
        """The request has reached the server, or waits. The client's next one may follow it."""

    async def begin(self, status: int, content_type: str, session: str) -> None: ...

    async def send(self, event: Event) -> None:
        """It does not raise if the client is gone."""
