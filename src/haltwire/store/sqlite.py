"""SQLite: one file in WAL mode, shared by the processes of one machine."""

import sqlite3
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from haltwire.store.connection import LOCK_TIMEOUT_S, Row, StoreDown

LOCK_POLL_S = 0.0005
CHECKPOINT_PAGES = 8000
CACHE_KIB = 512
"""Each commit empties every reader's cache, and malloc keeps what was freed for that thread."""


class Sqlite:
    rows_as_json = "json_group_array(json_array(%s))"
    rows_at_once = 32  # Each count of rows leaves a prepared statement of that size in memory.
    json_member = "json_extract(%s, '$.' || ?)"

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            # SQLite's own wait for a lock backs off to 100 ms, which starves a process under
            # load, so it is switched off in favour of the short even poll in `execute`.
            self._db = sqlite3.connect(
                path,
                timeout=0,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=512,
            )
        except sqlite3.Error as error:
            raise StoreDown(f"{path.name}: {error}") from error
        try:
            self.execute("PRAGMA journal_mode = WAL")
            self.execute("PRAGMA synchronous = FULL")
            self.execute("PRAGMA fullfsync = ON")  # macOS's plain fsync stops at the drive's cache.
            self.execute("PRAGMA secure_delete = ON")  # Or free pages would keep erased replies.
            self.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
            self.execute(f"PRAGMA cache_spill = -{8 * CACHE_KIB}")  # A batch may change more.
            self.execute(f"PRAGMA wal_autocheckpoint = {CHECKPOINT_PAGES}")
        except StoreDown:
            self.close()
            raise

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        give_up = 0.0
        while True:
            try:
                return self._db.execute(sql, parameters).fetchall()
            except (sqlite3.IntegrityError, sqlite3.ProgrammingError, sqlite3.DataError):
                raise
            except sqlite3.DatabaseError as error:
                give_up = give_up or time.monotonic() + LOCK_TIMEOUT_S
                busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not busy or time.monotonic() > give_up:
                    raise StoreDown(f"{self._path.name}: {error}") from error
            time.sleep(LOCK_POLL_S)

    def begin(self, locks: Collection[str]) -> None:
        self.execute("BEGIN IMMEDIATE")  # One writer at a time covers every lock.

    def begin_snapshot(self) -> None:
        self.execute("BEGIN")
        self.execute("SELECT 1 FROM sqlite_master LIMIT 1")  # The first read fixes the moment.

    def commit(self) -> None:
        self.execute("COMMIT")

    def has_table(self, name: str) -> bool:
        return bool(self.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))

    def tidy(self) -> None:
        self.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def scrub(self) -> bool:
        give_up = time.monotonic() + LOCK_TIMEOUT_S
        while is_busy := self.execute("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > give_up:
                break
            time.sleep(10 * LOCK_POLL_S)
        return not is_busy

    def close(self) -> None:
        self._db.close()
