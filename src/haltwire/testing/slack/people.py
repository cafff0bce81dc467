"""What people do in Slack. Each returns once the app has acknowledged it or failed to.

`user` is `ada` and `channel` is `general` unless they are given.
"""

import mimetypes
from collections.abc import Mapping
from typing import Any

from haltwire.testing.slack.courier import APP_ID, Delivery
from haltwire.testing.slack.faults import Faults
from haltwire.testing.slack.gateway import Gateway
from haltwire.testing.slack.markup import Json, as_typed, parts
from haltwire.testing.slack.things import Channel, Message, User
from haltwire.testing.slack.world import World


class People(World):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.faults = Faults(self.courier)
        self._gateway = Gateway(self, self.faults)

    async def say(
        self,
        text: str,
        channel: Channel | None = None,
        *,
        user: User | None = None,
        thread: Message | None = None,
        files: Mapping[str, bytes] | None = None,
        subtype: str | None = None,
    ) -> Message:
        """`text` is what is typed: Slack escapes it and wraps its links."""
        channel = self.channels[thread.channel_id] if thread else channel or self.general
        if channel.is_archived:
            raise ValueError(f"#{channel.name} is archived, so nobody can write in it.")
        user = self._join(channel, user)
        message = self.draft(channel, user, text=as_typed(text), thread_ts=root_of(thread))
        for name, content in (files or {}).items():
            message.files.append(file := self.add_file(name, channel.team_id, content))
            file.mimetype = mimetypes.guess_type(name)[0] or file.mimetype
        message.subtype = subtype or ("file_share" if files else None)
        await self.courier.arrival(self.post(message))
        return message

    async def mention(self, text: str, channel: Channel | None = None, **how: Any) -> Message:
        """As `say`, after the app's name."""
        thread = how.get("thread")
        bot = self.bot_of(self.channels[thread.channel_id] if thread else channel or self.general)
        return await self.say(f"<@{bot.id}> {text}".strip(), channel, **how)

    async def dm(self, text: str, *, user: User | None = None, **how: Any) -> Message:
        return await self.say(text, self.dm_channel(user or self.ada), user=user, **how)

    async def edit(self, message: Message, text: str) -> None:
        await self.courier.arrival(self.revise(message, text=as_typed(text)))

    async def delete(self, message: Message) -> None:
        channel = self.channels[message.channel_id]
        channel.messages.remove(message)
        event = {"type": "message", "subtype": "message_deleted", "ts": self.new_ts()}
        gone = {"deleted_ts": message.ts, "previous_message": message.wire()}
        await self.courier.arrival(self.emit_in(channel, event | gone))

    async def click(self, message: Message, button: str, *, user: User | None = None) -> Delivery:
        """`button` is a label or an `action_id`. To click on a stale card, keep a `copy` of it."""
        channel = self.channels[message.channel_id]
        user = self._join(channel, user)
        place = {
            "team": {"id": channel.team_id},
            "channel": {"id": channel.id, "name": channel.name},
            "container": {"type": "message", "message_ts": message.ts, "channel_id": channel.id},
            "message": message.wire(),
            "response_url": self._gateway.response_url(channel, user, channel.message(message.ts)),
        }
        return await self._press(message.blocks, button, channel, user, place)

    async def click_home(self, button: str, *, user: User | None = None) -> Delivery:
        user = user or self.ada
        view = {"id": f"V{user.id}", "type": "home", "team_id": user.team_id, "blocks": user.home}
        place = {"team": {"id": user.team_id}, "container": {"type": "view", "view_id": view["id"]}}
        return await self._press(user.home or [], button, None, user, place | {"view": view})

    async def command(
        self, line: str, channel: Channel | None = None, *, user: User | None = None
    ) -> Delivery:
        """Run a slash command, such as `/run-tests unit`."""
        channel = channel or self.general
        user = self._join(channel, user)
        name, _, text = line.partition(" ")
        payload = {
            "command": name,
            "text": as_typed(text),
            "user_id": user.id,
            "user_name": user.name,
            "channel_id": channel.id,
            "team_id": channel.team_id,
            "api_app_id": APP_ID,
            "response_url": self._gateway.response_url(channel, user),
            "trigger_id": self.new_id("trigger-"),
        }
        self.note("command", channel, user, line)
        await self.courier.arrival(self.courier.send(sent := Delivery("slash_commands", payload)))
        if sent.response and (shown := sent.response.get("text")):
            self.post(self.draft(channel, self.bot_of(channel), text=shown, only_for=user.id))
        return sent

    async def stop(self, where: Channel | Message, *, user: User | None = None) -> None:
        """Press the stop button of a code channel, or of a message's thread."""
        channel, thread_ts = self.place(where)
        user = self._join(channel, user)
        streams = [
            message
            for message in channel.messages
            if message.streams_until > self.clock.now() and thread_ts in (None, message.thread_ts)
        ]
        for message in streams:
            message.streams_until = 0
        if thread_ts is None and self.switches.stop_has_thread_ts:
            thread_ts = channel.messages[0].ts
        event: Json = {"type": "agent_session_stopped", "user": user.id}
        event["streaming_message_ts"] = [message.ts for message in streams]
        self.note("stopped", channel, user)
        thread = {"thread_ts": thread_ts} if thread_ts else {}
        await self.courier.arrival(self.emit_in(channel, event | thread))

    async def comment(
        self,
        text: str,
        channel: Channel,
        *,
        on: str = "",
        user: User | None = None,
        reply_to: Json | None = None,
    ) -> Json:
        """Comment `on` some words of the channel's canvas. Slack sends the app no event."""
        user = self._join(channel, user)
        comment: Json = {"ts": self.new_ts(), "user_id": user.id, "text": text}
        if reply_to:
            reply_to["replies"].append(comment)
        else:
            (tab,) = (view for view in channel.views if view.type == "canvas")
            comment |= {"id": self.new_id("K"), "quoted_text": on, "is_resolved": False}
            comment["replies"] = []
            self.canvases[tab.arguments["canvas_id"]].comments.append(comment)
        self.note("commented", channel, user, text)
        return comment

    async def archive(self, channel: Channel, *, user: User | None = None) -> None:
        await self.courier.arrival(self.set_archived(channel, user or self.ada, is_archived=True))

    async def unarchive(self, channel: Channel, *, user: User | None = None) -> None:
        await self.courier.arrival(self.set_archived(channel, user or self.ada, is_archived=False))

    async def open_home(self, *, user: User | None = None, tab: str = "home") -> None:
        user = user or self.ada
        event = {"type": "app_home_opened", "user": user.id, "tab": tab}
        await self.courier.arrival(self.emit_in(self.dm_channel(user), event))

    async def copy_request(self, channel: Channel) -> Message:
        """With `copied_request="never"`, makes the copy as late as a test likes."""
        copy, deliveries = self.post_copy(channel)
        await self.courier.arrival(deliveries)
        return copy

    def add_code_channel(self, name: str, *, ours: bool = True, **traits: Any) -> Channel:
        """As made in Slack's own interface, for this app or another: it has no origin."""
        return self.add_channel(name, agent_app_id=APP_ID if ours else "A0ANOTHER", **traits)

    def place(self, where: Channel | Message) -> tuple[Channel, str | None]:
        """A channel, and the thread in it if `where` is a message."""
        if isinstance(where, Channel):
            return where, None
        return self.channels[where.channel_id], root_of(where)

    def _join(self, channel: Channel, user: User | None) -> User:
        user = user or self.ada
        channel.members.add(user.id)
        return user

    async def _press(
        self, blocks: list[Json], button: str, channel: Channel | None, user: User, place: Json
    ) -> Delivery:
        matching = [
            {**part, "block_id": block.get("block_id", f"block-{number}")}
            for number, block in enumerate(blocks)
            for part in parts(block)
            if part.get("type") == "button"
            and button in (part["text"]["text"], part.get("action_id"))
        ]
        if not matching:
            raise LookupError(f"There is no button {button!r} in {blocks}.")
        payload = {
            "type": "block_actions",
            "api_app_id": APP_ID,
            "user": {"id": user.id, "username": user.name, "team_id": user.team_id},
            "actions": [matching[0] | {"action_ts": self.new_ts()}],
            "trigger_id": self.new_id("trigger-"),
            **place,
        }
        self.note("clicked", channel, user, matching[0]["text"]["text"])
        await self.courier.arrival(self.courier.send(sent := Delivery("interactive", payload)))
        return sent


def root_of(message: Message | None) -> str | None:
    return (message.thread_ts or message.ts) if message else None
