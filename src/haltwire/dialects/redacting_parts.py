"""Cut a request into parts that come again unchanged on an agent's later turns.

Masking the parts and joining them gives the same JSON as masking the whole.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from msgspec import Raw, ValidationError, json

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE, fields_of, unreadable
from haltwire.dialects.redacting import Part
from haltwire.dialects.redacting_layouts import LAYOUTS

PART_BYTES = 6 * 1024

_ITEMS = json.Decoder(list[Raw])


class Cut:
    """The first part is all but the conversation. The others are runs of its items."""

    def __init__(self, dialect: type[Call], body: bytes) -> None:
        self._body, self._field = body, dialect.conversation_field
        self.parts = [Part(dialect.path, body)]
        fields = fields_of(body)
        try:
            items = _ITEMS.decode(fields.get(self._field, b"[]"))
        except ValidationError:
            return
        except UNREADABLE as error:
            raise unreadable(error) from None
        if items and not _may_lack_a_member(fields, body):
            layout = LAYOUTS[dialect.path][self._field]
            self.parts = [Part(dialect.path, json.encode(fields | {self._field: []}))]
            self.parts += (Part(layout, json.encode(run)) for run in _runs(items))

    def joined(self, masked: Sequence[bytes | None]) -> bytes:
        """Given what each part became, or None for one that stays."""
        if not any(masked):
            return self._body
        frame, *runs = (new or part.json for new, part in zip(masked, self.parts, strict=True))
        if not runs:
            return frame
        items = [Raw(memoryview(run)[1:-1]) for run in runs]
        return json.encode(fields_of(frame) | {self._field: items})


def _runs(items: list[Raw]) -> Iterator[list[Raw]]:
    """Where each ends depends only on what comes before it."""
    offsets, start = [0, *accumulate(map(len, items))], 0
    while start < len(items):
        end = bisect_left(offsets, offsets[start] + PART_BYTES)
        yield items[start:end]
        start = end


def _may_lack_a_member(fields: dict[str, Raw], body: bytes) -> bool:
    """One that was dropped, for having the same key as a later one, took its quotes with it."""
    if len(body) == 1 + sum(len(f'"{key}":,') + len(value) for key, value in fields.items()):
        return False
    return json.encode(fields).count(b'"') != body.count(b'"') or '"' in "".join(fields)
