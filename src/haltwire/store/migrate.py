"""Bring a database up to this release: numbered SQL files, forward only, each applied once."""

from pathlib import Path

from haltwire.kernel.errors import SetupError
from haltwire.store.connection import MIGRATION_LOCK, Connection

MIGRATIONS = Path(__file__).with_name("migrations")


def migrate(db: Connection, folder: Path = MIGRATIONS) -> None:
    """Safe to call from many processes at once. In a file, `;` ends each statement's last line."""
    if not _pending(db, scripts := _scripts(folder)):
        return  # The usual case takes no lock, so a busy or full database can still be read.
    db.begin([MIGRATION_LOCK])
    db.execute("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)")
    applied = _version(db)
    for version, script in enumerate(_pending(db, scripts), start=applied + 1):
        for statement in script.read_text("utf-8").split(";\n"):
            if statement.strip():
                db.execute(statement)
        db.execute("INSERT INTO migrations (version) VALUES (?)", [version])
    db.commit()


def is_current(db: Connection) -> bool:
    return not _pending(db, _scripts(MIGRATIONS))


def _scripts(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.sql"))


def _pending(db: Connection, scripts: list[Path]) -> list[Path]:
    applied = _version(db) if db.has_table("migrations") else 0
    if applied > len(scripts):
        raise SetupError(
            f"The ledger is at schema version {applied}, and this release of haltwire knows "
            f"versions up to {len(scripts)}. It was left untouched. Upgrade haltwire."
        )
    return scripts[applied:]


def _version(db: Connection) -> int:
    return db.execute("SELECT max(version) FROM migrations")[0][0] or 0
