"""A clone together with what is remembered of it: writes, hashes, checkpoints and pushes."""

import asyncio
import os
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TypeVar

from msgspec.structs import replace

from haltwire.slack.workspace import delivery, diffs, files, trees
from haltwire.slack.workspace.clone import Clone
from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.hosts import CodeHost
from haltwire.slack.workspace.repositories import Repository
from haltwire.slack.workspace.results import Checkpoint, Diff, Patch, Proposal, PullRequest
from haltwire.slack.workspace.running import Runner
from haltwire.slack.workspace.sandbox import Access
from haltwire.slack.workspace.state import State, save

T = TypeVar("T")

MAX_CHECKPOINTS = 200


async def finish(work: Callable[[], T]) -> T:
    """Do blocking work in a thread. A cancel waits for it, so no write lands after a stop."""
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(task)
    finally:
        await asyncio.wait([task])


class Checkout:
    def __init__(self, clone: Clone, state: State) -> None:
        self.clone, self.state = clone, state
        self.runner = Runner(clone)

    async def remember(self, state: State) -> None:
        def store() -> None:
            save(self.clone.folder.parent, state)
            self.state = state

        await finish(store)

    async def take_first_checkpoint(self) -> None:
        """Not saved yet, since saving is what makes this the workspace's clone."""
        await finish(self.clone.tidy)
        first = Checkpoint(1, "the fresh clone", await self.tree_hash(), await self.clone.head())
        self.state = replace(self.state, first_hash=first.tree_hash, checkpoints=(first,))

    async def prepare_write(self, path: str, growth_bytes: int) -> PurePosixPath:
        target = await asyncio.to_thread(files.writable, self.clone.tree, path)
        await self.runner.reserve(growth_bytes)
        if str(target) not in self.state.written:
            written = {**self.state.written, str(target): await self._keep_if_ignored(target)}
            await self.remember(replace(self.state, written=written))
        return target

    async def _keep_if_ignored(self, target: PurePosixPath) -> str | None:
        """No checkpoint so far holds an ignored file, so a rollback would delete it."""
        path = self.clone.tree / target
        if not await asyncio.to_thread(os.path.isfile, path):
            return None
        ignored = ("ls-files", "--others", "--ignored", "--exclude-standard")
        if not await self.clone.git(*ignored, "--", f":(literal){target}"):
            return None
        blob = await self.clone.snapshots("hash-object", "-w", "--no-filters", "--", str(target))
        executable = await asyncio.to_thread(os.access, path, os.X_OK)
        return f"{100755 if executable else 100644} {blob.decode().strip()}"

    async def diff(self) -> Diff:
        clone, base = self.clone, self.state.origin.base_commit
        tree = await trees.visible_tree(clone, base)
        return await diffs.diff(clone.core, base, tree, clone.limits.diff_bytes)

    async def tree_hash(self) -> str:
        return await trees.snapshot(self.clone, self.state.written)

    async def changed_since(self, tree_hash: str | None) -> tuple[str, ...]:
        git, old = self.clone.snapshots, self.state.first_hash
        # A hash from a clone that has since been replaced is unknown here.
        if tree_hash and delivery.OBJECT_ID.fullmatch(tree_hash):
            found = await git("cat-file", "--batch-check", stdin=f"{tree_hash}\n".encode())
            old = tree_hash if b" tree " in found else old
        new = await self.tree_hash()
        listing = await git("diff-tree", "-r", "-z", "--name-only", old, new, "--")
        return tuple(name.decode(errors="replace") for name in trees.names_in(listing))

    async def checkpoint(self, label: str) -> Checkpoint:
        tree_hash, head = await self.tree_hash(), await self.clone.head()
        earlier, position = self.state.checkpoints, self.state.position
        for last in earlier:
            if (last.number, last.tree_hash, last.head) == (position, tree_hash, head):
                return last
        made = Checkpoint(earlier[-1].number + 1, label, tree_hash, head, position)
        kept = (*earlier, made)[-MAX_CHECKPOINTS:]
        await self.remember(replace(self.state, checkpoints=kept, position=made.number))
        return made

    async def rollback(self, number: int | None) -> Checkpoint:
        earlier = {checkpoint.number: checkpoint for checkpoint in self.state.checkpoints}
        if number is not None and number not in earlier:
            raise WorkspaceError(
                f"There is no checkpoint {number}. Choose from {min(earlier)} to {max(earlier)}."
            )
        present = await self.checkpoint("before a rollback")
        target = earlier.get(number or present.parent or 0)
        if target is None:
            raise WorkspaceError("There is no earlier checkpoint, so nothing was rolled back.")
        target = replace(target, tree_hash=await self._restore_files(target.tree_hash))
        # The branch goes back too, or a pull request would still carry the undone commits.
        branch, commit = target.head.branch, target.head.commit
        steps: list[tuple[str, ...]] = [("update-ref", "--no-deref", "HEAD", commit)]
        if branch:
            ref = f"refs/heads/{branch}"
            steps = [("update-ref", ref, commit), ("symbolic-ref", "HEAD", ref)]
        for step in (*steps, ("reset", "--quiet")):  # It also forgets a merge in progress.
            await self.clone.git(*step, access=Access.GIT)
        kept = tuple(target if c.number == target.number else c for c in self.state.checkpoints)
        await self.remember(replace(self.state, checkpoints=kept, position=target.number))
        return target

    async def _restore_files(self, tree_hash: str) -> str:
        """Returns the hash afterwards, which also counts ignored files written since."""
        git = self.clone.snapshots
        await git("read-tree", "--reset", "-u", tree_hash)
        restored = set(map(os.fsdecode, trees.names_in(await git("ls-files", "-z"))))
        for path, original in self.state.written.items():
            if original and path not in restored:
                await git(
                    "update-index", "--add", "--replace", "--cacheinfo", *original.split(), path
                )
                await git("checkout-index", "--force", "--", path)
        return await self.tree_hash()

    async def is_unpushed(self) -> bool:
        return await delivery.is_unpushed(self.clone, self.state.origin, self.state.pushed)

    async def is_untouched(self) -> bool:
        """Git knows nothing of the work in a checkpoint, or in an ignored file."""
        state = self.state
        return not (state.written or len(state.checkpoints) > 1 or await self.is_unpushed())

    async def deliver(
        self,
        proposal: Proposal,
        repository: Repository,
        host: CodeHost | None,
        title: str,
        body: str,
        on_push: Callable[[], object],
    ) -> PullRequest | Patch:
        origin, address = self.state.origin, repository.address
        if proposal.origin != origin:
            raise WorkspaceError("The clone was replaced after this was proposed. Propose again.")
        branch = delivery.check(origin, proposal.branch, proposal.commit)
        if not host:
            content = await diffs.patch(self.clone.core, origin.base_commit, proposal.commit)
            return Patch(f"{branch.replace('/', '-')}.patch", content)
        await delivery.push(self.clone, repository, proposal, host)
        on_push()
        await self.remember(replace(self.state, pushed=(*self.state.pushed, proposal.commit)))
        base = origin.base_branch
        try:
            if not await self.clone.core("branch", "--show-current"):
                raise WorkspaceError(f"Its base must be a branch, and {base} is a tag.")
            return await host.propose(address, branch=branch, base=base, title=title, body=body)
        except WorkspaceError as error:
            raise WorkspaceError(
                f"{branch} was pushed, but its pull request was not opened or updated. {error}"
            ) from None
