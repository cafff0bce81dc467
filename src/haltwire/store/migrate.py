"""Bring a database up to this release: numbered SQL files, forward only, each applied once."""

from pathlib import Path

from haltwire.kernel.errors import SetupError
from haltwire.store.connection import MIGRATION_LOCK, Connection

MIGRATIONS = Path(__file__).with_name("migrations")


def migrate(db: Connection, folder: Path = MIGRATIONS) -> None:
    """Safe to call from many processes at once. In a file, `;` ends each statement's last line."""
    scripts = sorted(folder.glob("*.sql"))
    if db.has_table("migrations") and _version(db) == len(scripts):
        return  # The usual case takes no lock, so a busy or full database can still be read.
    db.begin([MIGRATION_LOCK])
    db.execute("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)")
    applied = _version(db)
    if applied > len(scripts):
        raise SetupError(
            f"The ledger is at schema version {applied}, and this release of haltwire knows "
            f"versions up to {len(scripts)}. It was left untouched. Upgrade haltwire."
        )
    for version, script in enumerate(scripts[applied:], start=applied + 1):
        for statement in script.read_text("utf-8").split(";\n"):
            if statement.strip():
                db.execute(statement)
        db.execute("INSERT INTO migrations (version) VALUES (?)", [version])
    db.commit()


def _version(db: Connection) -> int:
    return db.execute("SELECT max(version) FROM migrations")[0][0] or 0
