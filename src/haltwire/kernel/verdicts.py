"""What policy is asked, and what it answers. Every door asks in these terms."""

from collections.abc import Mapping
from enum import IntEnum, StrEnum

from msgspec import Struct

from haltwire.kernel.redaction import Detector


class Stage(StrEnum):
    PROMPT = "prompt"
    CALL = "call"
    RESULT = "result"
    IO = "io"


class Door(StrEnum):
    API = "api"
    """The agent asks, and then acts by itself."""
    PROXY = "proxy"
    DIRECT = "direct"
    """A model call that the agent describes, and then sends by itself."""
    MCP = "mcp"
    OPENBOX = "openbox"

    @property
    def can_mask_calls(self) -> bool:
        """Not where the agent acts on its own copy of the arguments."""
        return self in (Door.PROXY, Door.MCP)


class Effect(IntEnum):
    """Weakest first, so the strictest of several is their `max`."""

    ALLOW = 0
    REDACT = 1
    APPROVE = 2
    BLOCK = 3
    HALT = 4


class Io(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a rule can see, as `io`, of a request, a query or a file inside a call."""

    kind: str = ""
    host: str = ""
    path: str = ""
    operation: str = ""
    statement: str = ""


class Action(Struct, frozen=True, kw_only=True):
    """A prompt on its way to a model, a tool call about to run, its I/O, or its result."""

    stage: Stage = Stage.CALL
    tool: str = ""
    arguments: Mapping[str, object] = {}
    side_effect: str = ""
    model: str = ""
    prompt: str = ""
    result: str = ""
    io: Io = Io()
    stays_home: bool = False
    """A call that the agent runs itself. No outsider reads it, so only a rule can mask it."""
    server: str = ""
    """The MCP server that has the tool."""
    is_offered: bool = True
    """False for a tool that is missing from that server's own allowlist."""
    repeats: int = 0
    """How many times running this very call has just been made, with one and the same result."""


class Situation(Struct, frozen=True, kw_only=True):
    """What a rule can see of the run, as `run`."""

    id: str = ""
    name: str = ""
    key: str = ""
    team: str = ""
    metadata: Mapping[str, str] = {}
    dollars: float = 0.0
    tokens: int = 0
    loops: int = 0
    tools: Mapping[str, int] = {}
    """How often each tool has been let through, in this run or any other of its family."""
    marks: frozenset[str] = frozenset()
    """What earlier rules have noted about the family, such as that it read customer files."""


class Verdict(Struct, frozen=True, omit_defaults=True):
    effect: Effect = Effect.ALLOW
    policy: str = ""
    rule: str = ""
    reason: str = ""
    marks: tuple[str, ...] = ()
    """To add to the run's marks if the action goes ahead."""
    watched: "Verdict | None" = None
    """The stricter verdict that a watch-only bundle would have given."""
    redact: frozenset[Detector] = frozenset()
    """Everything to mask, whichever rule gave the effect."""
