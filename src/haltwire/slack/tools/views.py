"""The tools that show something in the channel."""

from hashlib import sha256
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct, to_builtins

from haltwire.slack import prompts
from haltwire.slack.desk import Desk
from haltwire.slack.state.records import Chip
from haltwire.slack.surfaces.surface import DIFF, PLAN, PULL_REQUEST, Comment, Failure, extent
from haltwire.slack.tools.tool import Review, Tool
from haltwire.slack.web import messages

Title = Annotated[str, Meta(min_length=1, max_length=200)]
Icon = Literal[
    "branch", "folder", "hierarchy", "life-ring", "link", "globe", "terminal", "code", "search",
    "lock",
]  # fmt: skip


class Shown(Tool):
    is_shown: ClassVar[bool] = True


class PublishDiff(Tool):
    """Show all changes since the base commit, committed or not."""

    async def run(self, desk: Desk, review: Review) -> str:
        return await publish_diff(desk, again=not desk.session.place.thread_ts)


async def publish_diff(desk: Desk, *, again: bool = False) -> str:
    """Unless `again`, a diff that is shown already is left alone."""
    workspace, display = await desk.workspace(), desk.session.display
    diff, head = await workspace.diff(), await workspace.head()
    digest = sha256(diff.patch or diff.text.encode()).hexdigest() if diff.files else ""
    if workspace.origin and (again or digest != display.diff_digest):
        branch = head.branch or head.commit[:12]
        await desk.surface.show_diff(diff, workspace.origin.base_branch, branch)
        display.diff_digest = digest
    if diff.omitted:
        return f"Published. {len(diff.omitted)} files did not fit, and are only in a patch file."
    return f"Published: {extent(diff.files)}." if diff.files else "There are no changes."


class Item(Struct, forbid_unknown_fields=True):
    key: Annotated[str, Meta(min_length=1, max_length=64)]
    label: Annotated[str, Meta(min_length=1, max_length=128)]
    icon: Icon | None = None
    url: Annotated[str, Meta(pattern=r"^https://[^\s<>|]+$", max_length=2048)] | None = None


class SetContextBar(Shown):
    """Replace the chips at the top of the channel, such as the repository and the branch."""

    items: Annotated[list[Item], Meta(max_length=4)]

    async def run(self, desk: Desk, review: Review) -> str:
        keys = [item.key for item in self.items]
        if len(set(keys)) < len(keys) or any(key.startswith("hw-") for key in keys):
            raise Failure("Each key must differ from the others, and none may start with `hw-`.")
        desk.session.display.chips = [
            Chip(item.key, messages.label(item.label, item.url), item.icon or "", item.url or "")
            for item in self.items
        ]
        desk.surface.show_chips()
        return "Set."


class WritePlan(Shown):
    """Write the plan, or replace all of it. People can comment on it. Do not nest bullets in a
    numbered list."""

    markdown: Annotated[str, Meta(min_length=1, max_length=100_000)]

    async def run(self, desk: Desk, review: Review) -> str:
        return await desk.surface.write_plan(self.markdown)


class ReadPlan(Tool):
    """Read the plan, with the comments on it that are still open."""

    async def run(self, desk: Desk, review: Review) -> str:
        plan, comments = await desk.surface.read_plan()
        return prompts.joined(plan or "There is no plan yet.", await worded(desk, comments))


async def worded(desk: Desk, comments: list[Comment]) -> str:
    """Anyone in the channel can comment, but only those who may steer the session are heard."""
    lines = [
        prompts.one_line({"comment_from": each.user, "on": each.about, "text": each.text})
        for each in comments
        if not await desk.core.permissions.why_not_steer(desk.session, each.user)
    ]
    return "\n".join(["Comments on the plan:", *lines]) if lines else ""


class PublishHtmlView(Shown):
    """Show a self-contained HTML page in a tab. The same `view_key` updates it."""

    view_key: Annotated[str, Meta(min_length=1, max_length=256)]
    name: Title
    html: Annotated[str, Meta(min_length=1, max_length=1_000_000)]

    async def run(self, desk: Desk, review: Review) -> str:
        if self.view_key in (PLAN, DIFF, PULL_REQUEST):
            raise Failure(f"The key {self.view_key!r} is reserved. Choose another.")
        await desk.surface.show_html(self.view_key, self.name, self.html)
        return "Published."


class ListViews(Tool):
    """List the channel's tabs."""

    async def run(self, desk: Desk, review: Review) -> str:
        return await desk.surface.list_views()


class RemoveView(Tool):
    """Remove a tab, by its id from list_views."""

    view_id: str

    async def run(self, desk: Desk, review: Review) -> str:
        await desk.surface.remove_view(self.view_id)
        return "Removed."


class SlashCommand(Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]{0,30}$")]
    description: Title
    argument_hint: Annotated[str, Meta(max_length=200)] | None = None


class SetCommands(Shown):
    """Replace the channel's slash commands. Name each without its slash."""

    commands: Annotated[list[SlashCommand], Meta(max_length=9)]

    async def run(self, desk: Desk, review: Review) -> str:
        names = ["hw", *(command.name for command in self.commands)]
        if len(set(names)) < len(names):
            raise Failure("Each name must differ from the others, and `hw` is taken.")
        commands = to_builtins(self.commands)
        inert = [{name: messages.name(text) for name, text in each.items()} for each in commands]
        return await desk.surface.set_commands(inert)


class RenameSession(Shown):
    """Rename the session and its channel."""

    title: Title

    async def run(self, desk: Desk, review: Review) -> str:
        await desk.surface.rename(self.title)
        return "Renamed."
