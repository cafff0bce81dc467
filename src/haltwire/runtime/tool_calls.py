"""Each tool call of a run once.

An MCP call is recorded as `timeout` whenever a wait for its approval ends undecided. That
approval stays open, so the call can be recorded again, and the last record stands.
"""

from collections.abc import Iterator, Sequence

from msgspec import json

from haltwire.kernel.accounts import Run
from haltwire.kernel.conduct import CallStatus, ToolCall
from haltwire.kernel.events import Event, Kind
from haltwire.store import queries
from haltwire.store.connection import Connection


def overtaken(db: Connection, run: Run) -> set[int]:
    """The `seq` of each `tool_call` event that a later one replaces."""
    timeouts: dict[str, int] = {}
    found = set()
    for event in queries.events(db, run, [Kind.TOOL_CALL]):
        call = json.decode(event.detail_json, type=ToolCall)
        if call.id in timeouts:
            found.add(timeouts.pop(call.id))
        if call.status is CallStatus.TIMEOUT:
            timeouts[call.id] = event.seq
    return found


def standing_events(db: Connection, run: Run, kinds: Sequence[Kind]) -> Iterator[Event]:
    skipped = overtaken(db, run)
    return (event for event in queries.events(db, run, kinds) if event.seq not in skipped)
