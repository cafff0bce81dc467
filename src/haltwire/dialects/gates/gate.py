"""What the gates of all formats share: the quick way past, the holding and the release."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

from haltwire.dialects.gates.calls import AS_IT_IS, Decision, ToolCall
from haltwire.dialects.gates.reading import (
    Json,
    data_of,
    decode,
    dump,
    refusing_depth,
    split_events,
)
from haltwire.kernel.errors import Refused

MAX_HELD_BYTES = 64 * 2**20
"""Room for 128,000 tokens of arguments that come as one event each."""

_BACKSLASH = ord("\\")
_ESCAPED_LETTER = re.compile(rb"\\u00[5-7]")
_NO_JSON = (b"", b"[DONE]")


class Gate(ABC):
    """Guards one reply, plain or streamed."""

    marker: ClassVar[re.Pattern[bytes]]
    """Matches every event that the gate must read while it holds nothing."""

    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        """The calls that await `release`."""
        self._plain: tuple[bytes, Json] | None = None
        self._held: list[bytes] = []
        """As bytes, which take a fraction of the memory. A rewrite decodes them again."""
        self._held_bytes = 0
        self._is_regular = True
        """Whether the held events, sent as they came, give every client the calls as judged."""
        self._has_ended = False

    @abstractmethod
    def _find(self, reply: Json) -> list[ToolCall]:
        """The calls in a plain reply."""

    @abstractmethod
    def _edit(self, reply: Json, decisions: list[Decision]) -> None:
        """Apply the decisions to a plain reply."""

    @abstractmethod
    def _take(self, event: bytes, data: Json) -> bytes:
        """What may go now of one event. The rest is given to `_hold`."""

    @abstractmethod
    def _collect(self) -> list[ToolCall]:
        """The calls in the held events."""

    @abstractmethod
    def _rewrite(self, decisions: list[Decision]) -> Iterable[bytes]:
        """The held events with the decisions applied."""

    @abstractmethod
    def keepalive(self) -> bytes:
        """An event that changes nothing for a client but restarts its idle timer."""

    @refusing_depth()
    def read(self, body: bytes) -> None:
        reply = decode(body)
        self._plain, self.calls = (body, reply), self._find(reply)

    def feed(self, whole_events: bytes) -> bytes:
        """What may go to the client now."""
        if self._held or self._has_ended or self._must_read(whole_events):
            with refusing_depth():
                return b"".join(map(self._pass, split_events(whole_events)))
        return whole_events

    @refusing_depth()
    def finish(self) -> None:
        """Fix `calls`. A stream's last event does this too, but not every server sends one."""
        if self._held and not self._has_ended:
            self._has_ended, self.calls = True, self._collect()

    @refusing_depth()
    def release(self, decisions: Sequence[Decision]) -> bytes:
        """The rest of the reply, given a decision for each of `calls`."""
        if len(decisions) != len(self.calls) or (self._held and not self._has_ended):
            raise ValueError("A reply is released after its end, with a decision for each call.")
        is_unchanged = self._is_regular and all(decision == AS_IT_IS for decision in decisions)
        if self._plain:
            rest, reply = self._plain
            if not is_unchanged:
                self._edit(reply, list(decisions))
                rest = dump(reply).encode()
        elif is_unchanged or not self._held:
            rest = b"".join(self._held)
        else:
            rest = b"".join(self._rewrite(list(decisions)))
        self.calls, self._held, self._plain = [], [], None
        return rest

    def _must_read(self, events: bytes) -> bool:
        # JSON can spell a marker with escapes.
        return bool(
            self.marker.search(events) or (_BACKSLASH in events and _ESCAPED_LETTER.search(events))
        )

    def _pass(self, event: bytes) -> bytes:
        if not (self._held or self._has_ended or self._must_read(event)):
            return event
        data = data_of(event)
        if data not in _NO_JSON:
            # Nothing that follows the end was judged.
            return b"" if self._has_ended else self._take(event, decode(data))
        if self._held and (data or self._has_ended):
            self._hold(event)
            self.finish()
            return b""
        return event

    def _hold(self, event: bytes) -> None:
        self._held.append(event)
        self._held_bytes += len(event)
        if self._held_bytes > MAX_HELD_BYTES:
            raise Refused(
                "provider_error",
                f"The reply's tool calls take over {MAX_HELD_BYTES >> 20} MiB, which is too much "
                "to hold back and judge. Lower the output limit.",
            )

    def _reread(self) -> Iterable[tuple[int, bytes, Json]]:
        """Each held event's place, bytes and data, which is empty if it has no JSON."""
        for place, event in enumerate(self._held):
            data = data_of(event)
            yield place, event, {} if data in _NO_JSON else decode(data)
