"""What every wire format provides, and the server-sent event framing that they share."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Protocol

import msgspec

from bench.traffic.conversation import Conversation, Json

EVENT_STREAM = "text/event-stream"


@dataclass(frozen=True)
class Answer:
    """What a client took from a reply."""

    text: str
    input_tokens: int
    output_tokens: int | None
    """None in a format that counts no output."""


class Served(Hashable, Protocol):
    """The provider's side of a format."""

    model: str
    stream_type: str

    def reply(self, parts: list[str], input_tokens: int) -> Json: ...

    def stream(self, parts: list[str], input_tokens: int, usage_asked: bool) -> list[bytes]:
        """The provider's writes: the opening events, one event per part, the closing events."""


class Format(Served, Protocol):
    """Both sides. Readers raise `LookupError`, `TypeError` or `ValueError` on a broken reply."""

    path: str
    limit_field: str

    def headers(self, key: str) -> dict[str, str]: ...

    def request(self, conversation: Conversation, stream: bool) -> Json:
        """The request's fields, apart from the model and the output limit."""

    def read_reply(self, reply: Any) -> Answer: ...

    def read_stream(self, payloads: list[bytes]) -> Answer: ...


def named_event(kind: str, **fields: object) -> bytes:
    payload = msgspec.json.encode({"type": kind, **fields})
    return b"event: %b\ndata: %b\n\n" % (kind.encode(), payload)


def event_payloads(stream: bytes) -> list[bytes]:
    return [line[5:].strip() for line in stream.splitlines() if line.startswith(b"data:")]
