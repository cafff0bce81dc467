"""Paths that stay inside the clone.

Links are resolved first, and the result is then opened a folder at a time without following any.
A link that is swapped in between the two makes the open fail.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from haltwire.slack.workspace.errors import WorkspaceError

_MAX_CHARACTERS = 1024
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:")
# NTFS drops trailing dots and spaces, gives `.git` a short name, and has streams after a colon.
_GIT_FOLDER = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.DOTALL)
NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def resolve(root: Path, path: str, start: str = ".") -> PurePosixPath:
    """Where `path`, taken from the folder `start`, really is below `root`."""
    if len(path) > _MAX_CHARACTERS or NOT_TEXT.search(path):
        raise WorkspaceError(
            f"A path must be text of up to {_MAX_CHARACTERS:,} characters, no NUL."
        )
    if _ABSOLUTE.match(path):
        raise WorkspaceError(f"{path!r} is absolute. Give a path relative to the clone.")
    if posixpath.normpath(posixpath.join(start, path.replace("\\", "/"))).split("/")[0] == "..":
        raise WorkspaceError(f"{path!r} climbs out of the clone. Give a path inside it.")
    try:
        real = os.path.realpath(root / start / path)
        if os.path.realpath(real) != real:  # At a loop it gives up, and leaves later links as is.
            raise ValueError
        return PurePosixPath(real).relative_to(root)
    except (ValueError, OSError, RecursionError):
        raise WorkspaceError(f"{path!r} follows a link that leads out of the clone.") from None


def is_gits(path: str) -> bool:
    """As any file system might read it. Git tracks no such path, so no hash or diff shows one."""
    return any(map(_GIT_FOLDER.fullmatch, re.split(r"[/\\]", path.casefold())))


@contextmanager
def parent_of(root: Path, target: PurePosixPath, *, create: bool = False) -> Iterator[int]:
    """A descriptor of the folder that holds `target`."""
    flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
    with ExitStack() as descriptors:
        descriptors.callback(os.close, folder := os.open(root, flags))
        for name in target.parent.parts:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            descriptors.callback(os.close, folder := os.open(name, flags, dir_fd=folder))
        yield folder
