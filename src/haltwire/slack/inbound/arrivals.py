"""Slack's payloads as the few things that can happen. Nothing here decides or waits."""

from msgspec import Struct

from haltwire.slack.state.records import Place, Said
from haltwire.slack.text import decode
from haltwire.slack.web.calls import Json

_PEOPLES_SUBTYPES = (None, "file_share", "thread_broadcast")


class Arrival(Struct, tag=True):
    place: Place
    user: str


class Message(Arrival):
    ts: str
    text: str
    is_mention: bool = False
    is_direct: bool = False
    is_shared: bool = False

    @property
    def sent_at(self) -> int:
        return int(self.ts.partition(".")[0])

    @property
    def said(self) -> Said:
        return Said(self.user, self.ts, self.text)


class Command(Message):
    """A slash command. Its `text` starts with its name."""


class Click(Arrival):
    action: str
    value: str
    at: str = ""
    """When, as a `ts`."""


class Stop(Arrival):
    at: str = ""


class Archived(Arrival):
    pass


class Unarchived(Arrival):
    pass


class HomeOpened(Arrival):
    pass


class Removed(Arrival):
    """The app has lost its token for a workspace."""


AnyArrival = Message | Command | Click | Stop | Archived | Unarchived | HomeOpened | Removed


def translate(body: Json, team: str, bot: str, now: float) -> AnyArrival | None:
    """`bot` is the app's own user. None for what is of no concern."""
    if "command" in body:
        text = decode(f"{body['command']} {body.get('text', '')}")
        place = Place(team, body["channel_id"])
        return Command(place, body["user_id"], f"{now:.6f}", text, is_mention=True)
    if body.get("type") == "block_actions" and "channel" in body:
        action, thread_ts = body["actions"][0], body.get("message", {}).get("thread_ts", "")
        place = Place(team, body["channel"]["id"], thread_ts)
        value, at = action.get("value", ""), action.get("action_ts", "")
        return Click(place, body["user"]["id"], action["action_id"], value, at)
    event = body.get("event", {})
    place = Place(team, event.get("channel", ""), event.get("thread_ts", ""))
    user = event.get("user", "")
    match event.get("type"):
        case "app_mention" | "message":
            return _message(event, place, bot, bool(body.get("is_ext_shared_channel")))
        case "agent_session_stopped":
            return Stop(place, user, event.get("event_ts", ""))
        case "channel_archive" | "group_archive" if user != bot:
            return Archived(place, user)
        case "channel_unarchive" | "group_unarchive":
            return Unarchived(place, user)
        case "app_home_opened" if event.get("tab") == "home":
            return HomeOpened(place, user)
        case "app_uninstalled":
            return Removed(place, user)
        case "tokens_revoked" if event.get("tokens", {}).get("bot"):
            return Removed(place, user)
    return None


def _message(event: Json, place: Place, bot: str, is_shared: bool) -> Message | None:
    """A mention comes as two events, and both give the same."""
    is_a_persons = event.get("subtype") in _PEOPLES_SUBTYPES and not event.get("bot_id")
    # An edit that adds a mention is sent as `app_mention`, with no subtype.
    if not is_a_persons or "edited" in event or event.get("user") in (None, bot):
        return None
    text = event.get("text", "")
    is_mention = event["type"] == "app_mention" or f"<@{bot}>" in text
    lines = [decode(text, bot)]
    lines += [f"[Attached, and not read: {file.get('name')}]" for file in event.get("files", ())]
    is_direct = event.get("channel_type") == "im"
    text = "\n".join(lines).strip()
    return Message(place, event["user"], event["ts"], text, is_mention, is_direct, is_shared)
