"""An MCP call that goes on in a later request, which any process may get."""

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.approvals import State, current
from haltwire.kernel.books import Books
from haltwire.kernel.commands import OnRun
from haltwire.kernel.conduct import CallStatus


class Parked(Struct):
    id: str
    """A hash of the server, the caller and whatever the later request will name the call by."""
    run_id: str
    call_id: str
    call_json: str
    expires_us: int
    claimed: int = 0


class Park(OnRun):
    parked: Parked

    def apply(self, books: Books) -> None:
        books.put(self.parked)


class Claim(OnRun):
    """Gives whether this is the first claim."""

    parked_id: str
    to_go_on: bool = False
    """The tool is to do more work, which a stopped run may not ask of it."""

    def apply(self, books: Books) -> bool:
        if self.to_go_on and (obstacle := books.obstacle(books.family(books.runs[self.run_id]))):
            raise obstacle.refusal()
        parked = books.get(Parked, self.parked_id)
        if parked is None or parked.claimed:
            return False
        books.put(replace(parked, claimed=1))
        return True


class StopWaiting(OnRun):
    """Record that a call was not made. Its approval stays pending, for the same call to take up."""

    approval_id: str

    def apply(self, books: Books) -> None:
        approval = current(books, self.approval_id)
        if approval.state == State.PENDING:
            call = replace(approval.call, status=CallStatus.TIMEOUT)
            books.note(books.runs[self.run_id], call.kind, call)
