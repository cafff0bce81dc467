"""Reads a command's arguments as its program would, against one of the lists in `usages`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_ENTRY = re.compile(r"(.+?)(=PATH|=|\[=\]|)")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*+\"""", re.DOTALL)
_OPERATOR = re.compile(r"[|&;<>`$\n]")


def has_shell_syntax(command: str) -> bool:
    """Whether its writer expects a shell: there is an operator outside quotes."""
    return bool(_OPERATOR.search(_QUOTED.sub("", command.strip())))


class Unlisted(Exception):
    """Something that the lists do not cover. The message says what, for whoever is asked."""


@dataclass
class Arguments:
    options: list[tuple[str, str]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """The values of options that take a path."""

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def take(self, name: str, kind: str, attached: str | None, rest: Iterator[str]) -> None:
        value = next(rest, None) if attached is None and kind.startswith("=") else attached or ""
        if value is None:
            raise Unlisted(f"`{name}` lacks its value.")
        self.options.append((name, value))
        if kind == "=PATH":
            self.paths.append(value)


class Usage:
    def __init__(self, listing: str) -> None:
        entries = map(_ENTRY.fullmatch, listing.split())
        self._kinds = {entry[1]: entry[2] for entry in entries if entry}

    def read(self, words: Sequence[str], *, attached_values: bool = True) -> Arguments:
        """As getopt does, except that a long option must be spelt in full."""
        found, rest = Arguments(), iter(words)
        for word in rest:
            if word == "--":
                found.operands += rest
            elif word == "-" or not word.startswith("-"):
                found.operands.append(word)
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                kind = self._kind(name)
                if equals and not kind:
                    raise Unlisted(f"`{name}` is not known to take a value.")
                found.take(name, kind, value if equals else None, rest)
            elif not (word[1:].isdecimal() and "-NUMBER" in self._kinds):
                for end, letter in enumerate(word[1:], start=2):
                    kind = self._kind(f"-{letter}")
                    attached = word[end:] if kind else ""
                    if attached and not attached_values:
                        raise Unlisted(f"`{word}` can be read in more than one way.")
                    found.take(f"-{letter}", kind, attached or None, rest)
                    if kind:
                        break
        return found

    def read_expression(self, words: Sequence[str]) -> Arguments:
        """As `find` does: each option is a whole word."""
        found, rest = Arguments(), iter(words)
        for word in rest:
            if word in self._kinds or word.startswith("-"):
                found.take(word, self._kind(word), None, rest)
            else:
                found.operands.append(word)
        return found

    def _kind(self, name: str) -> str:
        if name not in self._kinds:
            raise Unlisted(f"`{name}` is not among the options that run without approval.")
        return self._kinds[name]
