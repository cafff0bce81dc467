"""A Responses stream tells each call up to four times, and clients differ on which they use."""

from collections import defaultdict
from collections.abc import Iterator

from haltwire.dialects.gates.calls import ToolCall, cut_off
from haltwire.dialects.gates.reading import Json, index_of
from haltwire.dialects.gates.responses_items import PAYLOADS, TEXT_EVENTS, call_of, payload_of

_ADDRESS = ("type", "item_id", "call_id", "name", "obfuscation")


class Views:
    """All that a stream has said of one call."""

    def __init__(self, number: int, output_index: int | None = None) -> None:
        self.number = number
        self.output_index = output_index
        self.added: Json = {}
        self.wholes: list[Json] = []
        """Its `done` item, and its copies in snapshots of the response."""
        self._deltas: dict[tuple[str, int | None], list[str]] = defaultdict(list)
        self._texts: list[object] = []
        self._names: list[object] = []

    def add(self, data: Json) -> None:
        """Take in an event that carries part of the arguments, or all of them."""
        if isinstance(data.get("delta"), str):
            stream = data["type"], index_of(data.get("command_index"))
            self._deltas[stream].append(data["delta"])
        else:
            self._texts += _strings({k: v for k, v in data.items() if k not in _ADDRESS})
        if data.get("name"):
            self._names.append(data["name"])

    @property
    def item(self) -> Json:
        """The view that is judged."""
        return self.wholes[-1] if self.wholes else self.added

    def call(self) -> ToolCall:
        call = call_of(self.item)
        return call if self.wholes else cut_off(call)

    def agree(self) -> bool:
        call, payload = self.call(), payload_of(self.item)
        if any(call_of(whole) != call for whole in self.wholes):
            return False
        if not (self.added and self.wholes):
            return not (self.wholes and (self._deltas or self._texts))
        first = call_of(self.added)
        names = (first.id, first.kind, first.namespace, first.name, *self._names)
        if names != (call.id, call.kind, call.namespace, *[call.name] * (len(self._names) + 1)):
            return False
        streamed = ["".join(pieces) for pieces in self._deltas.values()]
        if call.kind in TEXT_EVENTS:
            begun = self.added.get(PAYLOADS[call.kind]) or ""
            texts = [f"{begun}{''.join(streamed)}", *self._texts]
            return all(text == payload for text in texts)
        # Each built-in tool streams in its own way, but none may show text that was not judged.
        shown = {*_strings(payload_of(self.added)), *streamed, *self._texts}
        return shown <= {"", *_strings(payload)}


def _strings(value: object) -> Iterator[object]:
    """Every string in a value, and a stand-in for whatever is not plain JSON."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif not isinstance(value, int | float | None):
            yield value if isinstance(value, str) else object()
