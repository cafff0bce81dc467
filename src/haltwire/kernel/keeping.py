"""What agents keep in the store: checkpoints to resume from, notes for the record, and facts."""

from hashlib import sha256

from msgspec import Raw, Struct, json
from msgspec.structs import replace

from haltwire.kernel.accounts import Run
from haltwire.kernel.books import Books
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import OnRun, Rows
from haltwire.kernel.events import Kind


class Checkpoint(Struct):
    """The payload is the agent's own, so the record holds only its hash."""

    id: str
    run_id: str
    name: str
    loops: int
    input_tokens: int
    output_tokens: int
    spent_nanos: int
    payload_json: str
    created_us: int


def checkpoint_id(run_id: str, seq: int) -> str:
    """`seq` is the place of the checkpoint's event."""
    return f"{run_id}:{seq}"


class SaveCheckpoint(OnRun):
    """A run that has stopped takes one too, since that is when an agent most needs it."""

    caller: Caller
    name: str
    payload_json: str

    def apply(self, books: Books) -> None:
        run = books.run_of(self.caller, self.run_id)
        usage = run.loops, run.input_tokens, run.output_tokens, run.spent_nanos
        keep(books, run, Checkpoint("", run.id, self.name, *usage, self.payload_json, books.now_us))


def keep(books: Books, run: Run, checkpoint: Checkpoint) -> None:
    """Make this the run's last checkpoint, and give it its id."""
    digest = sha256(checkpoint.payload_json.encode()).hexdigest()
    detail = {"name": checkpoint.name, "step": checkpoint.loops, "sha256": digest}
    run.checkpoint_seq = books.note(run, Kind.CHECKPOINT, detail).seq
    id = checkpoint_id(run.id, run.checkpoint_seq)
    books.put(replace(checkpoint, id=id, created_us=books.now_us))


class AddNote(OnRun):
    """What happened around a run, in its agent's words. A run that has stopped takes one too."""

    caller: Caller
    name: str
    detail: Raw

    def apply(self, books: Books) -> None:
        detail = {"name": self.name, "detail": self.detail, "by": self.caller.name}
        books.note(books.run_of(self.caller, self.run_id), Kind.NOTE, detail)


class Fact(Struct):
    id: str
    namespace: str
    name: str
    value: str
    run_id: str
    key: str
    """The key that wrote it."""
    updated_us: int = 0


def fact_id(namespace: str, name: str) -> str:
    """The pair itself can be longer than PostgreSQL will index."""
    return f"{namespace_prefix(namespace)}{sha256(name.encode()).hexdigest()}"


def namespace_prefix(namespace: str) -> str:
    return sha256(json.encode(namespace)).hexdigest()[:32]


class PutFact(Struct):
    fact: Fact

    def rows(self) -> Rows:
        return Rows(locks=(self.fact.id,))

    def apply(self, books: Books) -> Fact:
        books.put(fact := replace(self.fact, updated_us=books.now_us))
        return fact
