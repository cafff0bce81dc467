"""Real git repositories to clone, and short ways to use a workspace."""

import os
import subprocess

import psutil

URL = "https://github.com/acme/shop"


def git(folder, *arguments):
    """Git as a developer would run it: with none of the workspace's precautions."""
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    return subprocess.run(
        ["git", *identity, *arguments],
        cwd=folder,
        env={"PATH": os.environ["PATH"]},
        check=True,
        capture_output=True,
        text=True,
    ).stdout.strip()


def commit(folder, files):
    """Make a commit, in a new repository if need be."""
    if not (folder / ".git").exists():
        folder.mkdir(exist_ok=True)
        git(folder, "init", "--initial-branch=main", "--template=")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--message", "Work")
    return folder


def tree_of(workspace):
    return max(workspace.folder.glob("clone-*")) / "tree"


async def run(workspace, command, directory=None):
    """With approval, whether or not it is needed."""
    return await workspace.run(await workspace.classify(command, directory), approved=True)


async def succeed(workspace, *commands):
    for command in commands:
        result = await run(workspace, command)
        assert result.exit_code == 0, str(result)
    return result.stdout


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
