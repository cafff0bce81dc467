"""A gate that only looks: it finds a reply's calls, and lets every byte go as it came."""

from collections.abc import Sequence
from contextlib import suppress

from haltwire.dialects.gates.calls import Decision, ToolCall
from haltwire.dialects.gates.gate import MAX_HELD_BYTES, Gate
from haltwire.kernel.errors import Refused


class Onlooker:
    """Only the last event waits, so that the calls are on record before the client goes on."""

    def __init__(self, gate: Gate) -> None:
        self._gate: Gate | None = gate
        """None once the reply has proved unreadable."""
        self._end = bytearray()

    @property
    def calls(self) -> list[ToolCall]:
        return self._gate.calls if self._gate else []

    def read(self, body: bytes) -> None:
        self._end += body
        with suppress(Refused):
            if self._gate:
                self._gate.read(body)

    def feed(self, whole_events: bytes) -> bytes:
        try:
            if self._gate and not self._gate.calls:
                self._gate.feed(whole_events)
        except Refused:
            self._gate = None
        if not self.calls:
            return whole_events
        self._end += whole_events
        return self.release([]) if len(self._end) > MAX_HELD_BYTES else b""

    def finish(self) -> None:
        with suppress(Refused):
            if self._gate:
                self._gate.finish()

    def keepalive(self) -> bytes:
        return b""

    def release(self, decisions: Sequence[Decision]) -> bytes:
        end, self._end = self._end, bytearray()
        return bytes(end)
