"""Where commands run. A container runtime would be one more `Sandbox`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from haltwire.slack.workspace.git import pinned
from haltwire.slack.workspace.limits import Limits
from haltwire.slack.workspace.processes import Launch

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


class Access(StrEnum):
    """What a command may write in the clone. Git's config and hooks are never among it."""

    READ = "read"
    TREE = "tree"
    GIT = "git"


@dataclass(frozen=True)
class Job:
    argv: Sequence[str]
    environment: Mapping[str, str]
    tree: Path
    access: Access
    limits: Limits
    directory: str = "."
    is_git: bool = False
    home: Path | None = None
    """A home folder that lasts from one command to the next."""
    mounts: Sequence[str] = ()
    hosts: Sequence[str] = ()
    """What it may reach on the network."""

    def environment_at(self, tree: Path, home: Path) -> dict[str, str]:
        """The whole environment, given where the command sees its folders."""
        git = pinned(tree / ".git", tree) if self.is_git else {}
        return {"PATH": SYSTEM_PATH, "HOME": str(home), **self.environment, **git}


class Sandbox(Protocol):
    @property
    def confines(self) -> bool:
        """If not, every command needs approval, and whoever approves must be told."""

    async def probe(self) -> str | None:
        """Why commands cannot run here, with a remedy, or None if they can."""

    def prepare(self, job: Job) -> AbstractAsyncContextManager[Launch]:
        """How to start the job. Whatever it needs meanwhile lasts as long as the block."""


class Unsandboxed:
    """Commands run as this user, with its files and its network. Only the environment is clean."""

    confines = False

    async def probe(self) -> str | None:
        return None

    @asynccontextmanager
    async def prepare(self, job: Job) -> AsyncIterator[Launch]:
        environment = job.environment_at(job.tree, job.home or Path("/nonexistent"))
        yield Launch(job.argv, environment, job.tree / job.directory, tethered=True)
