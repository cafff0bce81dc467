"""What a workspace answers with. Each can be stored as JSON with msgspec.

Their text comes from a repository or a command: redact and escape it before it is shown.
"""

from typing import Literal

from msgspec import Struct


class Origin(Struct, frozen=True):
    """Where a clone came from."""

    url: str
    """As the operator listed it."""
    name: str
    """Such as `acme/shop`."""
    base_branch: str
    base_commit: str


class Head(Struct, frozen=True):
    branch: str | None
    """None when no branch is checked out."""
    commit: str


class Excerpt(Struct, frozen=True):
    """Lines of a file, counted from 1. As a string, it is worded for the model."""

    path: str
    text: str
    start_line: int
    end_line: int
    total_lines: int
    next_line: int | None = None
    """Where to go on, if the range was cut short."""
    partial: bool = False
    """The only line was itself too long to give whole."""

    def __str__(self) -> str:
        if not self.total_lines:
            return f"{self.path} is empty."
        heading = f"{self.path}, lines {self.start_line}-{self.end_line} of {self.total_lines}."
        if self.partial:
            heading += f" Line {self.end_line} is cut after {len(self.text):,} characters."
        if self.next_line:
            heading += f" Cut for length: go on from line {self.next_line}."
        return f"{heading}\n{self.text}"


class CommandResult(Struct, frozen=True):
    """As a string, it is worded for the model."""

    exit_code: int | None
    """None if the command was stopped at a limit."""
    stdout: str
    stderr: str
    stopped: str = ""
    """The limit that it was stopped at, as a sentence."""
    note: str = ""

    def __str__(self) -> str:
        parts = [self.stopped or f"Exit code {self.exit_code}.", self.note]
        streams = (("stdout", self.stdout), ("stderr", self.stderr))
        parts += [f"{name}:\n{text}" for name, text in streams if text]
        return "\n".join(filter(None, parts))


class Cloned(Struct, frozen=True):
    origin: Origin
    guidance: str | None
    """The repository's AGENTS.md."""
    setup: CommandResult | None
    """How the operator's setup command went, if there is one."""


class FileChange(Struct, frozen=True):
    path: str
    added: int
    removed: int
    binary: bool = False


class Diff(Struct, frozen=True):
    """From the base commit to the working tree. With no `files`, nothing has changed."""

    text: str
    """Whole files only, within the cap."""
    files: tuple[FileChange, ...]
    omitted: tuple[str, ...] = ()
    """The files that `text` had no room for."""
    patch: bytes | None = None
    """All of it, for `git apply`. Only set when files were omitted."""


class Checkpoint(Struct, frozen=True):
    number: int
    label: str
    tree_hash: str
    head: Head
    parent: int | None = None
    """The checkpoint that the work went on from."""


class Proposal(Struct, frozen=True):
    """What a pull request would hold: the thing that a person approves."""

    origin: Origin
    branch: str
    commit: str
    files: tuple[FileChange, ...]
    uncommitted: bool
    """The working tree has further changes, which would stay behind."""


class PullRequest(Struct, frozen=True, tag=True):
    url: str
    number: int
    outcome: Literal["opened", "updated"]


class Patch(Struct, frozen=True, tag=True):
    """The work as a file for `git apply`, where no code host serves the repository."""

    filename: str
    content: bytes
