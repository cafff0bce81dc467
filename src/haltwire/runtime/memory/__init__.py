"""The user's own notes, as agents see them: read on every request, and never written.

Messages go to agents, so none holds a path of this machine.
"""

import os
import posixpath
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from msgspec import UNSET, structs

from haltwire.kernel.errors import Refused
from haltwire.runtime.memory.folder import Folder, check_path
from haltwire.runtime.memory.notes import FORMATS, HEAD_CHARACTERS, format_of, headline
from haltwire.wire.memory import MemoryEntry, MemoryFile

MAX_FILE_MIB = 4
MAX_FILE_BYTES = MAX_FILE_MIB * 2**20


class Memory:
    """It blocks on the disk, and holds no state, so any thread may call it."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def search(self, namespace: str, query: str) -> list[MemoryEntry]:
        """Every file below the namespace that holds `query`, in any letter case."""
        folder, base, wanted = Folder(self._root), _base(namespace), _folded(query)
        found = []
        for name in filter(format_of, folder.walk(base)):
            try:
                with folder.open(posixpath.join(base, name)) as file:
                    text = _mended(file.read(MAX_FILE_BYTES if query else HEAD_CHARACTERS))
                    entry = _entry(namespace, name, file, text)
            except (OSError, Refused):
                continue  # One bad file must not hide the others.
            # The description is part of the text, and so is any title that the name is not.
            if not query or wanted in _folded(name) or wanted in _folded(text):
                found.append(entry)
        return found

    def read(self, namespace: str, name: str) -> MemoryFile:
        """The extension may be left off the name."""
        folder, base, name = Folder(self._root), _base(namespace), check_path("name", name)
        for candidate in _spellings(name):
            try:
                with folder.open(posixpath.join(base, candidate)) as file:
                    text = file.read(MAX_FILE_BYTES + 1)
                    entry = _entry(namespace, candidate, file, text)
            except FileNotFoundError:
                continue
            except OSError as error:
                raise _unusable(candidate, f"cannot be read: {error.strerror}") from None
            if max(entry.size, len(text)) > MAX_FILE_BYTES:
                raise _unusable(candidate, f"is larger than {MAX_FILE_MIB} MiB. Split it")
            if "\0" in text or text != _mended(text):
                raise _unusable(candidate, "is not UTF-8, or holds a NUL. Save it as UTF-8 text")
            entry.description = entry.description or ""
            return MemoryFile(**structs.asdict(entry), content=text)
        where = f" in the namespace {namespace!r}" if namespace else ""
        raise Refused(
            "not_found",
            f"There is no memory file {name!r}{where}. Check the name against the listing, which "
            f"holds the files that end in {', '.join(FORMATS)}.",
        )


def _base(namespace: str) -> str:
    if ".." in namespace.split("/"):
        raise Refused("bad_request", "`namespace` must not hold `..`. Name the folder directly.")
    return check_path("namespace", namespace)


def _spellings(name: str) -> Iterator[str]:
    if format_of(name):
        yield name
    else:
        yield from (name + ending for ending in (*FORMATS, *map(str.upper, FORMATS)))


def _entry(namespace: str, name: str, file: TextIO, text: str) -> MemoryEntry:
    status = os.fstat(file.fileno())
    title, description = headline(name, text)
    return MemoryEntry(
        namespace=namespace,
        name=name,
        title=title,
        description=description or UNSET,
        format=format_of(name) or "text",
        size=status.st_size,
        mod_time=datetime.fromtimestamp(status.st_mtime, UTC),
    )


def _mended(text: str) -> str:
    """With `?` for each byte that was not UTF-8."""
    return text.encode(errors="replace").decode()


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _unusable(name: str, problem: str) -> Refused:
    return Refused("bad_request", f"The memory file {name!r} {problem}.")
