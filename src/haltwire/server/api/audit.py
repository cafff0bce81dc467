"""The operator's view of the whole ledger: summaries, and signed exports."""

from contextlib import ExitStack
from tempfile import TemporaryFile

from haltwire.runtime.access import OPERATORS
from haltwire.runtime.audit.exports import export, write_signed
from haltwire.runtime.audit.summary import summarise
from haltwire.server.api.routing import Routes, Spooled, Visit
from haltwire.threads import in_thread
from haltwire.wire import audit as wire

routes = Routes()


@routes("GET /v1/audit/summary", OPERATORS)
async def get_summary(visit: Visit, query: wire.SummarySearch) -> wire.Summary:
    """Spending by one label, the largest first. `since` is included, and `until` is not."""
    return await visit.read(summarise, query)


@routes("GET /v1/runs/{id}/export", OPERATORS)
async def export_run(visit: Visit, id: str) -> Spooled[wire.Export]:
    """A run's ledger, tool calls and whole record, signed, for `haltwire audit verify`."""
    settings, store = visit.governor.settings, visit.governor.store
    await store.caught_up()
    with ExitStack() as on_failure:
        # Through a file, so that a slow client keeps no snapshot of the ledger open.
        file = on_failure.enter_context(TemporaryFile(dir=settings.data_dir))
        arguments = export, id, settings, store.connect, store.clock
        await in_thread(write_signed, file.write, *arguments)
        file.seek(0)
        on_failure.pop_all()
    return Spooled(file)
