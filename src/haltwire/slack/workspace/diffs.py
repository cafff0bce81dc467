"""Differences between two trees, as a list of files, as text to read and as a patch."""

import asyncio
import re
from itertools import groupby

from haltwire.slack.workspace.git import Git
from haltwire.slack.workspace.results import Diff, FileChange
from haltwire.slack.workspace.trees import names_in

_COMPARE = ("diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv")
_FILE_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)


async def changes(git: Git, old: str, new: str) -> tuple[FileChange, ...]:
    fields = iter(names_in(await git(*_COMPARE, "--numstat", "-z", old, new, "--")))
    found = []
    for field in fields:
        added, removed, name = field.split(b"\t", 2)
        if not name:  # A rename: the old name follows, then the new.
            _, name = next(fields), next(fields)
        path = name.decode(errors="replace")
        binary = added == b"-"
        counts = (0, 0) if binary else (int(added), int(removed))
        found.append(FileChange(path, *counts, binary))
    return tuple(found)


async def patch(git: Git, old: str, new: str) -> bytes:
    return await git(*_COMPARE, "--patch", "--binary", old, new, "--")


async def diff(git: Git, old: str, new: str, most_bytes: int) -> Diff:
    files = await changes(git, old, new)
    if not files:
        return Diff("", ())
    whole = await git(*_COMPARE, "--patch", old, new, "--")
    text, omitted = await asyncio.to_thread(_fit, whole, files, most_bytes)
    return Diff(text, files, omitted, await patch(git, old, new) if omitted else None)


def _fit(whole: bytes, files: tuple[FileChange, ...], room: int) -> tuple[str, tuple[str, ...]]:
    kept, omitted = [], []
    # A file that became a link has two sections, under the same first line.
    sections = groupby(_FILE_START.split(whole)[1:], key=lambda part: part[: part.index(b"\n")])
    for file, (_, parts) in zip(files, sections, strict=True):
        text = b"".join(parts).decode(errors="replace")
        size = len(text.encode())
        if size > room:
            omitted.append(file.path)
        else:
            kept.append(text)
            room -= size
    return "".join(kept), tuple(omitted)
