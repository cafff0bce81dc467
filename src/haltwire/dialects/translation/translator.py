"""One reply, on its way from the provider's format to the client's."""

from abc import ABC, abstractmethod
from typing import Any

from msgspec import json

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE
from haltwire.dialects.gates.reading import data_of, split_events
from haltwire.dialects.meter import Meter
from haltwire.kernel.errors import Refused

MAX_CAUSE_CHARACTERS = 4000

_UNREADABLE = (*UNREADABLE, ValueError)


class Translator(ABC):
    """The meter reads each byte first, so the client is told the usage that is charged.

    `whole` and `feed` raise `Refused` for a reply that the client's format cannot hold.
    """

    has_ended = False
    """The client has been given its stream's last event."""

    def __init__(self, asked: Call, meter: Meter) -> None:
        self.asked = asked
        self._meter = meter

    def whole(self, body: bytes) -> bytes:
        try:
            return json.encode(self._whole(body))
        except _UNREADABLE as error:
            raise garbled(str(error)) from None

    def feed(self, events: bytes) -> bytes:
        """`events` are whole ones, as `Meter.feed` gives them."""
        try:
            return b"".join(self._event(each) for each in self._split(events) if not self.has_ended)
        except _UNREADABLE as error:
            raise garbled(str(error)) from None

    def finish(self, events: bytes) -> bytes:
        """Takes what `Meter.finish` gave. A complete answer gets the ending that it may lack."""
        return self.feed(events) + (self._end() if self._meter.answered else b"")

    def error(self, status: int, body: bytes) -> bytes:
        return json.encode(self.asked.error(status, *self._cause(body)))

    @abstractmethod
    def _whole(self, body: bytes) -> object: ...

    @abstractmethod
    def _event(self, data: bytes) -> bytes:
        """`data` is empty for a keep-alive."""

    @abstractmethod
    def _ending(self) -> bytes: ...

    def _split(self, events: bytes) -> list[bytes]:
        return [data_of(event) for event in split_events(events)]

    def _end(self) -> bytes:
        if self.has_ended:
            return b""
        self.has_ended = True
        return self._ending()

    def _failure(self, data: bytes) -> bytes:
        """The provider's error event, as the client's."""
        self.has_ended = True
        return self.asked.stream_error(502, *self._cause(data))

    def _cause(self, body: bytes) -> tuple[str, str]:
        """The code and the message of a provider's error."""
        try:
            code, message = _cause_in(json.decode(body))
        except _UNREADABLE:
            code, message = "", ""
        message = message or body.decode(errors="replace").strip() or "The provider gave no reason."
        return code or "provider_error", message[:MAX_CAUSE_CHARACTERS]


def garbled(cause: str) -> Refused:
    problem = f"The provider's reply cannot be translated ({cause[:200]})."
    return Refused("provider_error", f"{problem} Try again, or check the provider's `format`.")


def _cause_in(answer: Any) -> tuple[str, str]:
    match answer:
        case [only] | {"error": only}:  # Gemini puts its error in a list.
            return _cause_in(only)
        case {"message": str(message), "code": str(code)}:
            return code, message
        case {"message": str(message), "type": str(code)}:
            return code, message
        case {"message": str(message)} | {"Message": str(message)} | str(message):
            return "", message
    return "", ""
