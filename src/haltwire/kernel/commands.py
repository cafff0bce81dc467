"""Every change to the books is a command.

A command names the rows that it needs, so that a store can lock and load a whole batch at once. It
turns a request down by raising `Refused`; what it had changed by then, such as a halt, stands. One
that would do harm if it were applied twice always adds an event, by which a store whose commit
went unanswered can tell whether it took place.
"""

from typing import Any, Protocol, TypeVar

from msgspec import Struct

from haltwire.kernel.books import Books
from haltwire.kernel.errors import Stale

Result_co = TypeVar("Result_co", covariant=True)


class Rows(Struct, frozen=True, gc=False):
    run_ids: tuple[str, ...] = ()
    """The runs above them come too."""
    period_ids: tuple[str, ...] = ()
    hold_ids: tuple[str, ...] = ()
    locks: tuple[str, ...] = ()
    """Names for records that no run guards."""
    records: tuple[tuple[type[Any], str], ...] = ()
    """Those that it is likely to read, so that a batch reads them together and not one by one."""


class Command(Protocol[Result_co]):
    def rows(self) -> Rows: ...

    def apply(self, books: Books) -> Result_co: ...


class OnRun(Struct):
    """The base of a command that needs one run, and what that run's lock guards."""

    run_id: str

    def rows(self) -> Rows:
        return Rows((self.run_id,))


class IfCurrent(Struct):
    """Commands on runs, for a caller that was identified from memory. Gives the last's result."""

    version: int
    """Of the keys and policies under which it was."""
    commands: tuple[Command[Any], ...]

    def rows(self) -> Rows:
        return Rows(tuple(id for command in self.commands for id in command.rows().run_ids))

    def apply(self, books: Books) -> Any:
        if books.control.version != self.version:
            raise Stale
        return [command.apply(books) for command in self.commands][-1]


class Lease(Struct):
    id: str
    renewed_us: int


class RenewLease(Struct, gc=False):
    holder: str

    def rows(self) -> Rows:
        return Rows()

    def apply(self, books: Books) -> None:
        books.put(Lease(self.holder, books.now_us))
