"""What every method works with: its arguments, its caller, and a way to refuse."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from haltwire.testing.slack.courier import APP_ID, Delivery
from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.things import Channel, User, Workspace
from haltwire.testing.slack.world import World


class Refusal(Exception):
    def __init__(self, error: str, **fields: Any) -> None:
        self.body: Json = {"ok": False, "error": error, **fields}


def require(condition: object, error: str, **fields: Any) -> None:
    if not condition:
        raise Refusal(error, **fields)


@dataclass
class Asking:
    world: World
    workspace: Workspace
    arguments: Json
    sent_first: list[Delivery] = field(default_factory=list)
    """Events that reach the app before the answer does."""
    afterwards: list[Callable[[], object]] = field(default_factory=list)

    def __getitem__(self, name: str) -> Any:
        require(self.get(name) is not None, "invalid_arguments", detail=f"missing field: {name}")
        return self.arguments[name]

    def get(self, name: str, default: Any = None) -> Any:
        value = self.arguments.get(name)
        return default if value is None else value

    def flag(self, name: str) -> bool:
        return self.get(name) in (True, "1", "true", "True")

    def sized(self, name: str, most: int, error: str = "invalid_arguments") -> str:
        text: str = self[name]
        require(1 <= len(text) <= most, error, detail=f"{name} takes 1 to {most} characters")
        return text

    @property
    def bot(self) -> User:
        return self.world.users[self.workspace.bot_user_id]

    def need_scope(self, scope: str) -> None:
        provided = ",".join(sorted(self.workspace.scopes))
        require(scope in self.workspace.scopes, "missing_scope", needed=scope, provided=provided)

    def channel(self, name: str = "channel", error: str = "channel_not_found") -> Channel:
        """One that the app can see. A user's id stands for the DM with that user."""
        user = self.world.users.get(self[name])
        channel = self.world.dm_channel(user) if user else self.world.channels.get(self[name])
        if channel is None or channel.team_id != self.workspace.id:
            raise Refusal(error)
        require(self.bot.id in channel.members or not channel.is_private, error)
        return channel

    def open_channel(self, name: str = "channel") -> Channel:
        """One that the app can write in."""
        channel = self.channel(name)
        require(self.bot.id in channel.members, "not_in_channel")
        require(not channel.is_archived, "is_archived")
        return channel

    def code_channel(self, name: str = "channel_id") -> Channel:
        require(self.world.switches.code_channels, "feature_disabled")
        channel = self.channel(name)
        require(channel.is_code, "not_agent_channel")
        require(channel.agent_app_id == APP_ID, "not_authorized")
        return channel


class Method(NamedTuple):
    answer: Callable[[Asking], Json | None]
    scope: str | None
    tier: int | None
    """None for `chat.postMessage`, whose limit is by channel."""
