"""Every change to the books is a command: those here, in `holding` and in `settling`.

A command names the rows that it needs, so that a store can lock and load a whole batch at once.
Each is safe to apply twice: after a commit whose answer was lost, the batch is simply run again.
"""

from copy import copy
from typing import Protocol, TypeVar

from msgspec import Struct

from haltwire.kernel.accounts import Budget, Halt, Run
from haltwire.kernel.books import Books
from haltwire.kernel.events import Kind

Result_co = TypeVar("Result_co", covariant=True)
Rows = tuple[str, str, str]
"""The ids of a run, a period and a hold; "" where none is needed."""


class Command(Protocol[Result_co]):
    def rows(self) -> Rows: ...

    def apply(self, books: Books) -> Result_co: ...


class OpenRun(Struct):
    run_id: str
    key: str
    budget: Budget
    name: str = ""
    metadata_json: str = "{}"

    def rows(self) -> Rows:
        return self.run_id, "", ""

    def apply(self, books: Books) -> Run:
        return copy(
            books.open_run(self.run_id, self.key, self.budget, self.name, self.metadata_json)
        )


class Cancel(Struct):
    run_id: str
    by: str
    reason: str = ""

    def rows(self) -> Rows:
        return self.run_id, "", ""

    def apply(self, books: Books) -> Run | None:
        run = books.runs.get(self.run_id)
        if run and not run.cancelled_us:
            if books.now_us >= run.deadline_us:
                books.halt(run, Halt.TIME)
            run.halt_reason = run.halt_reason or Halt.CANCELLED.value
            run.cancelled_us = books.now_us
            books.note(run, Kind.CANCELLED, {"by": self.by, "reason": self.reason})
        return copy(run)


class RenewLease(Struct, gc=False):
    holder: str

    def rows(self) -> Rows:
        return "", "", ""

    def apply(self, books: Books) -> None:
        books.renewed_leases.add(self.holder)
