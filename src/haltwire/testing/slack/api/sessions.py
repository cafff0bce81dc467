"""The life of code channels and agent sessions: creation, status, title, chips and archiving."""

import re
from collections.abc import Mapping

from haltwire.testing.slack.api.asking import Asking, Method, Refusal, require
from haltwire.testing.slack.courier import APP_ID
from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.things import Channel, Message, Session

MANAGE = "code_channels:manage"

_ICONS = {
    *("branch", "code", "folder", "globe", "hierarchy", "life-ring", "link", "lock", "search"),
    *("terminal", None),
}
_BUILT_IN_COMMANDS = {
    *("active", "apps", "archive", "away", "collapse", "dm", "dnd", "expand", "feed", "feedback"),
    *("huddle", "invite", "join", "leave", "me", "msg", "mute", "open", "prefs", "remind"),
    *("remove", "rename", "search", "shortcuts", "shrug", "status", "topic", "who"),
}


def create(ask: Asking) -> Json:
    world = ask.world
    require(world.switches.code_channels, "feature_disabled")
    name, origin = ask.sized("name", 200), _origin(ask)
    if session_id := ask.get("session_id") and ask.sized("session_id", 64):
        for channel in world.channels.values():
            if (channel.team_id, channel.session_id) == (ask.workspace.id, session_id):
                return {"channel_id": channel.id}
    inherits = origin and world.channels[origin.channel_id].is_private
    channel = world.add_channel(
        name,
        ask.workspace,
        members={ask.bot.id, origin.user_id if origin else ask.bot.id},
        is_private=bool(inherits) if ask.get("is_private") is None else ask.flag("is_private"),
        agent_app_id=APP_ID,
        session_id=session_id,
        origin=origin,
    )
    world.note("created", channel, ask.bot)
    when = world.switches.copied_request if origin else "never"
    if when in ("before", "twice"):
        ask.sent_first += world.post_copy(channel)[1]
    if when == "after":
        ask.afterwards.append(lambda: world.post_copy(channel))
    if when == "twice":  # One message, under new event ids.
        events = [delivery.payload["event"] for delivery in ask.sent_first]
        ask.afterwards.append(lambda: [world.emit_in(channel, event) for event in events])
    return {"channel_id": channel.id}


def _origin(ask: Asking) -> Message | None:
    given = [ask.get("origin_channel_id"), ask.get("origin_message_ts")]
    if not any(given):
        return None
    require(all(given), "invalid_origin_link")
    channel = ask.channel("origin_channel_id", "invalid_origin_link")
    require(not channel.is_shared, "origin_channel_externally_shared")
    if (origin := channel.message(ask["origin_message_ts"])) is None:
        raise Refusal("invalid_origin_link")
    require(origin.user_id not in ask.world.switches.code_channels_off_for, "user_not_enabled")
    return origin


def set_status(ask: Asking) -> Json:
    change_status(ask, ask.open_channel("channel_id"), ask.get("thread_ts"), ask["status"])
    answer = {"status": ask["status"], "agent_status": ask["status"]}
    if not ask.world.is_subscribed("agent_session_stopped"):
        answer["warning"] = "missing_agent_session_stopped_event_subscription"
    return answer


def change_status(ask: Asking, channel: Channel, thread_ts: str | None, status: str) -> None:
    require(status in ("active", "processing", "suspended", "closed"), "invalid_status")
    session = _session(ask, channel, thread_ts)
    if ask.get("title") and not session.statuses:
        session.title = ask.sized("title", 200)
    session.statuses.append(status)
    session.set_at = ask.world.clock.now()
    ask.world.note("status", channel, ask.bot, status)


def rename(ask: Asking) -> None:
    channel, title = ask.open_channel("channel_id"), ask.sized("title", 200)
    _session(ask, channel, ask.get("thread_ts")).title = title
    if channel.is_code:
        channel.name = title
    ask.world.note("renamed", channel, ask.bot, title)


def _session(ask: Asking, channel: Channel, thread_ts: str | None) -> Session:
    require(ask.world.switches.sessions, "feature_disabled")
    if channel.is_code:
        require(thread_ts is None, "thread_ts_not_allowed")
    else:
        require(thread_ts, "thread_ts_required")
    return channel.sessions.setdefault(thread_ts, Session(thread_ts))


def set_properties(ask: Asking) -> None:
    channel, items = ask.code_channel(), ask["code_channel"].get("context_bar_items", [])
    keys = {item.get("key") for item in items}
    require(len(keys) == len(items) <= 5, "invalid_arguments", detail="at most 5 unique keys")
    for item in items:
        is_valid = (
            None not in item.values()
            and 1 <= len(item.get("key", "")) <= 64
            and 1 <= len(item.get("label", "")) <= 128
            and len(item.get("url", "")) <= 2048
            and item.get("icon") in _ICONS
        )
        require(is_valid, "invalid_arguments", detail=f"invalid item: {item.get('key')}")
    channel.context_bar = items
    ask.world.note("context_bar", channel, ask.bot, items)


def set_commands(ask: Asking) -> Json:
    channel, commands = ask.code_channel(), ask["commands"]
    names = [command.get("name", "") for command in commands]
    require(all(re.fullmatch(r"[^/\s]{1,31}", name) for name in names), "invalid_commands")
    require(len(names) <= 10, "too_many_commands")
    require(len(set(names)) == len(names), "duplicate_command")
    require(_BUILT_IN_COMMANDS.isdisjoint(names), "colliding_with_builtin")
    channel.commands = commands
    ask.world.note("commands", channel, ask.bot, commands)
    return {"command_count": len(commands)}


def archive(ask: Asking) -> None:
    channel, world = ask.code_channel(), ask.world
    require(not channel.is_archived, "already_archived")
    if summary_ts := ask.get("summary_message_ts"):
        if (origin := channel.origin) is None:
            raise Refusal("no_origin_link")
        home = world.channels.get(origin.channel_id)
        if home is None or home.is_archived:
            raise Refusal("origin_channel_not_found")
        require(home.message(origin.ts), "origin_message_not_found")
        if (summary := channel.message(summary_ts)) is None:
            raise Refusal("summary_message_not_found")
        shared = {name: getattr(summary, name) for name in ("text", "blocks", "is_markdown")}
        world.post(world.draft(home, ask.bot, thread_ts=origin.thread_ts or origin.ts, **shared))
    world.set_archived(channel, ask.bot, is_archived=True)


METHODS: Mapping[str, Method] = {
    "agents.conversations.create": Method(create, MANAGE, 2),
    "agents.conversations.setProperties": Method(set_properties, MANAGE, 3),
    "agents.conversations.setCommands": Method(set_commands, MANAGE, 1),
    "agents.conversations.archive": Method(archive, MANAGE, 2),
    "agents.sessions.setStatus": Method(set_status, "chat:write", 3),
    "agents.sessions.rename": Method(rename, "chat:write", 3),
}
