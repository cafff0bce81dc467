"""What the tool gate keeps between one request and the next."""

from collections.abc import Sequence

from msgspec import Struct

from haltwire.kernel import approvals
from haltwire.kernel.approvals import Approval, State
from haltwire.kernel.books import Books
from haltwire.kernel.commands import OnRun


class HeldReply(Struct):
    """A model's reply that waits for a person, kept for its request to be sent again."""

    id: str
    run_id: str
    request_hash: str
    expires_us: int
    sealed: str
    """Encrypted under the request, which is not stored."""


class KeptCalls(Struct):
    """The calls in a reply that the provider stores, which the next request need not repeat."""

    id: str
    run_id: str
    calls_json: str
    expires_us: int


class Keep(OnRun):
    record: HeldReply | KeptCalls

    def apply(self, books: Books) -> None:
        books.put(self.record)


class Released(Struct, frozen=True):
    approvals: list[Approval]
    why_not: str = ""
    """Why none of the reply's calls may run after all, not even those that needed nobody's word."""


class Release(OnRun):
    """Hand a held reply over once, and only then use up its approvals. None if it must wait."""

    held_id: str
    approval_ids: Sequence[str]

    def apply(self, books: Books) -> Released | None:
        if books.get(HeldReply, self.held_id) is None:
            return Released([], "An identical request has been given this call already.")
        states = [approvals.current(books, id).state for id in self.approval_ids]
        if State.PENDING in states or (books.control.stopped_us and State.APPROVED in states):
            return None
        books.drop(HeldReply, self.held_id)
        if obstacle := books.obstacle(books.family(books.runs[self.run_id])):
            return Released([], obstacle.refusal().message)
        return Released(
            [approvals.collect(books, approvals.current(books, id)) for id in self.approval_ids]
        )
