"""Decides when a command must interrupt a person. Whatever is not recognised asks.

The sandbox is the boundary, not this: a command that is wrongly taken for a read still finds the
clone read-only. A command is split once, and that argv is what is judged, shown and run.
"""

import posixpath
import re
import shlex
from collections.abc import Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from itertools import dropwhile
from pathlib import Path

from msgspec import Struct

from haltwire.slack.workspace import usages
from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.options import Arguments, Unlisted, Usage, has_shell_syntax
from haltwire.slack.workspace.paths import NOT_TEXT, resolve
from haltwire.slack.workspace.repositories import Repository

MAX_COMMAND_CHARACTERS = 8000
NO_SHELL = (
    "There is no shell: operators, `$` and globs were passed on as plain text. Run one program "
    "at a time, and use `directory` in place of `cd`."
)

_ASSIGNMENT = re.compile(r"[^=]*=")  # As `env` sees it.
_GIT_OPTIONS_WITH_VALUES = ("-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env")


class Kind(StrEnum):
    READ = "read"
    LOCAL_GIT = "local_git"
    PREAPPROVED = "preapproved"
    ASK = "ask"


class Command(Struct, frozen=True):
    """A command that may run, at once or with approval."""

    source: str
    """As the model wrote it."""
    argv: tuple[str, ...]
    directory: str
    """Relative to the clone, with links resolved."""
    kind: Kind
    reason: str
    sandboxed: bool = True
    note: str = ""
    """For the model, with the result."""

    @property
    def needs_approval(self) -> bool:
        return self.kind is Kind.ASK

    @property
    def is_arbitrary(self) -> bool:
        """Whether it is none of those that the lists cover, and so may do anything."""
        return self.kind in (Kind.ASK, Kind.PREAPPROVED)

    @property
    def text(self) -> str:
        """For a person to read: quoted so that each word's bounds are plain."""
        return shlex.join(self.argv)

    @property
    def is_git(self) -> bool:
        return _without_assignments(self.argv)[:1] == ["git"]


def classify(
    text: str, directory: str, tree: Path, repository: Repository, *, sandboxed: bool = True
) -> Command:
    """Raises `WorkspaceError` for a command that may not run at all. Blocks, to follow links."""
    argv = _split(text)
    _check_not_refused(_without_assignments(argv), repository.deny)
    start = str(resolve(tree, directory))
    if not (tree / start).is_dir():
        raise WorkspaceError(f"{directory!r} is not a folder in the clone.")
    try:
        kind, paths = _recognise(argv)
        for path in paths:
            resolve(tree, path, start)
        reason = "It only reads the clone." if kind is Kind.READ else "It is a local git step."
    except Unlisted as unlisted:
        kind, reason = Kind.ASK, str(unlisted)
    except WorkspaceError:
        kind, reason = Kind.ASK, "It names a path outside the clone."
    if kind is Kind.ASK and any(_covers(rule, argv) for rule in repository.preapproved):
        kind, reason = Kind.PREAPPROVED, "An operator has approved it for this repository."
    if not sandboxed:
        kind, reason = Kind.ASK, "There is no sandbox: it can reach this machine and its network."
    note = NO_SHELL if has_shell_syntax(text) else ""
    return Command(text, tuple(argv), start, kind, reason, sandboxed, note)


def _split(text: str) -> list[str]:
    if len(text) > MAX_COMMAND_CHARACTERS:
        raise WorkspaceError(
            f"The command is longer than {MAX_COMMAND_CHARACTERS:,} characters. Put it in a file."
        )
    if NOT_TEXT.search(text):
        raise WorkspaceError("The command holds a NUL or a lone surrogate. Remove it.")
    try:
        argv = shlex.split(text)
    except ValueError as error:
        raise WorkspaceError(f"The command cannot be split into words: {error}.") from None
    if not any(_without_assignments(argv)[:1]):
        raise WorkspaceError("The command names no program. Give one, such as `ls`.")
    return argv


def _without_assignments(argv: Sequence[str]) -> list[str]:
    return list(dropwhile(_ASSIGNMENT.match, argv))


def _check_not_refused(argv: Sequence[str], deny: Sequence[str]) -> None:
    program, words = posixpath.basename(argv[0]), argv[1:]
    if program == "git" and _git_subcommand(words) == "push":
        raise WorkspaceError("`git push` is never run. Use `open_pull_request` to deliver work.")
    for rule in deny:
        name, *needed = shlex.split(rule)
        if fnmatchcase(program, posixpath.basename(name)) and all(
            any(fnmatchcase(word, pattern) for word in words) for pattern in needed
        ):
            raise WorkspaceError(f"An operator's rule forbids this command: `{rule}`.")


def _git_subcommand(words: Sequence[str]) -> str | None:
    rest = iter(words)
    for word in rest:
        if word in _GIT_OPTIONS_WITH_VALUES:
            next(rest, None)
        elif not word.startswith("-"):
            return word
    return None


def _covers(rule: str, argv: list[str]) -> bool:
    *start, last = shlex.split(rule)
    return argv[: len(start)] == start if last == "*" else argv == [*start, last]


def _recognise(argv: Sequence[str]) -> tuple[Kind, list[str]]:
    """The kind of a command that needs no approval, provided that the paths are in the clone."""
    program, words = argv[0], argv[1:]
    if program == "git":
        kind, found = _recognise_git(words)
        return kind, found.operands
    if program == "find":
        found = Usage(usages.FIND).read_expression(words)
    elif program in usages.PROGRAMS:
        # `tree -Io x f` gives x to -I and f to -o.
        found = Usage(usages.PROGRAMS[program]).read(words, attached_values=program != "tree")
    else:
        raise Unlisted("It is not among the programs that run without approval.")
    if program == "tail" and any(operand.startswith("+") for operand in found.operands):
        raise Unlisted("`tail` reads a word that starts with `+` as options.")
    has_pattern = found.has("-e", "--regexp", "-f", "--file", "--files")
    skipped = program in ("grep", "rg") and not has_pattern
    return Kind.READ, found.operands[skipped:] + found.paths


def _recognise_git(words: Sequence[str]) -> tuple[Kind, Arguments]:
    name = words[0] if words else ""
    listing = usages.GIT_READING.get(name) or usages.GIT_LOCAL.get(name)
    if not listing:
        raise Unlisted("It is not among the git commands that run without approval.")
    found = Usage(listing).read(words[1:])
    if name == "commit":
        if not found.has("-m", "--message"):
            raise Unlisted("A commit without `-m` would start an editor.")
        return Kind.LOCAL_GIT, found
    for option, value in found.options:
        # Git reads its options in several passes, and an early one may take such a value for one.
        if value.startswith("-") and value in words:
            raise Unlisted(f"The value of `{option}` looks like an option.")
        if option in ("--format", "--pretty", "--sort") and re.search("%[-+ ]?G|signature", value):
            raise Unlisted("Checking signatures starts another program.")
    if name == "branch" and found.operands and not found.has("-l", "--list"):
        if found.options:
            raise Unlisted("It neither lists branches nor plainly creates one.")
        return Kind.LOCAL_GIT, found
    return Kind.LOCAL_GIT if name in usages.GIT_LOCAL else Kind.READ, found
