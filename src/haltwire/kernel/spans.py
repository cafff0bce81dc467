"""The commands that charge a call which a span tells of, unless another door has or will.

A span can overtake the settle of its own call. So while its key has calls under way, a span that
is not yet known is put by in the ledger, and is looked at again once those calls have ended.
"""

from collections.abc import Mapping

from msgspec import Struct, convert, json
from msgspec.structs import asdict, replace

from haltwire.kernel import sightings
from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows
from haltwire.kernel.lifecycle import run_in_use
from haltwire.kernel.metering import ChargeReported, ReportedCall
from haltwire.kernel.registry import Registry


class DeferredSpan(Struct, gc=False):
    id: str
    key: str
    behind_us: int
    """It waits for those calls of its key that began by then."""
    call_json: str

    def report(self, registry: Registry) -> ChargeReported:
        call = json.decode(self.call_json, type=ReportedCall)
        return ChargeReported(**asdict(call), registry=registry)


class ChargeSpan(Struct, gc=False):
    report: ChargeReported
    under_way: Mapping[str, int]
    """By key, when the latest began of the calls that had not ended when the span arrived."""

    def rows(self) -> Rows:
        report = self.report
        likely = sightings.looked_for(report.caller.key, report.telling_marks, report.charge)
        return replace(report.rows(), records=likely)

    def apply(self, books: Books) -> None:
        report = self.report
        run = run_in_use(books, report.caller, report.registry, report.run_id)
        if report.is_known(books, run):
            report.leave_marks(books, run)
        elif run.key in self.under_way:
            id = sightings.id_of(run, report.own_mark)
            if books.get(DeferredSpan, id) is None:
                call_json = json.encode(convert(report, ReportedCall, from_attributes=True))
                books.put(DeferredSpan(id, run.key, self.under_way[run.key], call_json.decode()))
            # One way or the other it will be paid for, so the spans around it need not be.
            sightings.leave(books, run, report.covers)
        elif sightings.claim(books, run, report.charge):
            report.leave_marks(books, run)
        else:
            report.apply(books)


class ChargeDeferred(Struct, gc=False):
    id: str
    report: ChargeReported

    def rows(self) -> Rows:
        return self.report.rows()

    def apply(self, books: Books) -> None:
        if books.get(DeferredSpan, self.id):
            books.drop(DeferredSpan, self.id)
            ChargeSpan(self.report, {}).apply(books)
