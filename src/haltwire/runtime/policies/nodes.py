"""YAML as a tree of text with line numbers. Nothing here guesses what type a value is."""

import re
from collections.abc import Iterator
from typing import Any

import yaml
from msgspec import Struct

MAX_DEPTH = 32
MAX_VALUES = 100_000
"""Counting what an alias stands for each time that it is used."""

_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")
_CURLY_QUOTES = tuple("\u2018\u2019\u201c\u201d\u201e")
_QUOTE_IT = "Put the whole value in single quotes"
_NO_BREAK_SPACE = "This line has a no-break space. Type an ordinary one."


class Flaw(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Node(Struct):
    line: int
    value: "str | list[Node] | list[tuple[Node, Node]]"
    kind: str = "text"
    """`text`, `list` or `mapping`."""
    bare: bool = False
    """Text without quotes."""
    size: int = 1
    height: int = 1

    @property
    def is_null(self) -> bool:
        return self.bare and str(self.value).lower() in ("", "~", "null")


def parse(text: str) -> Node | None:
    """None if there is nothing but comments. Raises `Flaw`."""
    events = yaml.parse(text, yaml.CBaseLoader)
    try:
        documents = [
            _Composer(events).node(next(events), 1)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        raise _syntax_flaw(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise Flaw(line, "There is a control character. Save the file as UTF-8 text.") from None
    documents = [document for document in documents if not document.is_null]
    if len(documents) > 1:
        raise Flaw(documents[1].line, "A second document starts here. Remove the `---` above it.")
    return documents[0] if documents else None


class _Composer:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, Node] = {}

    def node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Flaw(line, f"YAML reads `*{event.anchor}` as an alias. {_QUOTE_IT}.")
            node = self._anchors[event.anchor]
            _check_depth(line, depth + node.height - 1)
            return node
        _check_depth(line, depth)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            # Left to YAML, `when: ! x` would lose its negation without a word.
            raise Flaw(line, f"YAML reads a leading `!` as a tag. {_QUOTE_IT}.")
        if isinstance(event, yaml.ScalarEvent):
            bare = not (event.style or (event.tag or "").endswith("str"))
            if bare and event.value.startswith(_CURLY_QUOTES):
                # They would become part of a tool's name, and its rule would never match.
                raise Flaw(line, "This value is in curly quotes. Type straight ones.")
            if bare and event.value != event.value.strip("\N{NO-BREAK SPACE}"):
                # It is no indentation to YAML, so the key would fall out of its mapping.
                raise Flaw(line, _NO_BREAK_SPACE)
            node = Node(line, event.value, bare=bare, size=1 + len(event.value) // 100)
        else:
            node = self._collection(event, line, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _collection(self, start: Any, line: int, depth: int) -> Node:
        children: list[Node] = []
        size = height = 1
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            children.append(child := self.node(event, depth + 1))
            size, height = size + child.size, max(height, child.height + 1)
            if size > MAX_VALUES:
                cause = f"There are over {MAX_VALUES:,} values, with aliases spelt out. Use fewer."
                raise Flaw(event.start_mark.line + 1, cause)
        if isinstance(start, yaml.SequenceStartEvent):
            return Node(line, children, "list", size=size, height=height)
        pairs = list(zip(children[::2], children[1::2], strict=True))
        return Node(line, pairs, "mapping", size=size, height=height)


def _check_depth(line: int, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Flaw(line, f"This is nested more than {MAX_DEPTH} deep. Flatten it.")


def _syntax_flaw(error: yaml.MarkedYAMLError, text: str) -> Flaw:
    lines = text.rstrip().split("\n")
    found = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    if re.match(r" *\t", lines[found]):
        return Flaw(found + 1, "This line is indented with a tab. Indent with spaces.")
    if lines[found].startswith("```"):
        return Flaw(found + 1, "This is a Markdown fence. Remove it, and the one at the end.")
    for index in range(max(found - 1, 0), found + 1):
        if "\N{NO-BREAK SPACE}" in lines[index]:
            return Flaw(index + 1, _NO_BREAK_SPACE)
    cause = error.problem
    if re.search("escape|hexdecimal", cause or ""):
        problem = "In double quotes, YAML reads a backslash as an escape"
        return Flaw(found + 1, f"{problem}. {_QUOTE_IT}, or double each backslash.")
    if error.context_mark and error.context_mark.line < found:
        cause = f"{cause}, {error.context} from line {error.context_mark.line + 1}"
    return Flaw(
        found + 1,
        f"This is not YAML ({cause}). Check the indentation and brackets, and put single quotes "
        'round a value that starts with `*`, `!` or `"`, or holds `: `.',
    )
