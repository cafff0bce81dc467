"""A run's record as a file. It is sealed and verified first, since the file is signed too."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain

from msgspec.structs import astuple

from haltwire.kernel.accounts import Run
from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.events import LEDGER_KINDS, Event, Kind
from haltwire.kernel.money import to_dollars
from haltwire.kernel.sealing import AddSeals
from haltwire.runtime.audit.documents import Members, Write, write_document
from haltwire.runtime.audit.notary import Notary
from haltwire.runtime.audit.verifying import verifier
from haltwire.runtime.reports import find_run
from haltwire.runtime.settings import Settings
from haltwire.runtime.tool_calls import standing_events
from haltwire.runtime.views import call_of, moment, show_tool_call
from haltwire.store import inspection, queries
from haltwire.store.connection import Connect, Connection
from haltwire.store.summaries import Sums
from haltwire.store.transaction import Clock, Writer
from haltwire.wire import audit as wire

Report = Callable[[Connection, Run, int], Members]
"""What to say about a run, at a given time."""


def write_signed(
    write: Write, report: Report, run_id: str, settings: Settings, connect: Connect, clock: Clock
) -> None:
    """Nothing is written unless the run verifies. Which keys to trust is for the file's reader."""
    notary = Notary(settings)
    with closing(connect()) as db, closing(Writer(connect, clock)) as writer:
        while (run := find_run(db, OPERATOR, run_id)).unsealed_us:
            batch = notary.prepare(db, [run], clock())
            if batch.sealings:
                writer.run_all([AddSeals(batch.sealings)])
            if batch.done:
                break
    with verifier(settings, connect, trusted=None) as checked:
        checked.family(run_id)
        run = find_run(checked.db, OPERATOR, run_id)
        seals = [wire.Seal(*astuple(s)) for s in inspection.seals_of(checked.db, [run_id])[run_id]]
        end = "chain", wire.Chain(run.id, run.chain_length, run.chain_head, seals)
        write_document(write, chain(report(checked.db, run, clock()), [end]), notary.key)


def export(db: Connection, run: Run, now_us: int) -> Members:
    sums = Sums()
    for event in queries.events(db, run, LEDGER_KINDS):
        is_call = event.kind == Kind.CHARGE
        sums = sums.plus((is_call, event.input_tokens, event.output_tokens, event.nanos))
    yield "run_id", run.id
    yield "totals", wire.Totals(run.id, *sums[:3], to_dollars(sums.nanos))
    yield "entries", map(_entry, queries.events(db, run, LEDGER_KINDS))
    yield "tool_calls", tool_calls(db, run)
    yield "children", children(db, run)
    yield "record", (wire.StoredEvent(*astuple(event)) for event in queries.events(db, run))


def tool_calls(db: Connection, run: Run) -> Iterator[object]:
    return map(show_tool_call, standing_events(db, run, [Kind.TOOL_CALL]))


def children(db: Connection, run: Run) -> Iterator[wire.Child]:
    for child in queries.children(db, run.id):
        tokens = child.input_tokens, child.output_tokens
        yield wire.Child(child.id, child.name, *tokens, to_dollars(child.spent_nanos))


def _entry(event: Event) -> wire.ExportEntry:
    call = call_of(event)
    return wire.ExportEntry(
        RunID=event.run_id,
        StepIndex=call.step,
        Provider=event.provider,
        Model=event.model,
        PromptTokens=event.input_tokens,
        CompletionTokens=event.output_tokens,
        Dollars=to_dollars(event.nanos),
        Priced=call.charge.priced,
        ResponseID=call.charge.response_id,
        CreatedAt=moment(event.at_us),
    )
