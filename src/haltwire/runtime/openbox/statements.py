"""What an SQL text does. A client sends only its first word, which says little of the rest.

Where a word could be a verb or a name, it is taken for a verb.
"""

import re
from collections.abc import Iterator

_PREFIXES = ("WITH", "EXPLAIN")
_CHANGES = {
    *("INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "TRUNCATE", "CREATE", "ALTER", "DROP"),
    *("GRANT", "REVOKE", "EXEC", "EXECUTE"),
}
_AFTER_LOCK = ("", ")", "OF", "NOWAIT", "WAIT", "SKIP", "LIMIT", "OFFSET", "FOR")
_KEY_ACTIONS = ("CASCADE", "RESTRICT", "SET", "NO", "CURRENT_TIMESTAMP")


def _tokens(skipped: str, word: str = r"[\w$]+") -> re.Pattern[str]:
    """`skipped` is quotes and line comments. One left open runs to the end, and is read once."""
    number = r"0[xX][0-9a-fA-F]* | [0-9]+\.?[0-9]*(?:[eE][0-9]*)?"
    return re.compile(rf"{skipped} | (?P<word>{number}|{word}|/\*|[;.(),])", re.VERBOSE | re.DOTALL)


_QUOTES = r"""--[^\n]* | '[^']*'? | "[^"]*"? """
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_NEXT_LINE = r"'[ \t\f]*+(?:--[^\n\r]*+)?[\n\r](?:\s|--[^\n\r]*+)*+'"
"""PostgreSQL joins two strings that a line break parts, and the second keeps the first's `E`."""
_POSTGRES = _tokens(
    rf"""--[^\n\r]* | [eE]'(?:\\.|''|{_NEXT_LINE}|[^'\\])*+'? | {_QUOTES}
    | (?P<tag>\$(?:[{_LETTER}][0-9{_LETTER}]*+)?\$).*?(?:(?P=tag)|\Z)""",
    word=rf"[0-9${_LETTER}]+",
)
_MYSQL = _tokens(
    r"""/\*M?!\d* | (?:--(?=[\x00-\x20])|\#)[^\n]*
    | '(?:\\.|[^'\\])*+'? | "(?:\\.|[^"\\])*+"? | `[^`]*`?"""
)
_SQLITE = _tokens(
    # A parameter's name can end in brackets, with a quote or a semicolon between them.
    rf"""{_QUOTES} | `[^`]*`? | \[[^\]]*\]? | \ufeff
    | [$@:#](?:[0-9${_LETTER}]|::)++(?:\([^\t-\r )]*\)?)?""",
    word=rf"[0-9${_LETTER}]+",
)
_TOKENS = {
    "postgresql": _POSTGRES,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "sqlite": _SQLITE,
    "mssql": _tokens(rf"--[^\n\r]* | {_QUOTES} | \[(?:\]\]|[^\]])*+\]?"),
    "oracle": _tokens(
        rf"""[nN]?[qQ]'(?:\[.*?(?:\]'|\Z) | \(.*?(?:\)'|\Z) | \{{.*?(?:\}}'|\Z) | <.*?(?:>'|\Z)
        | (?P<mark>.).*?(?:(?P=mark)'|\Z)) | {_QUOTES}"""
    ),
}
_NESTS_COMMENTS = ("postgresql", "mssql")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_COMMENT_END = re.compile(r"\*/")


def operations_in(text: str, system: str) -> list[str]:
    """The verb of each statement, and of each change inside it, in capitals and once each.

    A text for an unknown system is read as each of the known ones would read it.
    """
    systems = [system] if system in _TOKENS else ["postgresql", "mysql", "sqlite"]
    statements = (words for each in systems for words in _statements(text, each))
    return list(dict.fromkeys(verb for words in statements for verb in _verbs(words)))


def _statements(text: str, system: str) -> Iterator[list[str]]:
    words: list[str] = []
    position = 0
    while token := _TOKENS[system].search(text, position):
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
    if not words:
        return []
    inner = zip(words, words[1:], [*words[2:], ""], strict=False)
    changes = [word for before, word, after in inner if _is_change(before, word, after)]
    verbs = (changes or ["SELECT"]) if words[0] in _PREFIXES else [words[0], *changes]
    fills_a_table = "SELECT" in verbs and "INTO" in words
    return [*verbs, "INSERT"] if fills_a_table else verbs


def _is_change(before: str, word: str, after: str) -> bool:
    if word not in _CHANGES or before == "." or (before, word) == ("SHOW", "CREATE"):
        return False
    if word in ("MERGE", "REPLACE"):
        return after == "INTO"
    if word in ("INSERT", "TRUNCATE"):
        return after != "(" or before == "THEN"  # MySQL has functions of these names.
    is_lock = word == "UPDATE" and before in ("FOR", "KEY") and after in _AFTER_LOCK
    return not (is_lock or (before == "ON" and after in _KEY_ACTIONS))
