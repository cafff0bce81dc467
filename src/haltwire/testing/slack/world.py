"""The state of the double, and the changes that both people and the app can make to it."""

import itertools
import time
from collections.abc import Callable, Iterable
from typing import Any

from haltwire.testing.slack.clock import Clock
from haltwire.testing.slack.courier import APP_ID, Courier, Delivery
from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.records import Call, Happening, Kind, Notification
from haltwire.testing.slack.switches import Switches
from haltwire.testing.slack.things import Canvas, Channel, File, Message, User, Workspace

SCOPES = (
    *("app_mentions:read", "assistant:write", "canvases:write", "channels:history"),
    *("channels:read", "chat:write", "code_channels:manage", "files:read", "files:write"),
    *("groups:history", "groups:read", "im:history", "im:read", "im:write", "mpim:history"),
    *("usergroups:read", "users:read"),
)


class World:
    url: str

    def __init__(
        self,
        *,
        manifest: Json | None = None,
        clock: Callable[[], float] = time.time,
        **switches: Any,
    ) -> None:
        """With a `manifest`, the app has only the scopes and events that it lists."""
        self.switches = Switches(**switches)
        self.clock = Clock(clock)
        self.courier = Courier(self.clock, self.switches)
        self.workspaces: dict[str, Workspace] = {}
        self.users: dict[str, User] = {}
        self.groups: dict[str, list[User]] = {}
        self.channels: dict[str, Channel] = {}
        self.canvases: dict[str, Canvas] = {}
        self.files: dict[str, File] = {}
        self.calls: list[Call] = []
        self.notifications: list[Notification] = []
        self.happenings: list[Happening] = []
        self.oauth_codes: dict[str, Workspace] = {}
        self._manifest = manifest
        self._subscribers: list[Callable[[Happening], object]] = []
        self._numbers = itertools.count(1)
        self._last_us = 0

        self.workspace = self.add_workspace("Acme")
        self.bot = self.users[self.workspace.bot_user_id]
        self.ada = self.add_user("ada")
        self.bob = self.add_user("bob")
        self.general = self.add_channel("general")

    def add_workspace(self, name: str, *, installed: bool = True) -> Workspace:
        team_id = self.new_id("T")
        bot = User(self.new_id("U"), "haltwire", team_id, is_bot=True)
        scopes = self._manifest["oauth_config"]["scopes"]["bot"] if self._manifest else SCOPES
        token = f"xoxb-made-up-{team_id}"
        workspace = Workspace(team_id, name, bot.id, self.new_id("B"), token, {*scopes}, installed)
        self.users[bot.id], self.workspaces[team_id] = bot, workspace
        return workspace

    def add_user(self, name: str, workspace: Workspace | None = None, **traits: bool) -> User:
        """`traits` are `is_guest`, `is_bot` and `is_deleted`. They join the public channels."""
        user = User(self.new_id("U"), name, (workspace or self.workspace).id, **traits)  # type: ignore[arg-type]
        self.users[user.id] = user
        for channel in self.channels.values():
            if channel.team_id == user.team_id and not channel.is_private:
                channel.members.add(user.id)
        return user

    def add_group(self, *members: User) -> str:
        self.groups[group_id := self.new_id("S")] = list(members)
        return group_id

    def add_channel(self, name: str, workspace: Workspace | None = None, **traits: Any) -> Channel:
        """`traits` are fields of `Channel`. By default everyone is in it, and so is the app."""
        team_id = (workspace or self.workspace).id
        traits.setdefault("members", {u.id for u in self.users.values() if u.team_id == team_id})
        channel = Channel(self.new_id("D" if traits.get("is_dm") else "C"), name, team_id, **traits)
        self.channels[channel.id] = channel
        return channel

    def add_file(self, name: str, team_id: str, content: bytes = b"") -> File:
        file_id = self.new_id("F")
        self.files[file_id] = File(file_id, name, team_id, f"{self.url}/files/{file_id}", content)
        return self.files[file_id]

    def dm_channel(self, user: User) -> Channel:
        members = {user.id, self.bot_of(user).id}
        for channel in self.channels.values():
            if channel.is_dm and channel.members == members:
                return channel
        workspace = self.workspaces[user.team_id]
        return self.add_channel(user.name, workspace, members=members, is_dm=True, is_private=True)

    def bot_of(self, thing: Channel | User) -> User:
        return self.users[self.workspaces[thing.team_id].bot_user_id]

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers):09d}"

    def new_ts(self) -> str:
        self._last_us = max(self._last_us + 1, int(self.clock.now() * 1e6))
        return f"{self._last_us // 10**6}.{self._last_us % 10**6:06d}"

    def subscribe(self, subscriber: Callable[[Happening], object]) -> None:
        """Have `subscriber` called with each thing as it happens."""
        self._subscribers.append(subscriber)

    def note(self, kind: Kind, channel: Channel | None, user: User, subject: Any = None) -> None:
        self.happenings.append(happening := Happening(kind, channel, user, subject))
        for subscriber in self._subscribers:
            subscriber(happening)
        self.clock.wake()

    def draft(self, channel: Channel, author: User, **fields: Any) -> Message:
        if author is self.bot_of(channel):
            fields["bot_id"] = self.workspaces[channel.team_id].bot_id
        elif author.is_bot:
            fields["bot_id"] = f"B{author.id}"
        return Message(channel.id, self.new_ts(), author.id, **fields)

    def post(self, message: Message) -> list[Delivery]:
        channel, author = self.channels[message.channel_id], self.users[message.user_id]
        self._notify(message, already=())
        if message.only_for:
            channel.ephemerals.append(message)
            self.note("ephemeral", channel, author, message)
            return []
        channel.messages.append(message)
        self.note("posted", channel, author, message)
        event = message.wire() | {"team": channel.team_id, "user_team": author.team_id}
        events = [event | {"event_ts": message.ts}]
        if not channel.is_dm and f"<@{self.bot_of(channel).id}>" in message.text:
            mention = {name: value for name, value in events[0].items() if name != "subtype"}
            events.insert(
                0 if self.switches.mention_first else 1, mention | {"type": "app_mention"}
            )
        return [sent for event in events for sent in self.emit_in(channel, event)]

    def revise(self, message: Message, **changes: Any) -> list[Delivery]:
        channel, before, mentioned = (
            self.channels[message.channel_id],
            message.wire(),
            message.mentions,
        )
        vars(message).update(changes, edits=message.edits + 1)
        self._notify(message, already=mentioned)
        self.note("edited", channel, self.users[message.user_id], message)
        event = {"type": "message", "subtype": "message_changed", "ts": self.new_ts()}
        return self.emit_in(
            channel, event | {"message": message.wire(), "previous_message": before}
        )

    def post_copy(self, channel: Channel) -> tuple[Message, list[Delivery]]:
        """Copy the request that a code channel came from into it."""
        if channel.origin is None:
            raise ValueError(f"#{channel.name} was not made from a message.")
        bot, text = self.bot_of(channel), channel.origin.text
        by_bot = self.switches.copy_author == "bot"
        if f"<@{bot.id}>" not in text:
            text = f"<@{bot.id}> {text}"
        author = bot if by_bot else self.users[channel.origin.user_id]
        copy = Message(channel.id, self.new_ts(), author.id, text)
        return copy, self.post(copy)

    def set_archived(self, channel: Channel, user: User, is_archived: bool) -> list[Delivery]:
        channel.is_archived = is_archived
        self.note("archived" if is_archived else "unarchived", channel, user)
        if user.is_bot and not self.switches.archive_echoes:
            return []
        name = ("group_" if channel.is_private else "channel_") + "un" * (not is_archived)
        return self.emit_in(channel, {"type": f"{name}archive", "user": user.id})

    def emit_in(self, channel: Channel, event: Json) -> list[Delivery]:
        """The app hears only of the channels that it is in."""
        if self.bot_of(channel).id not in channel.members:
            return []
        event = {"channel": channel.id, "event_ts": self.new_ts(), **event}
        if event["type"] == "message":
            kind = "im" if channel.is_dm else "group" if channel.is_private else "channel"
            event["channel_type"] = kind
        return self.emit(self.workspaces[channel.team_id], event, channel.is_shared)

    def emit(self, workspace: Workspace, event: Json, is_shared: bool = False) -> list[Delivery]:
        feeds = {"im": "message.im", "group": "message.groups", "channel": "message.channels"}
        feed = feeds[event["channel_type"]] if "channel_type" in event else event["type"]
        if not (workspace.is_installed and self.is_subscribed(feed)):
            return []
        payload = {
            "type": "event_callback",
            "token": "made-up-verification-token",
            "team_id": workspace.id,
            "api_app_id": APP_ID,
            "event_id": self.new_id("Ev"),
            "event_time": int(self.clock.now()),
            "is_ext_shared_channel": is_shared,
            "authorizations": [workspace.installation() | {"is_bot": True}],
            "event": event,
        }
        return self.courier.send(Delivery("events_api", payload))

    def is_subscribed(self, feed: str) -> bool:
        if self._manifest is None:
            return True
        return feed in self._manifest["settings"]["event_subscriptions"]["bot_events"]

    def _notify(self, message: Message, already: Iterable[str]) -> None:
        if message.bot_id == self.workspaces[self.channels[message.channel_id].team_id].bot_id:
            fresh = [who for who in message.mentions if who not in already]
            self.notifications += [Notification(who, message) for who in fresh]
