"""Reading, writing and editing files in the clone. These block: call them from a thread."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import islice
from pathlib import Path, PurePosixPath

from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.paths import is_gits, parent_of, resolve
from haltwire.slack.workspace.results import Excerpt

MAX_EXCERPT_CHARACTERS = 20_000
MAX_WRITE_BYTES = 1_000_000
MAX_READ_BYTES = 16_000_000


def read(root: Path, path: str, start_line: int | None, end_line: int | None) -> Excerpt:
    first = 1 if start_line is None else start_line
    if first < 1 or (end_line is not None and end_line < first):
        raise WorkspaceError("Lines count from 1, and `end_line` cannot be before `start_line`.")
    with _explained(path):
        content = _load(root, resolve(root, path))
    total = content.count(b"\n") + (content[-1:] not in (b"", b"\n"))
    if first > max(total, 1):
        raise WorkspaceError(f"{path!r} has only {total} lines.")
    last = min(end_line or total, total)
    lines: list[str] = []
    room, partial = MAX_EXCERPT_CHARACTERS, False
    for raw in islice(BytesIO(content), first - 1, last):
        line = raw.decode(errors="replace")
        if len(line) > room:
            if partial := not lines:
                lines.append(line[:room])
            break
        lines.append(line)
        room -= len(line)
    end = first + len(lines) - 1
    return Excerpt(
        path, "".join(lines), first, end, total, end + 1 if end < last else None, partial
    )


def writable(root: Path, path: str) -> PurePosixPath:
    target = resolve(root, path)
    if is_gits(path) or is_gits(str(target)):
        raise WorkspaceError(f"{path!r} is inside `.git`, which only git commands may change.")
    if not target.name or path.endswith("/"):
        raise WorkspaceError(f"{path!r} names a folder. Give the path of a file.")
    return target


def write(root: Path, target: PurePosixPath, content: str) -> int:
    data = _encode(content)
    with _explained(str(target)):
        replace(root, target, data)
    return len(data)


def edit(root: Path, target: PurePosixPath, old_text: str, new_text: str) -> int:
    """Returns the line at which the change starts."""
    if not old_text:
        raise WorkspaceError("`old_text` is empty. Give the text to replace, or write the file.")
    old, new = _encode(old_text), _encode(new_text)
    with _explained(str(target)):
        content = _load(root, target)
        # Models write LF whatever they have read.
        if b"\r" not in old + new and content.count(b"\r\n") == content.count(b"\n") > 0:
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        at = content.find(old)
        if at < 0 or content.find(old, at + 1) >= 0:
            count = 0 if at < 0 else max(content.count(old), 2)  # `count` skips overlaps.
            remedy = "Include more of the text around it" if count else "Read the file again"
            raise WorkspaceError(
                f"`old_text` occurs {count} times in {str(target)!r}, and must occur exactly "
                f"once. Nothing was changed. {remedy}."
            )
        replace(root, target, content[:at] + new + content[at + len(old) :])
    return content.count(b"\n", 0, at) + 1


def replace(root: Path, target: PurePosixPath, content: bytes) -> None:
    """All of the new content or none of it, with the mode that the file had."""
    with parent_of(root, target, create=True) as folder:
        mode = None
        with suppress(FileNotFoundError):
            mode = _regular(target, os.lstat(target.name, dir_fd=folder)).st_mode & 0o777
        draft = f".writing-{secrets.token_hex(8)}"
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder)
        try:
            with open(descriptor, "wb") as file:
                if mode is not None:
                    os.fchmod(descriptor, mode)
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, target.name, src_dir_fd=folder, dst_dir_fd=folder)
        except OSError:
            os.unlink(draft, dir_fd=folder)
            raise


def _load(root: Path, target: PurePosixPath) -> bytes:
    with parent_of(root, target) as folder:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # Opening a FIFO would wait.
        descriptor = os.open(target.name or ".", flags, dir_fd=folder)
    try:
        _regular(target, os.fstat(descriptor))
        with open(descriptor, "rb", closefd=False) as file:
            content = file.read(MAX_READ_BYTES + 1)
    finally:
        os.close(descriptor)
    if b"\0" in content:
        raise WorkspaceError(f"{str(target)!r} is a binary file, which cannot be used as text.")
    if len(content) > MAX_READ_BYTES:
        raise WorkspaceError(
            f"{str(target)!r} is larger than {MAX_READ_BYTES:,} bytes. Use `head` or `grep` on it."
        )
    return content


def _regular(target: PurePosixPath, status: os.stat_result) -> os.stat_result:
    if stat.S_ISDIR(status.st_mode):
        raise WorkspaceError(f"{str(target)!r} is a folder. Use `ls` to see what is in it.")
    if not stat.S_ISREG(status.st_mode):
        raise WorkspaceError(f"{str(target)!r} is not a regular file.")
    return status


def _encode(text: str) -> bytes:
    try:
        data = text.encode()
    except UnicodeEncodeError:
        raise WorkspaceError("The text holds a lone surrogate, which is not Unicode.") from None
    if len(data) > MAX_WRITE_BYTES:
        raise WorkspaceError(
            f"The text is {len(data):,} bytes, and at most {MAX_WRITE_BYTES:,} can be written at "
            "once. Nothing was changed."
        )
    return data


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WorkspaceError(f"{path!r} cannot be used: {error.strerror}.") from None
