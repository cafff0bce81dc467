"""What a CEL expression reads and how its cost grows, learnt from its tokens.

The evaluator shows no syntax tree, so these facts come from the text, which it has already parsed.
"""

import re
from difflib import get_close_matches
from typing import NamedTuple

from msgspec import Struct

from haltwire.kernel.verdicts import Io, Situation

VARIABLES = ("tool", "args", "sideEffect", "model", "prompt", "result", "io", "run")
MATCHER = "matches_"
"""Stands in for `matches`, which would compile its pattern again on every evaluation."""

_FUNCTIONS = (
    *("contains", "startsWith", "endsWith", "matches", "size", "has"),
    *("int", "uint", "double", "string", "type", "timestamp", "duration"),
)
_FIELDS = {"io": Io.__struct_fields__, "run": Situation.__struct_fields__}
_LOOPS = ("all", "exists", "exists_one", "map", "filter")
_WORDS = (
    *("true", "false", "null", "in"),
    *("bool", "int", "uint", "double", "string", "list", "map"),
)
_TEXT = re.compile(r"""[rR]?['"]""")
_TOKEN = re.compile(
    r"""//[^\n]*
    | [bB]?(?: [rR](?P<raw>'{3}|"{3}|'|").*?(?P=raw)
             | (?P<quote>'{3}|"{3}|'|")(?:\\.|[^\\])*?(?P=quote) )
    | \w+ | \S""",
    re.VERBOSE | re.DOTALL,
)


class Read(NamedTuple):
    variable: str
    field: str
    """Empty if the whole variable is used."""


class Survey(Struct, frozen=True):
    source: str
    """With each `matches(PATTERN)` rewritten to `matches_(INDEX)[0]`."""
    patterns: tuple[str, ...]
    """Each as the CEL literal that spells it."""
    reads: frozenset[Read]
    degree: int
    """How many times over the length of a list multiplies the cost of reading the input."""


class _Loop(Struct):
    variable: str
    depth: int
    kind: str
    rereads: bool = False

    @property
    def degree(self) -> int:
        """`map` and `filter` copy the list that they are building at every step."""
        return 1 + self.rereads if self.kind == "map" else self.rereads or self.kind == "filter"


def tokens_of(source: str) -> list[str]:
    """A text is one token, with its quotes. Comments are left out."""
    return [match[0] for match in _found(source)]


def _found(source: str) -> list[re.Match[str]]:
    return [match for match in _TOKEN.finditer(source) if not match[0].startswith("//")]


def survey(source: str) -> Survey:
    """Raises `ValueError` for a name that no evaluation could resolve."""
    found = _found(source)
    tokens = [*(match[0] for match in found), "", "", ""]
    reads: set[Read] = set()
    patterns: list[str] = []
    loops: list[_Loop] = []
    nests: list[list[_Loop]] = []
    rewritten, copied, depth = "", 0, 0
    for index, token in enumerate(tokens):
        depth += (token == "(") - (token == ")")
        if loops and depth < loops[-1].depth and token == ")":
            loops.pop()
        if not token.isidentifier() or token == "in":
            continue
        before, after = tokens[index - 1], tokens[index + 1 : index + 4]
        if after[0] == "(" and token in _LOOPS:
            loops.append(_Loop(after[1], depth + 1, token))
            nests.append(loops.copy())
        elif after[0] == "(" and token == "matches":
            if before != "." or not _TEXT.match(after[1]) or after[2] != ")":
                raise ValueError('`matches` takes a fixed pattern. Write `TEXT.matches("PATTERN")`')
            rewritten += f"{source[copied : found[index].start()]}{MATCHER}({len(patterns)})[0]"
            copied = found[index + 3].end()
            patterns.append(after[1])
        elif after[0] == "(":
            _require(token, (*_FUNCTIONS, *_LOOPS), "function")
        elif before != "." and (read := _resolve(token, after, loops)):
            reads.add(read)
    degree = max((sum(loop.degree for loop in nest) for nest in nests), default=0)
    return Survey(rewritten + source[copied:], tuple(patterns), frozenset(reads), degree)


def _resolve(name: str, after: list[str], loops: list[_Loop]) -> Read | None:
    """Also notes each loop that reads the name from outside itself, and so again at every step."""
    bound = [loop.variable for loop in loops]
    if name in _WORDS and name not in bound:
        return None
    for loop in reversed(loops):
        if loop.variable == name:
            return None
        loop.rereads = True
    _require(name, VARIABLES, "variable")
    field = after[1] if name in ("args", *_FIELDS) and after[0] == "." and after[2] != "(" else ""
    if name in _FIELDS and field:
        _require(field, _FIELDS[name], f"field of `{name}`")
    return Read(name, field)


def _require(name: str, known: tuple[str, ...], kind: str) -> None:
    if name not in known:
        close = get_close_matches(name, known, n=1)
        remedy = f"Write `{close[0]}`, or another" if close else "Use one"
        raise ValueError(f"`{name}` is not a {kind}. {remedy} of: {', '.join(known)}")
