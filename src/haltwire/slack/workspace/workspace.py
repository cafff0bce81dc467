"""The one door to a task's clone: its files, commands, diffs, checkpoints and delivery."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Self

from haltwire.slack.workspace import delivery, files
from haltwire.slack.workspace.checkout import Checkout, finish
from haltwire.slack.workspace.classifier import Command, classify
from haltwire.slack.workspace.clone import Clone, check_ref, remove
from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.hosts import CodeHost
from haltwire.slack.workspace.limits import Limits
from haltwire.slack.workspace.repositories import Repository, find_repository
from haltwire.slack.workspace.results import (
    Checkpoint,
    Cloned,
    CommandResult,
    Diff,
    Excerpt,
    Head,
    Origin,
    Patch,
    Proposal,
    PullRequest,
)
from haltwire.slack.workspace.sandbox import Sandbox
from haltwire.slack.workspace.state import State, load


class Workspace:
    """Keep one object for a folder: its operations take turns. Cancelling one ends its processes.

    Every expected failure is a `WorkspaceError`. A command that fails is a result.
    """

    def __init__(
        self,
        folder: Path,
        repositories: Sequence[Repository],
        sandbox: Sandbox,
        host: CodeHost | None,
        limits: Limits,
        state: State | None,
    ) -> None:
        self.folder, self.repositories = folder, repositories
        self._sandbox, self._host, self._limits = sandbox, host, limits
        self._current = Checkout(self._clone_at(state.generation), state) if state else None
        self._lock = asyncio.Lock()

    @classmethod
    async def open(
        cls,
        folder: Path,
        *,
        repositories: Sequence[Repository],
        sandbox: Sandbox,
        host: CodeHost | None = None,
        limits: Limits | None = None,
    ) -> Self:
        """As it was left, or empty if the folder is new. Only `repositories` can be cloned."""
        folder = await asyncio.to_thread(folder.resolve)
        state = await asyncio.to_thread(load, folder)
        return cls(folder, repositories, sandbox, host, limits or Limits(), state)

    @property
    def origin(self) -> Origin | None:
        """None until something is cloned."""
        return self._current.state.origin if self._current else None

    @property
    def checkpoints(self) -> tuple[Checkpoint, ...]:
        return self._current.state.checkpoints if self._current else ()

    async def clone(self, url: str, ref: str | None = None) -> Cloned:
        """Clone and set up. An earlier clone is replaced only once that has succeeded."""
        repository = find_repository(url, self.repositories)
        ref = check_ref(ref or repository.branch)
        async with self._lock:
            old = self._current
            generation = old.state.generation + 1 if old else 1
            clone = self._clone_at(generation)
            await finish(lambda: remove(clone.folder))  # What a kill left behind.
            try:
                origin, tips = await clone.create(repository, ref, self._host_of(repository))
                new = Checkout(clone, State(generation, origin, pushed=tips))
                setup = await new.runner.set_up(repository)
                await new.take_first_checkpoint()
            except BaseException:
                await finish(lambda: remove(clone.folder))
                raise
            self._current = new
            await new.remember(new.state)
            # Work stays on disk for as long as the workspace does.
            with suppress(WorkspaceError):
                if old and await old.is_untouched():
                    await finish(lambda: remove(old.clone.folder))
        return Cloned(origin, await self.guidance(), setup)

    async def guidance(self) -> str | None:
        """The repository's AGENTS.md, cut as `read_file` cuts."""
        try:
            text = (await self.read_file("AGENTS.md")).text
        except WorkspaceError:
            return None
        if "\n" not in text:  # Often a link, which arrives as a file that holds its target.
            with suppress(WorkspaceError):
                text = (await self.read_file(text)).text
        return text.removeprefix("\ufeff") or None

    async def read_file(
        self, path: str, start_line: int | None = None, end_line: int | None = None
    ) -> Excerpt:
        tree = self._cloned().clone.tree
        return await asyncio.to_thread(files.read, tree, path, start_line, end_line)

    async def write_file(self, path: str, content: str) -> int:
        """Returns the number of bytes written."""
        async with self._turn() as current:
            target = await current.prepare_write(path, len(content))
            return await finish(lambda: files.write(current.clone.tree, target, content))

    async def edit_file(self, path: str, old_text: str, new_text: str) -> int:
        """Returns the line at which the change starts."""
        async with self._turn() as current:
            target = await current.prepare_write(path, len(new_text) - len(old_text))
            return await finish(lambda: files.edit(current.clone.tree, target, old_text, new_text))

    async def classify(self, command: str, directory: str | None = None) -> Command:
        """Whether a command needs approval, and why. Raises if it may not run at all."""
        tree, repository = self._cloned().clone.tree, self._repository()
        if problem := await self._sandbox.probe():
            raise WorkspaceError(problem)
        return await asyncio.to_thread(
            classify, command, directory or ".", tree, repository, sandboxed=self._sandbox.confines
        )

    async def run(
        self, command: Command, *, approved: bool = False, online: bool = False
    ) -> CommandResult:
        """Run what `classify` returned. It is judged again, as links and rules may have changed.

        If it is approved as `online`, it can reach the repository's `command_hosts`.
        """
        async with self._turn() as current:
            fresh = await self.classify(command.source, command.directory)
            if (fresh.argv, fresh.directory) != (command.argv, command.directory):
                raise WorkspaceError("The command's folder has changed since it was judged.")
            if fresh.needs_approval and not approved:
                raise WorkspaceError(f"The command needs approval. {fresh.reason}")
            return await current.runner.run(fresh, self._repository(), online=approved and online)

    async def head(self) -> Head:
        return await self._cloned().clone.head()

    async def diff(self) -> Diff:
        """From the base commit to the working tree. The agent's index is left alone."""
        async with self._turn() as current:
            return await current.diff()

    async def tree_hash(self) -> str:
        """Changes with any file that git does not ignore, and any that the model wrote."""
        async with self._turn() as current:
            return await current.tree_hash()

    async def changed_since(self, tree_hash: str | None) -> tuple[str, ...]:
        """The files that differ from an earlier hash or, without one, from the fresh clone."""
        async with self._turn() as current:
            return await current.changed_since(tree_hash)

    async def checkpoint(self, label: str) -> Checkpoint:
        """Save the files and the branch. If neither has changed, returns the last checkpoint."""
        async with self._turn() as current:
            return await current.checkpoint(label)

    async def rollback(self, number: int | None = None) -> Checkpoint:
        """Go back to a checkpoint: by default, the one before the present state.

        The present is saved first, as the last of `checkpoints`, so nothing is lost.
        """
        async with self._turn() as current:
            return await current.rollback(number)

    async def has_unpushed_work(self) -> bool:
        if not self._current:
            return False
        async with self._turn() as current:
            return await current.is_unpushed()

    async def propose(self) -> Proposal:
        """What `deliver` would send. The commit is copied out of the agent's reach."""
        async with self._turn() as current:
            return await delivery.propose(current.clone, current.state.origin)

    async def deliver(
        self,
        proposal: Proposal,
        title: str,
        body: str,
        on_push: Callable[[], object] = lambda: None,
    ) -> PullRequest | Patch:
        """Push the proposal's commit, whatever has happened since. Repeating it does no harm.

        `on_push` is called once the remote has it, whatever then becomes of the pull request.
        """
        async with self._turn() as current:
            host = self._host_of(repository := self._repository())
            return await current.deliver(proposal, repository, host, title, body, on_push)

    async def delete(self) -> None:
        """Remove everything, unpushed work included."""
        async with self._lock:
            self._current = None
            await finish(lambda: remove(self.folder))

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[Checkout]:
        async with self._lock:
            current = self._cloned()
            await finish(current.clone.tidy)
            yield current

    def _cloned(self) -> Checkout:
        if not self._current:
            raise WorkspaceError("No repository is cloned yet. Call `clone_repo` first.")
        return self._current

    def _repository(self) -> Repository:
        return find_repository(self._cloned().state.origin.url, self.repositories)

    def _host_of(self, repository: Repository) -> CodeHost | None:
        return self._host if self._host and self._host.serves(repository.address) else None

    def _clone_at(self, generation: int) -> Clone:
        return Clone(self.folder / f"clone-{generation}", self._sandbox, self._limits)
