"""A model's markdown and a client's SQL, and how the time to read any text grows."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from random import Random
from time import process_time

from fuzz.mutating import phrase
from haltwire.kernel.redaction import mask_secrets
from haltwire.runtime.openbox.statements import operations_in
from haltwire.slack.text import decode, escape, one_line, reply_parts
from haltwire.slack.workspace.options import has_shell_syntax

MARKDOWN = (
    *"<>@#!|[]():&\\`~*_/ \n\r\t\0\u200b\u202e\ud800",
    *("<@U1>", "<!here>", "<!subteam^S1>", "U1", "here", "channel", "everyone", "--", "a"),
    *("```", "~~~", "\n```\n", "\n  ```", "https://a.b", "](", "&#64;", "&lt;"),
)
PING = re.compile(r"<[@#]\w|<!(?:here|channel|everyone|subteam)|@(?:here|channel|everyone)", re.I)

SQL_NOISE = (
    *"'\"`[]();.,\\$#@:\n\r \ufeff€",
    *("--", "/*", "*/", "''", " key ", " for ", "1.", "e", "$a$", "$a(", "replace", " AS "),
)
STATEMENTS = (
    "SELECT {} 1 {} AS {} a",
    "SELECT '{}', \"{}\" /*{}*/",
    "{} DELETE {} FROM t {}",
    "WITH c AS (SELECT {} 1 {}) {} DELETE FROM t",
    "WITH c AS (SELECT 1{}) {} UPDATE t SET a = 1 {}",
    "WITH c AS (SELECT {} 1) {} INSERT INTO t VALUES (1) {}",
)
WRITES = {
    sqlite3.SQLITE_DELETE: "DELETE",
    sqlite3.SQLITE_UPDATE: "UPDATE",
    sqlite3.SQLITE_INSERT: "INSERT",
}

READERS: dict[str, Callable[[str], object]] = {
    "reply_parts": reply_parts,
    "decode": decode,
    "escape": escape,
    "has_shell_syntax": has_shell_syntax,
    "mask_secrets": mask_secrets,
    **{
        name: partial(operations_in, system=name)
        for name in ("postgresql", "mysql", "mssql", "oracle", "")
    },
}


def markdown(random: Random) -> tuple[str, int]:
    return "".join(phrase(random, MARKDOWN, 24)), random.randint(32, 60)


def check_markdown(case: tuple[str, int]) -> None:
    text, limit = case
    for part in reply_parts(text, limit):
        assert len(part) <= limit and part.encode()
        assert not PING.search(part)
        assert len(re.findall("^```", part, re.MULTILINE)) % 2 == 0
    assert not PING.search(one_line(text, limit))
    assert "<" not in escape(text)


def sql(random: Random) -> str:
    def noise() -> str:
        return "".join(phrase(random, SQL_NOISE, 3)) * (random.random() < 0.4)

    return ";".join(
        each.format(noise(), noise(), noise()) for each in phrase(random, STATEMENTS, 2)
    )


def check_sql(text: str) -> None:
    """SQLite itself says what the text does."""
    asked: set[str] = set()

    def authorize(action: int, *_: object) -> int:
        asked.update([WRITES[action]] if action in WRITES else ())
        return sqlite3.SQLITE_OK

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE t (a)")
        db.set_authorizer(authorize)
        try:
            db.executescript(text)
        except sqlite3.Error:
            return
    assert asked <= set(operations_in(text, "sqlite"))


def repeated(random: Random) -> tuple[str, str, str]:
    words = random.choice((MARKDOWN, SQL_NOISE))
    start, unit = ("".join(phrase(random, words, 3)) for _ in range(2))
    return random.choice(list(READERS)), start, unit


def check_growth(case: tuple[str, str, str]) -> None:
    name, start, unit = case

    def cost_s(characters: int) -> float:
        text, began = start + unit * (characters // len(unit)), process_time()
        READERS[name](text)
        return process_time() - began

    assert cost_s(8000) < 0.02 or cost_s(32_000) < 8 * cost_s(8000)
