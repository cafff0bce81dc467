"""How work leaves a clone: one named commit, to an `agent/` branch, and never by force."""

import re
from collections.abc import Iterable
from dataclasses import replace

from haltwire.slack.workspace import diffs
from haltwire.slack.workspace.clone import Clone, reach
from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.hosts import CodeHost
from haltwire.slack.workspace.repositories import Repository
from haltwire.slack.workspace.results import Origin, Proposal
from haltwire.slack.workspace.trees import visible_tree

OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_BRANCH = re.compile(r"agent(/\w[\w.+-]*)+", re.ASCII)


async def propose(clone: Clone, origin: Origin) -> Proposal:
    head = await clone.head()
    branch = check(origin, head.branch or "", head.commit)
    # Copied as a pack and checked on arrival, so the core never opens the agent's repository.
    wanted = f"{head.commit}\n^{origin.base_commit}\n".encode()
    pack = await clone.git("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted)
    await clone.core("unpack-objects", "-q", "--strict", stdin=pack)
    files = await diffs.changes(clone.core, origin.base_commit, head.commit)
    if not files:
        raise WorkspaceError(f"{branch} has no committed changes. Commit the work first.")
    return Proposal(origin, branch, head.commit, files, await _is_uncommitted(clone, origin))


def check(origin: Origin, branch: str, commit: str) -> str:
    if not _BRANCH.fullmatch(branch) or branch == origin.base_branch:
        raise WorkspaceError(
            "Work is only delivered from a new branch named like `agent/fix-login`. "
            "Make one with `git switch -c`."
        )
    if not OBJECT_ID.fullmatch(commit):
        raise WorkspaceError("The commit to deliver must be named by its full hash.")
    return branch


async def push(clone: Clone, repository: Repository, proposal: Proposal, host: CodeHost) -> None:
    remote, environment = await reach(repository, host, write=True)
    git = replace(clone.core, environment=environment)
    refspec = f"{proposal.commit}:refs/heads/{proposal.branch}"
    try:
        await git(
            "push", "--quiet", "--", remote, refspec, timeout_s=clone.limits.transfer_timeout_s
        )
    except WorkspaceError as error:
        if "[rejected]" not in str(error):
            raise
        raise WorkspaceError(
            f"The remote's {proposal.branch} has commits that this one lacks, and a push is never "
            "forced. Make a branch with another name, and deliver that."
        ) from None


async def is_unpushed(clone: Clone, origin: Origin, pushed: Iterable[str]) -> bool:
    """Counts every branch and the stash, not only what is checked out."""
    safe = "".join(f"^{commit}\n" for commit in pushed).encode()
    ahead = await clone.git("rev-list", "-1", "--all", "--stdin", stdin=safe)
    return bool(ahead) or await _is_uncommitted(clone, origin)


async def _is_uncommitted(clone: Clone, origin: Origin) -> bool:
    committed = await clone.git("rev-parse", "--verify", "HEAD^{tree}")
    return committed.decode().strip() != await visible_tree(clone, origin.base_commit)
