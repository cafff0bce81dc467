"""The tools that work on the clone."""

from contextlib import suppress
from typing import Annotated

from msgspec import Meta, json

from haltwire.slack import prompts
from haltwire.slack.desk import Desk
from haltwire.slack.masking import PLACEHOLDER
from haltwire.slack.state.records import Question
from haltwire.slack.surfaces.surface import Failure
from haltwire.slack.tools.tool import Review, Tool
from haltwire.slack.web import messages
from haltwire.slack.workspace import Command, Kind, WorkspaceError, find_repository

Line = Annotated[int, Meta(ge=1)]
LISTED_FILES = 15


class CloneRepo(Tool):
    """Clone a repository, at the base branch `ref` if one is named. It replaces any earlier
    clone."""

    repo_url: str
    ref: str = ""

    @property
    def doing(self) -> str:
        return "Cloning the repository"

    async def review(self, desk: Desk) -> Review:
        session, workspace = desk.session, await desk.workspace()
        allowed = await desk.core.permissions.repositories(session, session.askers)
        url = find_repository(self.repo_url, allowed).url
        if not await workspace.has_unpushed_work():
            return Review()
        cost = {"Warning": "The present clone has work that was not pushed, and is set aside."}
        question = Question("Replace the clone?", f"{url} {self.ref}".strip(), cost)
        return Review({"tree": await workspace.tree_hash()}, question)

    async def run(self, desk: Desk, review: Review) -> str:
        workspace = await desk.workspace()
        try:
            async with desk.core.sandboxes.take(desk.show_place):
                cloned = await workspace.clone(self.repo_url, self.ref or None)
        finally:
            desk.heed_clone()
        origin, desk.session.approved_tree = cloned.origin, ""
        return prompts.joined(
            f"Cloned {origin.name} on {origin.base_branch}, at {origin.base_commit[:12]}.",
            f"Its setup command: {cloned.setup}" if cloned.setup else "",
            prompts.guidance(cloned.guidance) if cloned.guidance else "",
        )


class ReadFile(Tool):
    """Read a text file of the clone. Lines count from 1, and the range includes both ends."""

    path: str
    start_line: Line | None = None
    end_line: Line | None = None

    @property
    def doing(self) -> str:
        return f"Reading {self.path}"

    async def run(self, desk: Desk, review: Review) -> str:
        workspace = await desk.workspace()
        return str(await workspace.read_file(self.path, self.start_line, self.end_line))


class WriteFile(Tool):
    """Create a file of the clone, or replace all of one."""

    path: str
    content: str

    @property
    def doing(self) -> str:
        return f"Writing {self.path}"

    async def run(self, desk: Desk, review: Review) -> str:
        workspace = await desk.workspace()
        if PLACEHOLDER in self.content:
            with suppress(WorkspaceError):  # A new file has nothing to lose.
                await workspace.read_file(self.path, 1, 1)
                raise Failure(
                    f"{PLACEHOLDER} stands for a value that was masked for you, and writing it "
                    "would destroy that value. Use edit_file on the text around it."
                )
        size = await workspace.write_file(self.path, self.content)
        return f"Wrote {size:,} bytes to {self.path}."


class EditFile(Tool):
    """Replace `old_text`, which must occur exactly once in the file, with `new_text`."""

    path: str
    old_text: str
    new_text: str

    @property
    def doing(self) -> str:
        return f"Editing {self.path}"

    async def run(self, desk: Desk, review: Review) -> str:
        workspace = await desk.workspace()
        desk.commit_to_call()
        line = await workspace.edit_file(self.path, self.old_text, self.new_text)
        return f"Edited {self.path} at line {line}."


class RunCommand(Tool):
    """Run one program in the clone, or in its `directory`, with no shell. Most commands wait for a
    person's approval, who is shown your `reason`. There is no network unless you ask for `network`,
    as to install a package: it reaches only hosts that the operator lists, and always asks."""

    command: str
    directory: str = ""
    reason: Annotated[str, Meta(max_length=500)] = ""
    network: bool = False

    @property
    def doing(self) -> str:
        return f"Running {self.command}"

    async def review(self, desk: Desk) -> Review:
        session, workspace = desk.session, await desk.workspace()
        command = await workspace.classify(self.command, self.directory)
        hosts = self._hosts(desk, command)
        facts: dict[str, object] = {
            "argv": list(command.argv),
            "directory": command.directory,
            "repository": session.repository,
            "network": bool(hosts) or not command.sandboxed,
            "class": command.kind.value,
        }
        if hosts:
            facts |= {"hosts": hosts, "class": Kind.ASK.value}
        elif not command.needs_approval:
            return Review(facts)
        elif _standing_key(desk, command) in session.standing:
            return Review(facts | {"class": "allowed_for_session"})
        facts["tree"] = await workspace.tree_hash()
        changed = await workspace.changed_since(session.approved_tree or None)
        return Review(facts, self._question(desk, command, hosts, changed))

    async def run(self, desk: Desk, review: Review) -> str:
        workspace = await desk.workspace()
        command = await workspace.classify(self.command, self.directory)
        # It was judged again just now, so a command that ran unasked must still be one that may.
        is_approved = review.facts["class"] in (Kind.ASK, "allowed_for_session")
        async with desk.core.sandboxes.take(desk.show_place):
            if command.is_arbitrary:
                await workspace.checkpoint(f"before {command.text}"[:80])
            desk.session.approved_tree = review.facts.get("tree", desk.session.approved_tree)
            desk.show_progress(self.doing)
            desk.commit_to_call()
            online = "hosts" in review.facts
            return str(await workspace.run(command, approved=is_approved, online=online))

    def _hosts(self, desk: Desk, command: Command) -> list[str]:
        """Reading and local git commands have no use for any."""
        if not (self.network and command.sandboxed and command.is_arbitrary):
            return []
        listing = desk.core.config.listing(desk.session.repository)
        if not (listing and listing.command_hosts):
            raise Failure("No command has a network here. The operator can list `commandHosts`.")
        return list(listing.command_hosts)

    def _question(
        self, desk: Desk, command: Command, hosts: list[str], changed: tuple[str, ...]
    ) -> Question:
        network = f"YES. It can send what it reads to {', '.join(hosts)}." if hosts else "none"
        if not command.sandboxed:
            network = f"YES. {command.reason}"
        files = messages.some_of(changed, LISTED_FILES)
        particulars = {
            "Directory": command.directory,
            "The agent's reason": self.reason or "none given",
            "Why it asks": "It asks for a network." if hosts else command.reason,
            "Network": network,
            "Changed since the last approval": ", ".join(files) or "nothing",
        }
        key = "" if hosts else _standing_key(desk, command)
        return Question("Run this command?", command.text, particulars, key, is_command=True)


def _standing_key(desk: Desk, command: Command) -> str:
    """Empty unless the operator's file, as it is now, lets a yes stand for the session."""
    approvers = desk.core.permissions.approvers(desk.session)
    if not (approvers.for_session and approvers.people == 1 and command.sandboxed):
        return ""
    return json.encode([desk.session.repository, command.directory, command.argv]).decode()
