"""A database as SQL text, which can be reviewed, and which SQLite and PostgreSQL both take."""

import sqlite3
from contextlib import closing


def tables(db):
    """Of a SQLite database."""
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    return [name for (name,) in db.execute(query)]


def dump(database, file):
    with closing(sqlite3.connect(database)) as db:
        empty = [name for name in tables(db) if not db.execute(f"SELECT * FROM {name}").fetchone()]
        assert not empty, f"Nothing was written to {', '.join(empty)}. Add that to the story."
        file.write_text("".join(f"{statement}\n" for statement in db.iterdump()), "utf-8")


def restore(file, database):
    database.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(database)) as db:
        db.executescript(file.read_text("utf-8"))


def as_before(now, before):
    """`now`, less the fields that have been added since."""
    if isinstance(now, dict) and isinstance(before, dict):
        return {name: as_before(now[name], before[name]) for name in now.keys() & before.keys()}
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return list(map(as_before, now, before))
    return now
