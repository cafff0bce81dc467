"""Methods that change nothing: channels, history, users and groups."""

from collections.abc import Mapping
from decimal import Decimal

from haltwire.testing.slack.api.asking import Asking, Method, Refusal, require
from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.things import Channel, Message


def whoami(ask: Asking) -> Json:
    names = {"team": ask.workspace.name, "user": ask.bot.name, "url": f"{ask.world.url}/"}
    return {**ask.workspace.installation(), **names, "bot_id": ask.workspace.bot_id}


def channel_info(ask: Asking) -> Json:
    channel = _readable(ask, "read")
    about: Json = {
        "id": channel.id,
        "name": channel.name,
        "is_im": channel.is_dm,
        "is_private": channel.is_private,
        "is_archived": channel.is_archived,
        "is_ext_shared": channel.is_shared,
        "is_member": ask.bot.id in channel.members,
    }
    if channel.is_code:
        origin = channel.origin
        link = {"origin_link": {"channel_id": origin.channel_id, "ts": origin.ts}} if origin else {}
        record = {"record_type": "agent_channel"}
        about["properties"] = {"record_channel": record, "agent_session": link}
    return {"channel": about}


def history(ask: Asking) -> Json:
    channel = _readable(ask, "history")
    shown = [m for m in channel.messages if not m.thread_ts or m.subtype == "thread_broadcast"]
    return _page(ask, channel, shown[::-1], default_limit=100)


def replies(ask: Asking) -> Json:
    """Asked about a reply, Slack returns that reply alone."""
    channel = _readable(ask, "history")
    require(channel.message(ask["ts"]), "thread_not_found")
    thread = [
        message for message in channel.messages if ask["ts"] in (message.ts, message.thread_ts)
    ]
    return _page(ask, channel, thread, default_limit=1000)


def user_info(ask: Asking) -> Json:
    if (user := ask.world.users.get(ask["user"])) is None:
        raise Refusal("user_not_found")
    return {
        "user": {
            "id": user.id,
            "team_id": user.team_id,
            "name": user.name,
            "real_name": user.name.title(),
            "profile": {"display_name": user.name, "real_name": user.name.title()},
            "is_bot": user.is_bot,
            "deleted": user.is_deleted,
            "is_restricted": user.is_guest,
            "is_ultra_restricted": False,
        }
    }


def group_members(ask: Asking) -> Json:
    require(ask["usergroup"] in ask.world.groups, "no_such_subteam")
    return {"users": [user.id for user in ask.world.groups[ask["usergroup"]]]}


def _readable(ask: Asking, access: str) -> Channel:
    channel = ask.channel()
    family = "im" if channel.is_dm else "groups" if channel.is_private else "channels"
    ask.need_scope(f"{family}:{access}")
    require(access == "read" or ask.bot.id in channel.members, "not_in_channel")
    return channel


def _page(ask: Asking, channel: Channel, messages: list[Message], default_limit: int) -> Json:
    oldest, latest = Decimal(ask.get("oldest", 0)), Decimal(ask.get("latest", "Infinity"))
    ends = (oldest, latest) if ask.flag("inclusive") else ()
    within = [m for m in messages if oldest < Decimal(m.ts) < latest or Decimal(m.ts) in ends]
    most = 15 if ask.world.switches.unlisted_app else 1000
    start = int(ask.get("cursor") or 0)
    end = start + min(int(ask.get("limit", default_limit)), most)
    parents = {message.thread_ts for message in channel.messages}
    page = [
        message.wire(with_metadata=ask.flag("include_all_metadata"))
        | ({"thread_ts": message.ts} if message.ts in parents else {})
        for message in within[start:end]
    ]
    has_more = end < len(within)
    cursor = {"next_cursor": str(end) if has_more else ""}
    return {"messages": page, "has_more": has_more, "response_metadata": cursor}


METHODS: Mapping[str, Method] = {
    "auth.test": Method(whoami, None, 4),
    "conversations.info": Method(channel_info, None, 3),
    "conversations.history": Method(history, None, 3),
    "conversations.replies": Method(replies, None, 3),
    "users.info": Method(user_info, "users:read", 4),
    "usergroups.users.list": Method(group_members, "usergroups:read", 2),
}
