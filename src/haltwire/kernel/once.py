"""Steps that a program does once, however often it is started.

A step is marked as begun before its work and given its result after. One that is found begun may
have had any part of its effect, so only its caller can say that it is safe to do again.
"""

from hashlib import sha256

from msgspec import Struct, json
from msgspec.structs import replace

from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import OnRun
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Kind


class OnceStep(Struct):
    """The result is the agent's own, so the record holds only its hash."""

    id: str
    run_id: str
    name: str
    begun_us: int
    result_json: str = ""
    """Empty until it has finished."""


def step_id(run_id: str, name: str) -> str:
    return sha256(json.encode((run_id, name))).hexdigest()


class _OnStep(OnRun):
    caller: Caller
    name: str

    def _find(self, books: Books) -> OnceStep | None:
        books.run_of(self.caller, self.run_id)
        return books.get(OnceStep, step_id(self.run_id, self.name))

    def _note(self, books: Books, state: str, **detail: str) -> None:
        run = books.runs[self.run_id]
        books.note(run, Kind.ONCE, {"name": self.name, "state": state, **detail})


class BeginOnce(_OnStep):
    """Gives the earlier attempt that rules this one out, or None if the work is to be done."""

    repeatable: bool

    def apply(self, books: Books) -> OnceStep | None:
        earlier = self._find(books)
        if earlier and (earlier.result_json or not self.repeatable):
            return earlier
        if obstacle := books.obstacle(books.family(books.runs[self.run_id])):
            raise obstacle.refusal()
        books.put(OnceStep(step_id(self.run_id, self.name), self.run_id, self.name, books.now_us))
        self._note(books, "begun")
        return None


class FinishOnce(_OnStep):
    """A run that has stopped takes a result too, since it is paid for. The first one stands."""

    result_json: str

    def apply(self, books: Books) -> OnceStep:
        if (step := self._find(books)) is None:
            raise Refused("not_found", f"The step {self.name!r} has not begun. Begin it first.")
        if not step.result_json:
            books.put(step := replace(step, result_json=self.result_json))
            self._note(books, "finished", sha256=sha256(self.result_json.encode()).hexdigest())
        return step


class ForgetOnce(_OnStep):
    def apply(self, books: Books) -> None:
        if step := self._find(books):
            books.drop(OnceStep, step.id)
            self._note(books, "forgotten")
