"""What the double remembers of all that went on."""

from dataclasses import dataclass, field
from typing import Any, Literal

from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.things import Channel, Message, User

Kind = Literal[
    "posted", "edited", "ephemeral", "created", "renamed", "status", "context_bar", "view",
    "view_removed", "commands", "canvas", "archived", "unarchived", "home", "clicked", "command",
    "stopped", "commented",
]  # fmt: skip


@dataclass(eq=False)
class Call:
    """One request to the Web API."""

    method: str
    arguments: Json
    team_id: str | None = None
    response: Json = field(default_factory=dict)
    """Empty until it is answered."""

    @property
    def error(self) -> str | None:
        return self.response.get("error")


@dataclass(frozen=True)
class Notification:
    """A mention that the app made."""

    who: str
    """A user's id, a group's id, `channel`, `here` or `everyone`."""
    message: Message


@dataclass(frozen=True)
class Happening:
    """Something that a person in the workspace could see."""

    kind: Kind
    channel: Channel | None
    user: User
    """Who did it: a person, or the app's bot user."""
    subject: Any = None
    """The `Message`, `View`, `Canvas` or `User` (for `home`); the list of items or commands; or
    as text the status, title, button's label, command line or comment."""
