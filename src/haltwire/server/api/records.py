"""What a run has left behind: its events, its ledger, its tool calls and its checkpoints."""

from collections.abc import AsyncIterator, Sequence

from haltwire.kernel.errors import Refused
from haltwire.kernel.events import LEDGER_KINDS, Event, Kind
from haltwire.kernel.keeping import SaveCheckpoint
from haltwire.runtime import reports
from haltwire.runtime.access import AGENTS
from haltwire.runtime.actions import read_object
from haltwire.runtime.receipt import make_receipt
from haltwire.runtime.tool_calls import overtaken
from haltwire.runtime.views import show_entry, show_event, show_tool_call
from haltwire.server.api.routing import Routes, Visit
from haltwire.store import queries
from haltwire.wire import runs as wire
from haltwire.wire.approvals import ToolCall
from haltwire.wire.receipts import Receipt

routes = Routes()


@routes("GET /v1/runs/{id}/events", AGENTS)
async def list_events(visit: Visit, id: str, query: wire.After) -> AsyncIterator[list[wire.Event]]:
    """A run's whole record, oldest first."""
    async for page in _pages(visit, id, after=query.after):
        yield [show_event(event) for event in page]


@routes("GET /v1/runs/{id}/ledger", AGENTS)
async def get_ledger(visit: Visit, id: str) -> AsyncIterator[list[wire.LedgerEntry]]:
    """A run's own charges and corrections, oldest first."""
    async for page in _pages(visit, id, LEDGER_KINDS):
        yield [show_entry(event) for event in page]


@routes("GET /v1/runs/{id}/receipt", AGENTS)
async def get_receipt(visit: Visit, id: str) -> Receipt:
    """What a run and those below it cost, by model, and why it stopped."""
    run = await visit.read(reports.find_run, visit.caller, id)
    return await visit.governor.store.scan(make_receipt, run, visit.now_us)


@routes("GET /v1/runs/{id}/tool-calls", AGENTS)
async def list_tool_calls(visit: Visit, id: str) -> AsyncIterator[list[ToolCall]]:
    """A run's tool calls, in the order in which they were decided."""
    skipped = await visit.read(overtaken, await visit.read(reports.find_run, visit.caller, id))
    async for page in _pages(visit, id, [Kind.TOOL_CALL]):
        if calls := [show_tool_call(event) for event in page if event.seq not in skipped]:
            yield calls


@routes("POST /v1/runs/{id}/checkpoints", AGENTS, status=201, run_first=True)
async def save_checkpoint(visit: Visit, id: str, body: wire.NewCheckpoint) -> wire.CheckpointSaved:
    """Store what a run needs in order to go on after a crash."""
    read_object(body.payload, "payload")
    await visit.submit(SaveCheckpoint(id, visit.caller, body.name, bytes(body.payload).decode()))
    return wire.CheckpointSaved(ok=True)


@routes("GET /v1/checkpoints/{id}", AGENTS)
async def latest_checkpoint(visit: Visit, id: str) -> wire.Checkpoint:
    """The last checkpoint of the run with this id."""
    if checkpoint := await visit.read(reports.latest_checkpoint, visit.caller, id):
        return checkpoint
    raise Refused("not_found", f"Run {id} has no checkpoint yet.")


async def _pages(
    visit: Visit, run_id: str, kinds: Sequence[Kind] = (), after: int = 0
) -> AsyncIterator[list[Event]]:
    run = await visit.read(reports.find_run, visit.caller, run_id)
    while page := await visit.governor.store.read(queries.event_page, run, after, kinds):
        yield page
        after = page[-1].seq
