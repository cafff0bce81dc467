"""Cut a request into parts that come again unchanged on an agent's later turns.

Masking the parts and joining them gives the same JSON as masking the whole. Each item of the
conversation is written anew or left as it is by itself, so its bytes are the same on every turn.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec import Raw, ValidationError, json

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE, fields_of, unreadable
from haltwire.dialects.redacting import redact_each
from haltwire.dialects.redacting_layouts import LAYOUTS
from haltwire.kernel.redaction import Redactor

PART_BYTES = 6 * 1024
MAX_ITEMS = 20_000
"""Each one that is decoded by itself takes up to a kilobyte, however short it is."""

_ITEMS = json.Decoder(list[Raw])

Masked = tuple[bytes, Counter[str]] | None
"""What a part became and how much was masked, or None for one that stays."""


class Part(NamedTuple):
    layout: str
    items: Sequence[bytes | Raw]
    json: bytes
    """The items, with commas between them."""


class Cut:
    """The first part is all but the conversation. The others are runs of its items."""

    def __init__(self, dialect: type[Call], body: bytes) -> None:
        self._body, self._field = body, dialect.conversation_field
        self.parts = [Part(dialect.path, [body], body)]
        fields = fields_of(body)
        try:
            items = _ITEMS.decode(fields.get(self._field, b"[]"))
        except ValidationError:
            return
        except UNREADABLE as error:
            raise unreadable(error) from None
        if 0 < len(items) <= MAX_ITEMS and not _may_lack_a_member(fields, body):
            layout = LAYOUTS[dialect.path][self._field]
            frame = json.encode(fields | {self._field: []})
            self.parts = [Part(dialect.path, [frame], frame)]
            self.parts += (Part(layout, run, b",".join(run)) for run in _runs(items))

    def joined(self, masked: Sequence[Masked]) -> bytes:
        if not any(masked):
            return self._body
        frame, *runs = (
            new[0] if new else part.json for new, part in zip(masked, self.parts, strict=True)
        )
        if not runs:
            return frame
        return json.encode(fields_of(frame) | {self._field: list(map(Raw, runs))})


def redact_parts(parts: Sequence[Part], redactor: Redactor) -> list[Masked]:
    items = [item for part in parts for item in part.items]
    layouts = [part.layout for part in parts for _ in part.items]
    starts = [0, *accumulate([len(part.items) for part in parts])]
    names: dict[int, list[str]] = {}
    for index, (new, found) in redact_each(items, layouts, redactor).items():
        # So that even a lone one is copied: the encoder leaves room for half as much again.
        items[index] = Raw(new)
        names.setdefault(bisect_right(starts, index) - 1, []).extend(found)
    return [
        (b",".join(items[starts[n] : starts[n + 1]]), Counter(names[n])) if n in names else None
        for n in range(len(parts))
    ]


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
