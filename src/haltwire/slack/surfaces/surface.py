"""What a session can show, wherever it is.

A plain method queues a letter. An async one calls Slack, raises `SlackError` or `Failure`, and
gives what the model is to be told. All text has had its secrets masked by then.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple

from haltwire.slack.core import Core
from haltwire.slack.state.records import Chip, Session
from haltwire.slack.web import messages
from haltwire.slack.web.calls import Json
from haltwire.slack.workspace import Diff, FileChange

Status = Literal["active", "processing", "suspended", "closed"]
SET_STATUS = "agents.sessions.setStatus"
PLAN, DIFF, PULL_REQUEST = "plan", "diff", "pull_request"
"""The keys of the core's own views."""
NO_SUCH_VIEW = "There is no view with that id. See list_views."


class Failure(Exception):
    """A tool could not do what was asked. The message is for the model."""


class Comment(NamedTuple):
    id: str
    user: str
    text: str
    about: str


class Surface(ABC):
    has_stop_button: ClassVar[bool]
    """Whether Slack is sure to show its own."""

    def __init__(self, core: Core, session: Session) -> None:
        self._core = core
        self._session = session
        self._place = session.place
        self._display = session.display

    def set_status(self, status: Status, *, again: bool = False) -> None:
        if again or status != self._display.status:
            self._display.status = status
            arguments = self._where() | {"status": status}
            if self._place.thread_ts:  # Its first status is what opens a thread's session.
                arguments["title"] = messages.name(self._session.title)
                arguments["initiator_user_id"] = self._session.requester
            self._core.outbox.call(self._place, SET_STATUS, arguments)

    async def rename(self, title: str) -> None:
        await self._call("agents.sessions.rename", **self._where(), title=messages.name(title))
        self._session.title = title

    async def upload(self, filename: str, content: bytes) -> None:
        where = self._place.address
        await self._call("files_upload_v2", **where, filename=filename, content=content)

    async def upload_patch(self, filename: str, patch: bytes) -> None:
        masked = self._core.secrets.mask(patch.decode("latin-1")).encode("latin-1")
        await self.upload(filename, masked)
        if masked != patch:
            warning = "Secrets in that patch were masked, so it may not apply as it is."
            self._core.outbox.post(self._place, messages.notice(warning))

    async def write_plan(self, markdown: str) -> str:
        """As a message that is edited in place."""
        if (message := messages.page(f"**Plan**\n\n{markdown}", "Plan")) is None:
            raise Failure("The plan is too long for a message. Keep it to 10,000 characters.")
        self._core.outbox.post(self._place, message, PLAN)
        self._display.plan = markdown
        return "The plan is shown as a message. Replies to it reach you as messages."

    async def read_plan(self) -> tuple[str, list[Comment]]:
        return self._display.plan, []

    def chips(self) -> list[Chip]:
        spend = [Chip("hw-spend", self._display.spend, "lock")] if self._display.spend else []
        return [*self._display.chips, *spend]

    @abstractmethod
    def open(self) -> None:
        """Once, when the session starts."""

    @abstractmethod
    def show_chips(self) -> None: ...

    @abstractmethod
    async def set_commands(self, commands: list[dict[str, str]]) -> str: ...

    @abstractmethod
    async def show_diff(self, diff: Diff, base: str, head: str) -> None: ...

    @abstractmethod
    async def show_html(self, key: str, name: str, html: str) -> None: ...

    @abstractmethod
    async def show_pull_request(self, url: str) -> None: ...

    @abstractmethod
    async def list_views(self) -> str: ...

    @abstractmethod
    async def remove_view(self, view_id: str) -> None: ...

    @abstractmethod
    async def archive(self, summary_ts: str) -> None: ...

    def _where(self) -> Json:
        thread = {"thread_ts": self._place.thread_ts} if self._place.thread_ts else {}
        return {"channel_id": self._place.channel, **thread}

    async def _call(self, method: str, /, **arguments: Any) -> Json:
        return await self._core.slack.call(self._place.team, method, **arguments)


def extent(files: tuple[FileChange, ...]) -> str:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{len(files)} file{'s' * (len(files) != 1)}, +{added} -{removed}"
