"""What an SQL text does. A client sends only its first word, which a comment or `WITH` hides."""

import re
from collections.abc import Iterator

_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "CREATE")
_PREFIXES = ("WITH", "EXPLAIN")
_BATCH_VERBS = (
    *("INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "ALTER", "DROP", "TRUNCATE"),
    *("EXEC", "EXECUTE", "GRANT", "REVOKE", "DENY"),
)
"""SQL Server needs no semicolon before these, and takes none of them for a name."""

# Quotes and line comments. One that is left open runs to the end, so nothing is read twice.
_STANDARD = r"""--[^\n]* | '[^']*'? | "[^"]*"? """
_BRACKETS = rf"{_STANDARD} | `[^`]*`? | \[[^\]]*\]?"
_MSSQL = rf"""{_STANDARD} | \[(?:[^\]]|\]\])*+\]?"""
_POSTGRES_LETTERS = r"\w\x80-\U0010ffff"
_POSTGRES = rf"""--[^\n\r]* | [eE]'(?:\\.|''|[^'\\])*+'? | {_STANDARD}
    | (?P<tag>\$(?![0-9])[{_POSTGRES_LETTERS}]*+\$).*?(?:(?P=tag)|\Z)"""
_MYSQL = r"""/\*M?!\d* | (?:--(?=\s)|\#)[^\n]*
    | '(?:\\.|[^'\\])*+'? | "(?:\\.|[^"\\])*+"? | `[^`]*`?"""
_SKIPPED = {
    "postgresql": _POSTGRES,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "sqlite": _BRACKETS,
    "mssql": _MSSQL,
}
_NESTS_COMMENTS = ("postgresql", "mssql")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_COMMENT_END = re.compile(r"\*/")


def operations_in(text: str, system: str) -> list[str]:
    """The verb of each statement in capitals, and of each write inside a `WITH`, once each."""
    verbs = (verb for words in _statements(text, system) for verb in _verbs(words, system))
    return list(dict.fromkeys(verbs))


def _statements(text: str, system: str) -> Iterator[list[str]]:
    skipped = _SKIPPED.get(system, _STANDARD)
    letters = _POSTGRES_LETTERS if system == "postgresql" else r"\w"
    tokens = re.compile(rf"{skipped} | (?P<word>[{letters}$]+|/\*|[;.()])", re.VERBOSE | re.DOTALL)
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


def _verbs(words: list[str], system: str) -> list[str]:
    later = _BATCH_VERBS if system == "mssql" else _WRITES
    writes = [word for at, word in enumerate(words) if word in later and _is_verb(words, at)]
    if words and words[0] in _PREFIXES:
        return writes or ["SELECT"]
    return words[:1] + (writes if system == "mssql" else [])


def _is_verb(words: list[str], at: int) -> bool:
    """Not a column's name, a function's, or the kind of a lock."""
    before = ["", "", *words[max(at - 2, 0) : at]][-2:]
    is_lock = before[1] == "FOR" or before == ["NO", "KEY"]
    is_column = before[1] == "." and not before[0].isdecimal()
    return not (is_lock or is_column or words[at : at + 2] == ["REPLACE", "("])
