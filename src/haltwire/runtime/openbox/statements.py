"""What an SQL text does. A client sends only its first word, which a comment or `WITH` hides."""

import re
from collections.abc import Iterator

_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE")
_PREFIXES = ("WITH", "EXPLAIN")
_LOCKS_OR_NAMES = ("FOR", "KEY", ".")

# Quotes and line comments. One that is left open runs to the end, so nothing is read twice.
_STANDARD = r"""--[^\n]* | '[^']*'? | "[^"]*"? """
_BRACKETS = rf"{_STANDARD} | `[^`]*`? | \[[^\]]*\]?"
_POSTGRES = rf"""--[^\n\r]* | [eE]'(?:\\.|''|[^'\\])*+'? | {_STANDARD}
    | (?P<tag>\$(?:[^\W\d]\w*+)?\$).*?(?:(?P=tag)|\Z)"""
_MYSQL = r"""/\*M?!\d* | (?:--(?=\s)|\#)[^\n]*
    | '(?:\\.|[^'\\])*+'? | "(?:\\.|[^"\\])*+"? | `[^`]*`?"""
_SKIPPED = {
    "postgresql": _POSTGRES,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "sqlite": _BRACKETS,
    "mssql": _BRACKETS,
}
_NESTS_COMMENTS = ("postgresql", "mssql")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_COMMENT_END = re.compile(r"\*/")


def operations_in(text: str, system: str) -> list[str]:
    """The verb of each statement in capitals, and of each write inside a `WITH`, once each."""
    verbs = (verb for words in _statements(text, system) for verb in _verbs(words))
    return list(dict.fromkeys(verbs))


def _statements(text: str, system: str) -> Iterator[list[str]]:
    skipped = _SKIPPED.get(system, _STANDARD)
    tokens = re.compile(rf"{skipped} | (?P<word>[\w$]+|/\*|[;.(])", re.VERBOSE | re.DOTALL)
    words: list[str] = []
    position = 0
    while token := tokens.search(text, position):
        word, position = token["word"], token.end()
        if word == "/*":
            position = _past_comment(text, position, system)
        elif word == ";":
            yield words
            words = []
        elif word and (words or word != "("):
            words.append(word.upper())
    yield words


def _past_comment(text: str, start: int, system: str) -> int:
    edges, depth = _COMMENT_EDGE if system in _NESTS_COMMENTS else _COMMENT_END, 1
    for edge in edges.finditer(text, start):
        if not (depth := depth + (1 if edge[0] == "/*" else -1)):
            return edge.end()
    return len(text)


def _verbs(words: list[str]) -> list[str]:
    if not words or words[0] not in _PREFIXES:
        return words[:1]
    writes = [
        word
        for before, word, after in zip(words, words[1:], [*words[2:], ""], strict=False)
        if word in _WRITES and before not in _LOCKS_OR_NAMES and (word, after) != ("REPLACE", "(")
    ]
    return writes or ["SELECT"]
