"""What a workspace holds. Tests read these directly, and may change them."""

from dataclasses import dataclass, field

from haltwire.testing.slack.markup import Json, Reading, parts


@dataclass(eq=False)
class Workspace:
    id: str
    name: str
    bot_user_id: str
    bot_id: str
    bot_token: str
    scopes: set[str]
    is_installed: bool = True
    enterprise_id: str | None = None
    """If set, the app is installed for this whole organisation."""

    def installation(self) -> Json:
        is_whole = self.enterprise_id is not None
        owner = {"team_id": None if is_whole else self.id, "enterprise_id": self.enterprise_id}
        return {**owner, "user_id": self.bot_user_id, "is_enterprise_install": is_whole}


@dataclass(eq=False)
class User:
    id: str
    name: str
    team_id: str
    is_bot: bool = False
    is_guest: bool = False
    is_deleted: bool = False
    home: list[Json] | None = None
    """The blocks of this user's App Home, once published."""

    @property
    def home_shown(self) -> str:
        reading = Reading()
        reading.blocks(self.home or [])
        return "\n".join(reading.pieces)


@dataclass(eq=False)
class File:
    id: str
    name: str
    team_id: str
    url: str
    content: bytes = field(default=b"", repr=False)
    title: str = ""
    mimetype: str = "text/plain"

    def wire(self) -> Json:
        about = {"id": self.id, "name": self.name, "title": self.title or self.name}
        sized = {"mimetype": self.mimetype, "size": len(self.content)}
        return {**about, **sized, "url_private": self.url, "url_private_download": self.url}


@dataclass(eq=False)
class Message:
    channel_id: str
    ts: str
    user_id: str
    text: str = ""
    """As it was sent: `text`, or `markdown_text` if `is_markdown`."""
    thread_ts: str | None = None
    blocks: list[Json] = field(default_factory=list)
    is_markdown: bool = False
    links_names: bool = False
    bot_id: str | None = None
    subtype: str | None = None
    metadata: Json | None = None
    files: list[File] = field(default_factory=list)
    only_for: str | None = None
    """The one user who sees it, if it is ephemeral."""
    streams_until: float = 0
    edits: int = 0

    @property
    def shown(self) -> str:
        """What a person reads: the blocks if there are any, else the text."""
        return "\n".join(self._read(with_text=not self.blocks or self.is_markdown).pieces)

    @property
    def mentions(self) -> list[str]:
        """User ids, group ids, `channel`, `here` and `everyone`."""
        return list(dict.fromkeys(self._read().mentions))

    @property
    def links(self) -> list[tuple[str, str]]:
        """The label of each link, and where it leads."""
        return self._read().links

    @property
    def buttons(self) -> list[str]:
        return [part["text"]["text"] for part in parts(self.blocks) if part.get("type") == "button"]

    def wire(self, with_metadata: bool = True) -> Json:
        optional = {
            "thread_ts": self.thread_ts,
            "blocks": self.blocks,
            "bot_id": self.bot_id,
            "subtype": self.subtype,
            "files": [file.wire() for file in self.files],
            "metadata": with_metadata and self.metadata,
        }
        always = {"type": "message", "ts": self.ts, "user": self.user_id, "text": self.text}
        return always | {name: value for name, value in optional.items() if value}

    def _read(self, with_text: bool = True) -> Reading:
        reading = Reading()
        if with_text and self.is_markdown:
            reading.markdown(self.text)
        elif with_text:
            reading.mrkdwn(self.text, self.links_names)
        reading.blocks(self.blocks)
        return reading


@dataclass(eq=False)
class Session:
    """An agent's session: a whole code channel, or one thread."""

    thread_ts: str | None
    title: str = ""
    statuses: list[str] = field(default_factory=list)
    """Each status that the app set, oldest first."""
    set_at: float = 0


@dataclass(eq=False)
class View:
    """A tab of a code channel."""

    id: str
    type: str
    key: str | None
    file_id: str
    name: str = ""
    content: str = field(default="", repr=False)
    version: int = 0
    arguments: Json = field(default_factory=dict, repr=False)


@dataclass(eq=False)
class Canvas:
    id: str
    team_id: str
    title: str
    content: str
    comments: list[Json] = field(default_factory=list)


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    team_id: str
    members: set[str] = field(repr=False)
    is_private: bool = False
    is_dm: bool = False
    is_shared: bool = False
    """With another organisation."""
    is_archived: bool = False
    messages: list[Message] = field(default_factory=list, repr=False)
    """Oldest first, with replies and without ephemeral messages."""
    ephemerals: list[Message] = field(default_factory=list, repr=False)
    sessions: dict[str | None, Session] = field(default_factory=dict, repr=False)

    agent_app_id: str | None = None
    """The app that a code channel belongs to."""
    session_id: str | None = None
    origin: Message | None = field(default=None, repr=False)
    context_bar: list[Json] = field(default_factory=list, repr=False)
    views: list[View] = field(default_factory=list, repr=False)
    commands: list[Json] = field(default_factory=list, repr=False)

    @property
    def is_code(self) -> bool:
        return self.agent_app_id is not None

    @property
    def replies(self) -> list[Message]:
        """What the app posted."""
        return [message for message in self.messages if message.bot_id]

    def message(self, ts: str | None) -> Message | None:
        return next((message for message in reversed(self.messages) if message.ts == ts), None)

    def view(self, key_or_type: str) -> View | None:
        return next((view for view in self.views if (view.key or view.type) == key_or_type), None)
