"""A session in a thread: messages and files stand in for tabs, and the channel is never touched."""

from contextlib import suppress

from haltwire.slack.state.records import View
from haltwire.slack.surfaces.surface import (
    DIFF,
    NO_SUCH_VIEW,
    PLAN,
    PULL_REQUEST,
    Failure,
    Surface,
    extent,
)
from haltwire.slack.web import messages
from haltwire.slack.web.calls import SlackError
from haltwire.slack.workspace import Diff

CHIPS_GAP_S = 5


class Thread(Surface):
    has_stop_button = False

    def open(self) -> None:
        """A thread has no slash commands to register."""

    def show_chips(self) -> None:
        message = messages.chips(self.chips())
        self._core.outbox.post(self._place, message, "chips", gap_s=CHIPS_GAP_S)

    async def rename(self, title: str) -> None:
        with suppress(SlackError):  # Where agent sessions are off, a thread has no title to show.
            await super().rename(title)
        self._session.title = title

    async def set_commands(self, commands: list[dict[str, str]]) -> str:
        self._display.commands = commands
        return "Set. In a thread, people run one by mentioning the app and then its name."

    async def write_plan(self, markdown: str) -> str:
        told = await super().write_plan(markdown)
        self._remember_view(PLAN, "Plan")
        return told

    async def show_diff(self, diff: Diff, base: str, head: str) -> None:
        if not diff.files:
            self._display.views.pop(DIFF, None)
            return
        mask = self._core.secrets.mask
        lines = [f"{mask(file.path)}  +{file.added} -{file.removed}" for file in diff.files]
        heading = f"Changes on {head} since {base}: {extent(diff.files)}"
        await self.upload_patch("changes.patch", diff.patch or diff.text.encode())
        self._core.outbox.post(self._place, messages.listing(mask(heading), lines))
        self._remember_view(DIFF, "Diff")

    async def show_html(self, key: str, name: str, html: str) -> None:
        await self.upload("page.html", html.encode())
        self._remember_view(key, name)

    async def show_pull_request(self, url: str) -> None:
        self._remember_view(PULL_REQUEST, url)

    async def list_views(self) -> str:
        views = self._display.views.items()
        lines = [f"id {key}: {view.name}, version {view.version}" for key, view in views]
        return "\n".join(lines) or "There are no views."

    async def remove_view(self, view_id: str) -> None:
        if not self._display.views.pop(view_id, None):
            raise Failure(NO_SUCH_VIEW)

    async def archive(self, summary_ts: str) -> None:
        """The summary and the status are all that a thread gets."""

    def _remember_view(self, key: str, name: str) -> None:
        earlier = self._display.views.get(key)
        self._display.views[key] = View(name, earlier.version + 1 if earlier else 1)
