"""One clone on disk, and who may write each part of it.

    tree/           the files, and in `.git` the agent's own repository
    home/           the home folder of approved commands
    core.git/       what diffs are made in and pushes leave from
    snapshots.git/  the tree as it was at each hash and checkpoint, byte for byte

Commands never see the last two. Since they can write `tree/.git`, it is only read in the sandbox.
"""

import asyncio
import fnmatch
import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.git import (
    NO_PROGRAMS,
    Git,
    git_program,
    hardened,
    output_of,
    reaching,
)
from haltwire.slack.workspace.hosts import CodeHost
from haltwire.slack.workspace.limits import Limits
from haltwire.slack.workspace.processes import Launch
from haltwire.slack.workspace.repositories import Repository
from haltwire.slack.workspace.results import Head, Origin
from haltwire.slack.workspace.sandbox import SYSTEM_PATH, Access, Job, Sandbox, Unsandboxed
from haltwire.slack.workspace.watching import watch_size

DEPTH = 50
SUBMODULE = b"160000"
"""The mode that git gives one."""

_HEAD = ("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")


class Clone:
    def __init__(self, folder: Path, sandbox: Sandbox, limits: Limits) -> None:
        self.folder, self.sandbox, self.limits = folder, sandbox, limits
        self.tree, self.home = folder / "tree", folder / "home"
        self.core = Git(folder / "core.git", self.tree)
        self.snapshots = Git(folder / "snapshots.git", self.tree)
        self.may_hold_pipes = True
        """Whether a command may have written since they were last removed."""

    async def create(
        self, repository: Repository, ref: str | None, host: CodeHost | None
    ) -> tuple[Origin, tuple[str, ...]]:
        """Also returns the commits that came with it as branches and tags."""
        argv = [git_program(), "clone", "--quiet", "--no-local", f"--depth={DEPTH}", "--template="]
        argv += ["--no-recurse-submodules", "--config=core.symlinks=false"]
        argv += [f"--branch={ref}"] if ref else []
        remote, environment = await reach(repository, host, write=False)
        await asyncio.to_thread(self.folder.parent.mkdir, 0o700, parents=True, exist_ok=True)
        await asyncio.to_thread(self.home.mkdir, parents=True)
        await output_of(
            Launch([*argv, "--", remote, "tree"], environment, self.folder, tethered=True),
            "clone",
            timeout_s=self.limits.transfer_timeout_s,
            watches=[lambda _: watch_size([self.tree], self.limits.quota_bytes)],
        )
        await asyncio.to_thread(self._lay_out)
        try:
            head = _parse_head(await self.core(*_HEAD))
        except WorkspaceError:
            raise WorkspaceError("The repository has no commit on that branch yet.") from None
        # Or a rollback would remove a submodule's empty folder, which reads as deleting it.
        entries = (await self.core("ls-files", "-z", "--stage")).split(b"\0")
        submodules = b"".join(entry + b"\0" for entry in entries if entry.startswith(SUBMODULE))
        await self.snapshots("update-index", "-z", "--index-info", stdin=submodules)
        tips = await self.core("rev-list", "--no-walk", "--all")
        branch = head.branch or ref or head.commit
        origin = Origin(repository.url, repository.address.name, branch, head.commit)
        return origin, tuple(tips.decode().split())

    def _lay_out(self) -> None:
        own, core, snapshots = self.tree / ".git", self.core.folder, self.snapshots.folder
        shutil.copytree(own, core)
        for folder in (own / "hooks", snapshots / "refs"):
            folder.mkdir(parents=True)
        for path, text in {
            # Or a line in .gitattributes could hide a file's changes from its reviewers.
            core / "info/attributes": "* !diff",
            snapshots / "info/attributes": "* -text -ident -filter -working-tree-encoding",
            snapshots / "objects/info/alternates": "../../core.git/objects",
            snapshots / "HEAD": "ref: refs/heads/none",
            snapshots / "config": (core / "config").read_text() + "[core]\nsymlinks = true",
        }.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")

    async def git(
        self, *arguments: str, access: Access = Access.READ, stdin: bytes | None = None
    ) -> bytes:
        """Run git on the agent's own repository."""
        # Diffs must work where commands cannot. No sandboxed command can have written the config.
        sandbox = Unsandboxed() if await self.sandbox.probe() else self.sandbox
        program = shutil.which("git", path=SYSTEM_PATH) or git_program()
        environment = hardened() | NO_PROGRAMS
        job = Job([program, *arguments], environment, self.tree, access, self.limits, is_git=True)
        async with sandbox.prepare(job) as launch:
            return await output_of(launch, arguments[0], stdin=stdin)

    async def head(self) -> Head:
        return _parse_head(await self.git(*_HEAD))

    def tidy(self) -> None:
        """Remove what would hold git up. Only call it while nothing is running."""
        if self.may_hold_pipes:
            _remove_pipes(self.tree)
            self.may_hold_pipes = False
        self._remove_locks()

    def _remove_locks(self) -> None:
        """Those that a killed git leaves."""
        for folder in (self.tree / ".git", self.core.folder, self.snapshots.folder):
            for parent, folders, names in os.walk(folder):  # It follows no link.
                if parent == str(folder):
                    folders[:] = {"refs"}.intersection(folders)
                for name in fnmatch.filter(names, "*.lock"):
                    with suppress(OSError):
                        Path(parent, name).unlink()


def _remove_pipes(tree: Path) -> None:
    """Git stores none, and waits for ever on one that is named like `.gitattributes`."""
    for parent, _, names in os.walk(tree):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if stat.S_ISFIFO(path.lstat().st_mode):
                    path.parent.chmod(path.parent.stat().st_mode | stat.S_IWUSR)
                    path.unlink()


def _parse_head(output: bytes) -> Head:
    commit, name, *_ = output.decode(errors="replace").split("\n")
    return Head(None if name == "HEAD" else name.removeprefix("refs/heads/"), commit)


def check_ref(ref: str | None) -> str | None:
    if ref and not re.fullmatch(r"\w[\w.+@#/=-]{0,254}", ref):
        raise WorkspaceError("`ref` must be the name of a branch or a tag, such as `main`.")
    return ref


async def reach(
    repository: Repository, host: CodeHost | None, *, write: bool
) -> tuple[str, dict[str, str]]:
    """The remote to give git, and the environment that lets git in."""
    remote = await asyncio.to_thread(_locate, repository)
    secret = await host.authorization(repository.address, remote, write=write) if host else None
    return remote, reaching(remote, secret)


def _locate(repository: Repository) -> str:
    folder = os.path.expanduser(repository.remote or "")
    return os.path.abspath(folder) if os.path.isdir(folder) else repository.source


def remove(folder: Path) -> None:
    """Delete a folder, even where a command has left parts of it read-only, as Go does."""
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
    if folder.exists():
        shutil.rmtree(folder)
