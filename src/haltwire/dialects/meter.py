"""Read what a reply cost, from a whole body or from an event stream as it passes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

from haltwire.dialects.decoding import UNREADABLE
from haltwire.kernel.pricing import Usage

Count = Annotated[int, Meta(ge=0, le=10**9)] | None
"""A reported count. One out of range spoils its event, and the call is charged by estimate."""

_UNREADABLE = (*UNREADABLE, ValueError)  # The last is from the tolerant second reading.
_EVENT_ENDS = (b"\n\n", b"\n\r\n", b"\r\r")


class Meter(ABC):
    usage: Usage | None = None
    exact = False
    """Whether `usage` is the provider's last word and not a running total."""
    model = ""
    variant: str | None = None
    """The tier, speed and region that served the call; None if the reply does not say."""
    response_id = ""
    finish_reason = ""
    """In the provider's own word."""
    at_limit = False
    began = False
    """The model has started work, so an error from now on is no mere refusal."""
    answered = False
    """The model has finished, though usage may still follow."""
    ended = False
    """The stream's last event has passed."""
    failed = False
    """The provider sent an error event of its own."""
    error_code = ""
    """The kind of a provider's error, if it is named outside the error's body."""
    output_bytes = 0
    hosted_uses = 0

    def __init__(self) -> None:
        self.partial = bytearray()

    @abstractmethod
    def _reply(self, body: bytes) -> None: ...

    @abstractmethod
    def _event(self, data: bytes) -> bool | None:
        """Take in one event. True hides it from the client."""

    def begin(self, headers: Mapping[str, str]) -> None:  # noqa: B027
        """Take in the reply's headers, which in most formats say nothing of the call."""

    def read(self, body: bytes) -> None:
        try:
            self._reply(body)
        except _UNREADABLE:
            return
        self.exact = self.usage is not None

    def feed(self, chunk: bytes) -> bytes:
        """The whole events that `chunk` completes.

        Half an event is kept back: no client can act on it, and an error event that followed it
        would be garbled.
        """
        if self.partial or not chunk.endswith(b"\n\n"):
            chunk = self._whole_events(chunk)
        data: list[bytes] = []
        hidden = []
        for number, line in enumerate(chunk.splitlines()):
            if line[:5] == b"data:":
                data.append(line[5:])
            elif data and not line:
                try:
                    if self._event(b"\n".join(data)):
                        hidden.append(number)
                except _UNREADABLE:
                    self.began = True
                    self.output_bytes += sum(map(len, data))
                data = []
        return _without(chunk, hidden) if hidden else chunk

    def finish(self) -> bytes:
        """The last event of a stream that closed without the blank line after it."""
        rest = bytes(self.partial)
        if rest.strip():
            rest = self.feed(b"\n\n")
        return rest if self.ended or self.answered else b""

    def _whole_events(self, chunk: bytes) -> bytes:
        partial = self.partial
        start = max(len(partial) - 2, 0)
        partial += chunk
        ends = [at + len(end) for end in _EVENT_ENDS if (at := partial.rfind(end, start)) >= 0]
        whole = bytes(partial[: max(ends, default=0)])
        del partial[: len(whole)]
        return whole

    def _report(self, usage: Usage) -> None:
        # Some servers fill the field with zeros, and no call that was answered used nothing.
        if usage.input_tokens or usage.output_tokens:
            self.usage = usage


def _without(events: bytes, ends: list[int]) -> bytes:
    """Less the events that end on these lines. An `id:` left behind would join the next one."""
    lines = events.splitlines(keepends=True)
    for end in reversed(ends):
        start = end
        while start and lines[start - 1][0] not in b"\r\n":
            start -= 1
        del lines[start : end + 1]
    return b"".join(lines)
