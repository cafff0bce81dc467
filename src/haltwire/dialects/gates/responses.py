"""The gate for Responses.

Most clients list items in the order that they are added, so an item that begins after a call
waits with it. The events of earlier items go ahead.
"""

import re
from collections.abc import Iterator

from haltwire.dialects.gates.calls import AS_IT_IS, Decision, ToolCall, cut_off
from haltwire.dialects.gates.gate import Gate
from haltwire.dialects.gates.reading import (
    Json,
    garbled,
    index_of,
    object_of,
    objects_of,
    text_of,
    typed_event,
)
from haltwire.dialects.gates.responses_items import (
    TEXT_EVENTS,
    call_of,
    decided,
    events_of,
    first_after_text,
    is_call,
)
from haltwire.dialects.gates.responses_views import Views

MAX_CALLS = 1000
"""In one stream. Matching calls that share an id takes time by the square of their number."""

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "error")
_ARGUMENT_EVENTS = tuple(TEXT_EVENTS.values())


class ResponsesGate(Gate):
    marker = re.compile(rb'_(?:call["_]|request")')

    def __init__(self) -> None:
        super().__init__()
        self._views: list[Views] = []
        self._by_index: dict[int | None, Views] = {}
        self._by_id: dict[str, list[Views]] = {}
        """Some servers give several calls the same id."""
        self._owners: dict[int, Views] = {}
        """The call that a held event belongs to, by the event's place."""
        self._listed: dict[int, dict[int, Views]] = {}
        """The calls in a held snapshot's output, by the event's place and then their own."""
        self._first_index = 0
        self._sequence_number: int | None = None
        """The next to send."""
        self._agree = True
        """Whether every way of reading the events gives the same calls."""
        self._response: Json = {}

    def _find(self, reply: Json) -> list[ToolCall]:
        items = objects_of(reply.get("output"))
        return [_unless_cut(call_of(item), item, reply) for item in items if is_call(item)]

    def _edit(self, reply: Json, decisions: list[Decision]) -> None:
        items = reply["output"] = objects_of(reply["output"])
        places = [place for place, item in enumerate(items) if is_call(item)]
        first = first_after_text(items, decisions)
        for number, (place, decision) in enumerate(zip(places, decisions, strict=True)):
            items[place] = decided(items[place], decision, number, follows_text=number >= first)

    def keepalive(self) -> bytes:
        # Codex's timer ignores comments, and counts an event of a type that it does not know.
        return typed_event({"type": "keepalive"})

    def _take(self, event: bytes, data: Json) -> bytes:
        kind, index = text_of(data.get("type")), index_of(data.get("output_index"))
        if item := object_of(data.get("item")):
            owner = self._take_item(kind, item, index)
        else:
            owner = self._take_part(kind, data, index)
        listed = self._take_snapshot(object_of(data.get("response")))
        if not self._views:
            return event
        if not (kind or data.get("error")):
            raise garbled("an event of no known type")
        if not self._held:
            self._first_index = index or 0
            self._sequence_number = index_of(data.get("sequence_number"))
        if owner:
            self._owners[len(self._held)] = owner
        elif listed:
            self._listed[len(self._held)] = listed
        elif index is not None and index < self._first_index:
            self._is_regular = False
            return self._numbered(data)
        if owner and listed:
            raise garbled("an event that is both an item and a response")
        self._hold(event)
        if kind in _LAST_EVENTS:
            self.finish()
        return b""

    def _take_item(self, kind: str, item: Json, index: int | None) -> Views | None:
        views = self._latest(*_ids(item)) or self._by_index.get(index)
        # A hosted shell call may name its container only once it is done.
        if not (is_call(item) or (views and views.item.get("type") == item.get("type"))):
            return None
        is_added = kind == "response.output_item.added"
        if is_added or not views or views.wholes:
            self._agree &= views is None
            views = self._begin(item, index)
        self._agree &= views.output_index == index
        if is_added:
            views.added = item
        else:
            views.wholes.append(item)
        return views

    def _take_part(self, kind: str, data: Json, index: int | None) -> Views | None:
        by_id, by_index = self._latest(text_of(data.get("item_id"))), self._by_index.get(index)
        views = by_id or (by_index if "_call" in kind else None)
        if views:
            self._agree &= by_index in (views, None) and index in (views.output_index, None)
            views.add(data | {"type": kind})
        elif kind.startswith(_ARGUMENT_EVENTS):
            raise garbled("arguments for a call that did not begin")
        return views

    def _take_snapshot(self, response: Json) -> dict[int, Views]:
        listed: dict[int, Views] = {}
        taken: set[Views] = set()
        self._response = response or self._response
        for place, item in enumerate(objects_of(response.get("output"))):
            if is_call(item):
                named = (views for id in _ids(item) for views in self._by_id.get(id, ()))
                views = next((v for v in named if v not in taken), None) or self._begin(item, None)
                taken.add(views)
                views.wholes.append(item)
                listed[place] = views
        return listed

    def _latest(self, *ids: str) -> Views | None:
        return next((self._by_id[id][-1] for id in ids if id in self._by_id), None)

    def _begin(self, item: Json, index: int | None) -> Views:
        if len(self._views) == MAX_CALLS:
            raise garbled(f"over {MAX_CALLS:,} calls")
        self._views.append(views := Views(len(self._views), index))
        for id in _ids(item):
            self._by_id.setdefault(id, []).append(views)
        if index is not None:
            self._by_index[index] = views
        return views

    def _collect(self) -> list[ToolCall]:
        self._agree &= all(views.agree() for views in self._views)
        self._is_regular &= self._agree
        return [_unless_cut(views.call(), views.item, self._response) for views in self._views]

    def _rewrite(self, decisions: list[Decision]) -> Iterator[bytes]:
        first = first_after_text(objects_of(self._response.get("output")), decisions)
        items = {
            views: decided(views.item, decision, views.number, follows_text=views.number >= first)
            for views, decision in zip(self._views, decisions, strict=True)
            if decision != AS_IT_IS or not self._agree
        }
        unsent = dict(items)
        for place, event, data in self._reread():
            owner = self._owners.get(place)
            if owner and owner in items:
                if item := unsent.pop(owner, None):
                    yield from map(self._numbered, events_of(item, owner.output_index))
                continue
            for position, views in self._listed.get(place, {}).items():
                if views in items:
                    data["response"]["output"][position] = items[views]
            yield self._numbered(data) if data else event

    def _numbered(self, data: Json) -> bytes:
        if self._sequence_number is not None:
            data["sequence_number"] = self._sequence_number
            self._sequence_number += 1
        return typed_event(data)


def _ids(item: Json) -> list[str]:
    return [id for field in ("id", "call_id") if (id := text_of(item.get(field)))]


def _unless_cut(call: ToolCall, item: Json, response: Json) -> ToolCall:
    """Free-form input has no closing brace, and its item may have no status."""
    is_last = (response.get("output") or [])[-1:] == [item]
    is_cut = is_last and response.get("status") == "incomplete" and "status" not in item
    return cut_off(call) if is_cut else call
