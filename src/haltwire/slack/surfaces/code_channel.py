"""A session in a code channel, with Slack's own context bar, tabs and slash commands."""

from contextlib import suppress
from typing import Any

from msgspec import to_builtins

from haltwire.slack.surfaces.surface import (
    NO_SUCH_VIEW,
    PLAN,
    PULL_REQUEST,
    Comment,
    Failure,
    Surface,
)
from haltwire.slack.text import defuse
from haltwire.slack.web import messages
from haltwire.slack.web.calls import RATE_LIMITED, Json, SlackError
from haltwire.slack.workspace import Diff

MAX_VIEWS = 5
SET_COMMANDS = "agents.conversations.setCommands"
OUR_COMMAND = {
    "name": "hw",
    "description": "Control this session",
    "argument_hint": "status | stop | budget | rollback | mute | unmute",
}
_NO_CANVASES = frozenset(
    {
        *("feature_not_enabled", "feature_disabled", "missing_scope", "restricted_action"),
        *("canvas_disabled_user_team", "free_teams_cannot_create_non_tabbed_canvases"),
        *("free_team_not_allowed", "not_allowed", "unknown_method"),
    }
)
_NOWHERE_TO_SHARE = frozenset(
    {
        *("no_origin_link", "origin_channel_not_found"),
        *("origin_message_not_found", "summary_message_not_found"),
    }
)


class CodeChannel(Surface):
    has_stop_button = True

    def open(self) -> None:
        self._core.outbox.call(self._place, SET_COMMANDS, self._commands([]))

    def show_chips(self) -> None:
        bar = {"code_channel": {"context_bar_items": to_builtins(self.chips())}}
        method = "agents.conversations.setProperties"
        self._core.outbox.call(self._place, method, self._where() | bar)

    async def set_commands(self, commands: list[dict[str, str]]) -> str:
        told = "Set."
        if commands != self._display.commands:
            try:
                await self._call(SET_COMMANDS, patience_s=0, **self._commands(commands))
                self._core.outbox.discard(self._place, SET_COMMANDS)
            except SlackError as error:
                if error.code != RATE_LIMITED:
                    raise
                self._core.outbox.call(self._place, SET_COMMANDS, self._commands(commands))
                told = "They will appear when Slack's rate limit allows."
            self._display.commands = commands
        return told

    async def write_plan(self, markdown: str) -> str:
        try:
            await self._write_canvas(defuse(markdown))
        except SlackError as error:
            if error.code not in _NO_CANVASES:
                raise
            return await super().write_plan(markdown)
        self._display.plan = markdown
        return "The plan is in the Plan tab."

    async def read_plan(self) -> tuple[str, list[Comment]]:
        if not self._display.canvas_id:
            return await super().read_plan()
        canvas = await self._canvas("getCanvas")
        return canvas.get("content", ""), [
            Comment(said["ts"], said["user_id"], said["text"], thread.get("quoted_text", ""))
            for thread in canvas.get("comments", ())
            if not thread.get("is_resolved")
            for said in (thread, *thread.get("replies", ()))
        ]

    async def show_diff(self, diff: Diff, base: str, head: str) -> None:
        if diff.text:
            content = self._core.secrets.mask(diff.text)
            await self._tab(
                "setView", type="diff", content=content, base_branch=base, head_branch=head
            )
        else:
            for view in await self._views():
                if view.get("type", "diff") == "diff" and not view.get("view_key"):
                    await self._tab("removeView", view_id=view["view_id"])
        if diff.patch:
            await self.upload_patch("changes.patch", diff.patch)
            listing = [self._core.secrets.mask(path) for path in diff.omitted]
            heading = "Too large for the diff tab, and only in the patch:"
            self._core.outbox.post(self._place, messages.listing(heading, listing))

    async def show_html(self, key: str, name: str, html: str) -> None:
        name = messages.name(name)
        await self._tab("setView", type="html", view_key=key, name=name, content=html)

    async def show_pull_request(self, url: str) -> None:
        with suppress(SlackError):  # With every tab taken, its link is still in the channel.
            await self._tab("setView", type="pull_request", pr_url=url, view_key=PULL_REQUEST)

    async def list_views(self) -> str:
        views = await self._views()
        lines = [
            f"id {view['view_id']}: {view.get('label') or view.get('name')}, "
            f"key {view.get('view_key', 'none')}, version {view.get('content_version')}"
            for view in views
        ]
        return "\n".join([*lines, f"{MAX_VIEWS - len(views)} of {MAX_VIEWS} tabs are free."])

    async def remove_view(self, view_id: str) -> None:
        keys = {view["view_id"]: view.get("view_key") for view in await self._views()}
        if view_id not in keys:
            raise Failure(NO_SUCH_VIEW)
        await self._tab("removeView", view_id=view_id)
        if keys[view_id] == PLAN:
            self._display.is_plan_attached = False

    async def archive(self, summary_ts: str) -> None:
        try:
            await self._tab("archive", **{"summary_message_ts": summary_ts} if summary_ts else {})
        except SlackError as error:
            if summary_ts and error.code in _NOWHERE_TO_SHARE:
                return await self.archive("")
            if error.code != "already_archived":
                raise
        self._session.is_archived = True

    async def _write_canvas(self, markdown: str) -> None:
        display = self._display
        if display.canvas_id:
            await self._canvas("setCanvasContent", content=markdown)
        else:
            content = {"type": "markdown", "markdown": markdown}
            made = await self._call("canvases.create", title="Plan", document_content=content)
            display.canvas_id = made["canvas_id"]
            self._core.sessions.save(self._session)  # Or a failure below would make a second.
        if not display.is_plan_attached:
            tab = {"view_key": PLAN, "name": "Plan", "access_level": "comment"}
            await self._tab("setView", type="canvas", canvas_id=display.canvas_id, **tab)
            display.is_plan_attached = True

    def _commands(self, commands: list[dict[str, str]]) -> Json:
        return self._where() | {"commands": [OUR_COMMAND, *commands]}

    async def _views(self) -> list[Json]:
        return list((await self._tab("listViews"))["views"])

    async def _tab(self, verb: str, /, **arguments: Any) -> Json:
        return await self._call(f"agents.conversations.{verb}", **self._where(), **arguments)

    async def _canvas(self, verb: str, /, **arguments: Any) -> Json:
        """These two methods alone say `channel`."""
        where = {"channel": self._place.channel, "canvas_id": self._display.canvas_id}
        return await self._call(f"agents.conversations.{verb}", **where, **arguments)
