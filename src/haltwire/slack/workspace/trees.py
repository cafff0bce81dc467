"""The working tree as a git tree, made in a repository that commands cannot touch.

`git add` is not used: it would run git inside a nested repository, under that one's config.
"""

import asyncio
import os
import stat
from collections.abc import Iterable, Iterator
from functools import cache

from haltwire.slack.workspace.clone import SUBMODULE, Clone
from haltwire.slack.workspace.git import Git
from haltwire.slack.workspace.paths import is_gits


async def visible_tree(clone: Clone, base_commit: str) -> str:
    """What `git add -A` would stage: tracked files, and new ones that are not ignored."""
    # Only the base knows which plain files stand for links, and which folders for submodules.
    await clone.core("read-tree", "--reset", base_commit)
    return await _write_tree(clone, clone.core, ())


async def snapshot(clone: Clone, written: Iterable[str]) -> str:
    """The same files byte for byte, and those in `written` even if they are ignored.

    Otherwise a line in .gitignore would hide the model's code from whoever approves running it.
    """
    return await _write_tree(clone, clone.snapshots, written)


def names_in(listing: bytes) -> list[bytes]:
    return listing.split(b"\0")[:-1]


async def _write_tree(clone: Clone, git: Git, extra: Iterable[str]) -> str:
    listing = await clone.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    indexed = await git("ls-files", "-z", "--stage")
    gone, present = await asyncio.to_thread(_compare, bytes(clone.tree), listing, extra, indexed)
    if gone:
        await git("update-index", "-z", "--force-remove", "--stdin", stdin=gone)
    await git("update-index", "-z", "--add", "--remove", "--replace", "--stdin", stdin=present)
    return (await git("write-tree")).decode().strip()


def _compare(
    root: bytes, listing: bytes, extra: Iterable[str], indexed: bytes
) -> tuple[bytes, bytes]:
    """The paths to drop from the index, and the paths to bring up to date in it."""

    @cache
    def is_plain(folder: bytes) -> bool:
        inside = folder == root or folder.startswith(root + b"/")
        return inside and os.path.realpath(folder) == folder

    files, submodules = set(), set()
    pending = [*names_in(listing), *map(os.fsencode, extra)]
    while pending:
        name = pending.pop().rstrip(b"/")
        path = os.path.join(root, name)
        if is_gits(os.fsdecode(name)) or not is_plain(os.path.dirname(path)):
            continue
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISDIR(mode):  # A submodule or a nested repository: its files count as any.
                children = os.listdir(path)
                pending += [os.path.join(name, child) for child in children]
                submodules.add(name)
            elif stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and os.access(path, os.R_OK)):
                files.add(name)
        except OSError:
            continue
    entries = (entry.split(b"\t", 1) for entry in names_in(indexed))
    gone = (
        name
        for details, name in entries
        if name not in (submodules if details.startswith(SUBMODULE) else files)
    )
    return b"".join(_terminated(gone)), b"".join(_terminated(sorted(files)))


def _terminated(names: Iterable[bytes]) -> Iterator[bytes]:
    return (name + b"\0" for name in names)
