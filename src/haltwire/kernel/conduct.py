"""The tool calls of a run: each as the record has it, and all of them as a rule sees them."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Raw, Struct, json
from msgspec.structs import replace

from haltwire.kernel.accounts import Run
from haltwire.kernel.books import Books
from haltwire.kernel.commands import OnRun
from haltwire.kernel.events import Kind
from haltwire.kernel.money import to_dollars
from haltwire.kernel.verdicts import Door, Situation, Stage

MAX_TOOLS = 1000
MAX_RELEASED = 32


class CallStatus(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    """Let through, with or without a person."""
    BLOCKED = "blocked"
    DENIED = "denied"
    TIMEOUT = "timeout"
    """Its approval expired, or its run stopped or its caller left first."""


class ToolCall(Struct, omit_defaults=True):
    """The detail of a `tool_call` or a `verdict` event, and so a stored format."""

    id: str
    step: int
    tool: str
    status: CallStatus
    side_effect: str = ""
    arguments: Raw = Raw(b"{}")
    """With secrets masked."""
    door: str = ""
    server: str = ""
    model: str = ""
    verdict: str = "allow"
    policy: str = ""
    rule: str = ""
    reason: str = ""
    marks: tuple[str, ...] = ()
    watched: dict[str, str] = {}
    """The `verdict`, `policy` and `rule` of a watch-only bundle that would have been stricter."""
    stage: Stage = Stage.CALL
    masked: dict[str, int] = {}
    """How much of each kind was redacted."""
    again: bool = False
    """The proxy let this very call through, and now the agent itself asks."""
    within: str = ""
    """For I/O, whose `arguments` are what a rule sees as `io`: the tool that it is part of."""

    @property
    def kind(self) -> Kind:
        return Kind.TOOL_CALL if self.stage is Stage.CALL else Kind.VERDICT


class Released(Struct, array_like=True):
    """A call that the proxy has let through, which the agent may yet ask about by itself."""

    digest: str
    tool: str
    by_person: bool


# Given a type that is no struct, `json.decode` would work out how to read it each time.
_RELEASED = json.Decoder(list[Released])
_TOOLS = json.Decoder(dict[str, int])
_MARKS = json.Decoder(frozenset[str])
_METADATA = json.Decoder(dict[str, str])


class Conduct(Struct, frozen=True):
    """What a family has done, kept under its top run so that a child run starts no clean slate.

    A run below has one too, with only the marks set in or below it, for a run that may follow.
    """

    id: str
    tools_json: str = "{}"
    marks_json: str = "[]"
    last_digest: str = ""
    """Of the last call that was reported, with its result."""
    repeats: int = 0
    released_json: str = "[]"

    @property
    def released(self) -> list[Released]:
        return _RELEASED.decode(self.released_json)

    @property
    def tools(self) -> dict[str, int]:
        return _TOOLS.decode(self.tools_json)

    @property
    def marks(self) -> frozenset[str]:
        return _MARKS.decode(self.marks_json)

    def after(self, tool: str, marks: Sequence[str]) -> "Conduct":
        tools = self.tools
        if tool:
            tools[tool] = tools.get(tool, 0) + 1
        marks_json = json.encode(sorted(self.marks.union(marks))).decode()
        return replace(self, tools_json=json.encode(tools).decode(), marks_json=marks_json)

    def before(self, tool: str) -> "Conduct":
        return replace(self, tools_json=json.encode(Counter(self.tools) - Counter([tool])).decode())


class Report(OnRun):
    """Record how a call that was let through ended. Gives how many times running it has so."""

    call_id: str
    outcome: str
    millis: int
    digest: str = ""
    """Of the call and its result; empty if there is none to compare."""

    def apply(self, books: Books) -> int:
        run = books.runs[self.run_id]
        detail = {"id": self.call_id, "outcome": self.outcome, "millis": self.millis}
        books.note(run, Kind.TOOL_RESULT, detail)
        if not self.digest:
            return 0
        conduct = conduct_of(books, run)
        repeats = conduct.repeats + 1 if conduct.last_digest == self.digest else 1
        books.put(replace(conduct, last_digest=self.digest, repeats=repeats))
        return repeats


def conduct_of(books: Books, run: Run) -> Conduct:
    return _own(books, books.family(run)[-1].id)


def let_through(
    books: Books, run: Run, call: ToolCall, digest: str = "", *, by_person: bool = False
) -> None:
    if (tool := call.tool if call.stage is Stage.CALL else "") or call.marks:
        conduct = conduct_of(books, run).after(tool, call.marks)
        if tool and call.door == Door.PROXY:
            released = [*conduct.released, Released(digest, tool, by_person)][-MAX_RELEASED:]
            conduct = replace(conduct, released_json=json.encode(released).decode())
        books.put(conduct)
        _mark(books, books.family(run)[:-1], call.marks)


def pass_marks(books: Books, earlier: Run, run: Run) -> None:
    """The marks of its whole task go on with the work. Those of others in a pool stay behind."""
    task = [member for member in books.family(earlier) if not member.is_pool][-1]
    _mark(books, books.family(run), sorted(_own(books, task.id).marks))


def _mark(books: Books, runs: Sequence[Run], marks: Sequence[str]) -> None:
    for run in runs if marks else ():
        books.put(_own(books, run.id).after("", marks))


def _own(books: Books, run_id: str) -> Conduct:
    return books.get(Conduct, run_id) or Conduct(run_id)


def take_back(books: Books, run: Run, digests: Sequence[str]) -> Released | None:
    """Uncount the call that the proxy let through, if any, since it is to be judged again."""
    conduct = conduct_of(books, run)
    released = conduct.released
    if call := next((each for each in released if each.digest in digests), None):
        released.remove(call)
        books.put(replace(conduct.before(call.tool), released_json=json.encode(released).decode()))
    return call


def situation_of(run: Run, team: str, conduct: Conduct) -> Situation:
    return Situation(
        id=run.id,
        name=run.name,
        key=run.key,
        team=team,
        metadata=_METADATA.decode(run.metadata_json),
        dollars=float(to_dollars(run.spent_nanos)),
        tokens=run.input_tokens + run.output_tokens,
        loops=run.loops,
        tools=conduct.tools,
        marks=conduct.marks,
    )
