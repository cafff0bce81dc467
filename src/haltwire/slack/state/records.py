"""What is stored of a session. These are a stored format, so a new field needs a default."""

from enum import StrEnum
from typing import Any

from msgspec import Struct, field


class Place(Struct, frozen=True):
    """A channel, or one of its threads."""

    team: str
    channel: str
    thread_ts: str = ""

    @property
    def id(self) -> str:
        return "-".join(filter(None, (self.team, self.channel, self.thread_ts)))

    @property
    def address(self) -> dict[str, str]:
        """As the arguments of a post."""
        return {"channel": self.channel} | ({"thread_ts": self.thread_ts} if self.thread_ts else {})


class Said(Struct):
    """A person's message, in plain text."""

    user: str
    ts: str
    text: str


def order_of(ts: str) -> tuple[int, str]:
    """A float would lose its last digits."""
    return len(ts), ts


class Account(Struct, frozen=True):
    """A run, and whose budgets for which day it draws on."""

    team: str
    user: str
    day: str
    run_id: str
    name: str
    earlier: tuple[str, ...] = ()
    """The runs that its session had on other days, oldest first."""

    @property
    def first_run_id(self) -> str:
        return (*self.earlier, self.run_id)[0]


class Request(Struct):
    """The message that a session starts from."""

    team: str
    channel: str
    thread_ts: str
    """Of the thread that it was written in, if any."""
    said: Said
    is_direct: bool = False
    is_shared: bool = False
    title: str = ""
    """Set once it is to become a session."""
    session_id: str = ""

    @property
    def id(self) -> str:
        return Place(self.team, self.channel, self.said.ts).id

    @property
    def thread(self) -> Place:
        return Place(self.team, self.channel, self.thread_ts or self.said.ts)

    @property
    def answer_place(self) -> Place:
        return Place(self.team, self.channel, self.thread_ts) if self.is_direct else self.thread


class Question(Struct):
    """What a person is shown of a call. Every part of it is plain text."""

    title: str
    subject: str
    """The whole command, or whatever else is to be done."""
    particulars: dict[str, str] = {}
    standing_key: str = ""
    """What a yes for the rest of the session would cover. Empty if none is offered."""
    is_command: bool = False
    """In a command, even the end of a line is spelled out."""


class Card(Struct):
    """An approval that was asked for, until its call has a result."""

    approval_id: str
    facts: dict[str, Any]
    """What was put to haltwire. The call runs only while these still hold."""
    question: Question
    expires_at: float
    votes: list[str] = []
    is_decided: bool = False
    is_closed: bool = False
    """Its message shows the outcome."""


class Grant(Struct):
    """A yes to a call, given while the proxy held the reply that proposed it."""

    approval_id: str
    on_behalf_of: str
    tool: str
    facts: dict[str, Any]


class Turn(Struct):
    speakers: list[str]
    ts: str
    """Of the last message that it took."""
    steps: int = 0
    """Model calls so far, pauses and restarts notwithstanding."""
    call_started: bool = False
    """The first call without a result has begun to take effect."""
    card: Card | None = None
    grants: list[Grant] = []
    """For calls of the last reply that have yet to run."""
    is_last: bool = False
    """A tool has closed the session."""
    has_progress: bool = False
    """Whether a message shows what it is doing."""


class Chip(Struct, omit_defaults=True):
    key: str
    label: str
    icon: str = ""
    url: str = ""


class View(Struct):
    """In a thread, which has no tabs: a file or message that stands in for one."""

    name: str
    version: int = 1


class Display(Struct):
    """What the channel shows, besides messages."""

    status: str = ""
    chips: list[Chip] = []
    spend: str = ""
    diff_digest: str = ""
    commands: list[dict[str, str]] = []
    plan: str = ""
    canvas_id: str = ""
    is_plan_attached: bool = False
    views: dict[str, View] = {}


class State(StrEnum):
    IDLE = "idle"
    BUSY = "busy"
    """It has a turn, or messages for one."""
    CLOSED = "closed"


class Session(Struct, weakref=True):
    place: Place
    request: Request
    account: Account
    title: str
    created_at: float
    active_at: float
    state: State = State.BUSY
    turns: int = 0
    turn: Turn | None = None
    repository: str = ""
    """The URL of what it has cloned."""
    earlier_repositories: list[str] = []
    """What it had cloned before, of which its transcript still holds parts."""
    approved_tree: str = ""
    """The hash of its files when a command was last approved."""
    display: Display = field(default_factory=Display)
    notes: list[str] = []
    """For the model, at the start of the next turn."""
    standing: list[str] = []
    """The keys of the questions that need not be asked again."""
    comments_read: list[str] = []
    warned: list[str] = []
    """The limits that the channel has been warned of."""
    stopped_ts: str = ""
    """Of the last stop, by Slack's clock."""
    closings: int = 0
    is_muted: bool = False
    is_archived: bool = False

    @property
    def id(self) -> str:
        return self.place.id

    @property
    def requester(self) -> str:
        return self.request.said.user

    @property
    def askers(self) -> list[str]:
        """Whoever steers a turn asks for what it does, as much as the first requester."""
        return list(dict.fromkeys([self.requester, *(self.turn.speakers if self.turn else ())]))

    @property
    def card(self) -> Card | None:
        """The approval that waits for a person, if any."""
        card = self.turn and self.turn.card
        return card if card and not card.is_decided else None

    @property
    def activity(self) -> str:
        if self.card:
            return "waiting for approval"
        return "working" if self.state is State.BUSY else self.state.value
