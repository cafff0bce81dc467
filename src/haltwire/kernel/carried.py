"""The rows of a RiskKernel run, and how each enters the books: as what it would have been here.

Each is applied with the books' clock set to its own time.
"""

from msgspec import Raw, Struct
from msgspec.structs import replace

from haltwire.kernel.accounts import Run
from haltwire.kernel.approvals import Approval, Asking, State, note_decision
from haltwire.kernel.books import Books
from haltwire.kernel.conduct import CallStatus, ToolCall, let_through
from haltwire.kernel.events import Entry, Kind
from haltwire.kernel.keeping import Checkpoint, keep
from haltwire.kernel.periods import period_ids

RISKKERNEL = "riskkernel"


class Carried(Struct, gc=False):
    at_us: int

    def enter(self, books: Books, run: Run) -> bool:
        """Whether it added anything."""
        raise NotImplementedError


class CarriedCharge(Carried):
    provider: str
    model: str
    entry: Entry

    def enter(self, books: Books, run: Run) -> bool:
        entry, charge = self.entry, self.entry.charge
        amounts = charge.usage.input, charge.usage.output, charge.nanos
        event = books.note(run, Kind.CHARGE, entry, self.provider, self.model, amounts)
        books.tally(run, entry.team, event)
        for id in period_ids(entry.period_id, entry.team):
            period = books.changed_periods[id] = books.period(id)
            period.add_charge(*amounts)
        run.add_charge(*amounts)
        return True


class CarriedCall(Carried):
    call: ToolCall

    def enter(self, books: Books, run: Run) -> bool:
        if self.call.status is CallStatus.APPROVED:
            let_through(books, run, self.call)
        books.note(run, Kind.TOOL_CALL, self.call)
        return True


class CarriedCheckpoint(Carried):
    checkpoint: Checkpoint

    def enter(self, books: Books, run: Run) -> bool:
        keep(books, run, self.checkpoint)
        return True


class CarriedApproval(Carried):
    """It raises no notice, since RiskKernel has sent its own. A decision made here stands."""

    approval: Approval

    def enter(self, books: Books, run: Run) -> bool:
        approval = self.approval
        known = books.get(Approval, approval.id)
        is_pending = approval.state == State.PENDING
        if known and (is_pending or known.state != State.PENDING or known.run_id != run.id):
            return False
        if known is None:
            run.pending_approvals += 1
            asked = {"call": Raw(approval.call_json), "by": approval.asked_by}
            books.note(run, Kind.APPROVAL_ASKED, asked)
        books.put(replace(approval))
        if is_pending:
            books.put(Asking(approval.digest, approval.id))
            return True
        run.pending_approvals -= 1
        if known and books.get(Asking, known.digest) == Asking(known.digest, known.id):
            books.drop(Asking, known.digest)
        books.signalled |= known is not None
        books.now_us = approval.decided_us
        note_decision(books, run, approval)
        return True
