"""The memory folder, from which no path and no link leads out."""

import errno
import os
import posixpath
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from haltwire.kernel.errors import Refused
from haltwire.runtime.memory.notes import format_of

MAX_PATH_CHARACTERS = 1024

# A surrogate stands for a byte of a file's name that is not UTF-8, which JSON cannot carry.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_ABSENT = (errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)


def check_path(field: str, text: str) -> str:
    """The path in its plainest form. It must stay below where it starts."""
    if len(text) > MAX_PATH_CHARACTERS or _NOT_TEXT.search(text):
        problem = f"must be UTF-8 text of up to {MAX_PATH_CHARACTERS:,} characters, with no NUL"
        raise Refused("bad_request", f"`{field}` {problem}.")
    path = posixpath.normpath(text)
    if path.split("/")[0] in ("", ".."):
        problem = "must be a relative path that does not climb out with `..`"
        raise Refused("bad_request", f"`{field}` {problem}. Give it as the listing does.")
    return path


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = Path(os.path.realpath(root))

    def walk(self, base: str) -> Iterator[str]:
        """What lies below `base`, in name order. Links to folders are not entered: they loop."""
        top = self._root / self._resolve(base)
        pending = _children(top, "")
        while pending:
            name, is_folder = pending.pop()
            if is_folder:
                pending += _children(top, f"{name}/")
            else:
                yield name

    def open(self, path: str) -> TextIO:
        """Raises `FileNotFoundError` for all that is not a plain file of a known format.

        The text has no byte-order mark, and each line ends in LF. A byte that is not UTF-8 reads
        as a surrogate.
        """
        target = self._resolve(path)
        if not format_of(target.name):  # A link called notes.md may point at .env.
            raise FileNotFoundError
        try:
            return open(
                target, encoding="utf-8-sig", errors="surrogateescape", opener=self._descend
            )
        except OSError as error:
            if error.errno in _ABSENT:
                raise FileNotFoundError from None
            raise

    def _resolve(self, path: str) -> Path:
        try:
            return Path(os.path.realpath(self._root / path)).relative_to(self._root)
        except (ValueError, RecursionError, OSError):
            raise Refused(
                "bad_request",
                f"{posixpath.normpath(path)!r} follows a link that does not end inside the memory "
                "folder. Put a copy there in its place.",
            ) from None

    def _descend(self, path: str, flags: int) -> int:
        """A folder at a time, so that a link swapped in since `_resolve` is not followed."""
        target, flags = Path(path), flags | os.O_NOFOLLOW | os.O_NONBLOCK
        with ExitStack() as opened:
            parent = None
            for folder in (str(self._root), *target.parent.parts):
                parent = os.open(folder, flags | os.O_DIRECTORY, dir_fd=parent)
                opened.close()
                opened.callback(os.close, parent)
            if not stat.S_ISREG(os.lstat(target.name, dir_fd=parent).st_mode):
                raise FileNotFoundError
            return os.open(target.name, flags, dir_fd=parent)


def _children(top: Path, prefix: str) -> list[tuple[str, bool]]:
    """Each name, and whether it is a folder; the first in name order comes last."""
    try:
        with os.scandir(top / prefix) as entries:
            found = [(prefix + e.name, e.is_dir(follow_symlinks=False)) for e in entries]
    except OSError:
        return []
    return sorted((child for child in found if not _NOT_TEXT.search(child[0])), reverse=True)
