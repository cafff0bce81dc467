"""Messages, streams, uploads and App Home."""

from collections.abc import Mapping

from haltwire.testing.slack.api.asking import Asking, Method, Refusal, require
from haltwire.testing.slack.api.blocks import checked
from haltwire.testing.slack.api.sessions import change_status
from haltwire.testing.slack.markup import Json
from haltwire.testing.slack.things import Channel, Message

_MOST_MARKDOWN = 12_000


def content(ask: Asking) -> Json:
    """The fields of a `Message` that a call's text and blocks make."""
    text, blocks = ask.get("text", ""), ask.get("blocks", [])
    if markdown := ask.get("markdown_text"):
        require(not (text or blocks), "markdown_text_conflict")
        require(len(markdown) <= _MOST_MARKDOWN, "msg_too_long")
        return {"text": markdown, "blocks": [], "is_markdown": True}
    require(text.strip() or blocks, "no_text")
    links_names = ask.flag("link_names") or ask.get("parse") == "full"
    plain = {"text": text[:40_000], "is_markdown": False, "links_names": links_names}
    return plain | {"blocks": checked(blocks)}


def post_message(ask: Asking) -> Json:
    channel, metadata = ask.open_channel(), ask.get("metadata")
    is_whole = metadata is None or {"event_type", "event_payload"} <= set(metadata)
    require(is_whole, "invalid_metadata_format")
    return _post(ask, channel, metadata=metadata, **content(ask))


def post_ephemeral(ask: Asking) -> Json:
    channel = ask.open_channel()
    require(ask["user"] in channel.members, "user_not_in_channel")
    return {"message_ts": _post(ask, channel, only_for=ask["user"], **content(ask))["ts"]}


def update(ask: Asking) -> Json:
    message, changes = _own_message(ask), content(ask)
    require(message.streams_until <= ask.world.clock.now(), "streaming_state_conflict")
    require(len(ask.get("text", "")) <= 4000, "msg_too_long")
    if ask.get("blocks") is None and not changes["is_markdown"]:
        del changes["blocks"]
    ask.world.revise(message, metadata=ask.get("metadata", message.metadata), **changes)
    return _about(message)


def start_stream(ask: Asking) -> Json:
    channel, switches = ask.open_channel(), ask.world.switches
    may_be_top_level = channel.is_code and switches.top_level_streams
    require(ask.get("thread_ts") or may_be_top_level, "invalid_thread_ts")
    for name in () if channel.is_dm else ("recipient_user_id", "recipient_team_id"):
        require(ask.get(name), f"missing_{name}")
    until = ask.world.clock.now() + switches.stream_lifetime_s
    return _post(ask, channel, text=_streamed(ask), is_markdown=True, streams_until=until)


def append_stream(ask: Asking) -> Json:
    message = _open_stream(ask)
    require(ask.get("markdown_text") or ask.get("chunks"), "no_text")
    ask.world.revise(message, text=message.text + _streamed(ask))
    return _about(message)


def stop_stream(ask: Asking) -> Json:
    message, blocks = _open_stream(ask), checked(ask.get("blocks", []))
    text, metadata = message.text + _streamed(ask), ask.get("metadata")
    if status := ask.get("session_status"):
        channel = ask.channel()
        change_status(ask, channel, None if channel.is_code else message.thread_ts, status)
    ask.world.revise(message, text=text, blocks=blocks, metadata=metadata, streams_until=0)
    return _about(message)


def get_upload_url(ask: Asking) -> Json:
    require(int(ask["length"]) > 0, "missing_argument")
    file = ask.world.add_file(ask["filename"], ask.workspace.id)
    return {"file_id": file.id, "upload_url": file.url}


def complete_upload(ask: Asking) -> Json:
    files = []
    for entry in ask["files"]:
        file = ask.world.files.get(entry["id"])
        if file is None or file.team_id != ask.workspace.id or not file.content:
            raise Refusal("file_not_found")
        file.title = entry.get("title", "")
        files.append(file)
    if ask.get("channel_id"):
        channel, text = ask.open_channel("channel_id"), ask.get("initial_comment", "")
        _post(ask, channel, text=text, files=files, subtype="file_share")
    return {"files": [file.wire() for file in files]}


def publish_home(ask: Asking) -> None:
    user = ask.world.users.get(ask["user_id"])
    if user is None or user.team_id != ask.workspace.id or ask["view"].get("type") != "home":
        raise Refusal("invalid_arguments")
    user.home = checked(ask["view"].get("blocks", []), most=100)
    ask.world.note("home", None, ask.bot, user)


def _post(ask: Asking, channel: Channel, **fields: object) -> Json:
    # Slack puts a reply to a reply in the same thread, and one to nothing at the top level.
    parent = channel.message(ask.get("thread_ts"))
    thread_ts = parent and (parent.thread_ts or parent.ts)
    message = ask.world.draft(channel, ask.bot, thread_ts=thread_ts, **fields)
    ask.world.post(message)
    return _about(message)


def _about(message: Message) -> Json:
    return {"channel": message.channel_id, "ts": message.ts, "message": message.wire()}


def _own_message(ask: Asking) -> Message:
    message = ask.open_channel().message(ask["ts"])
    if message is None:
        raise Refusal("message_not_found")
    require(message.user_id == ask.bot.id, "cant_update_message")
    return message


def _open_stream(ask: Asking) -> Message:
    message = _own_message(ask)
    require(message.streams_until > ask.world.clock.now(), "message_not_in_streaming_state")
    return message


def _streamed(ask: Asking) -> str:
    text: str = ask.get("markdown_text", "")
    for chunk in ask.get("chunks", []):
        kind = chunk.get("type")
        require(kind in ("markdown_text", "task_update", "plan_update"), "invalid_chunks")
        text += chunk["text"] if kind == "markdown_text" else f"\n{chunk['title']}\n"
    require(len(text) <= _MOST_MARKDOWN, "msg_too_long")
    return text


METHODS: Mapping[str, Method] = {
    "chat.postMessage": Method(post_message, "chat:write", None),
    "chat.postEphemeral": Method(post_ephemeral, "chat:write", 4),
    "chat.update": Method(update, "chat:write", 3),
    "chat.startStream": Method(start_stream, "chat:write", 2),
    "chat.appendStream": Method(append_stream, "chat:write", 4),
    "chat.stopStream": Method(stop_stream, "chat:write", 2),
    "files.getUploadURLExternal": Method(get_upload_url, "files:write", 4),
    "files.completeUploadExternal": Method(complete_upload, "files:write", 4),
    "views.publish": Method(publish_home, None, 4),
}
