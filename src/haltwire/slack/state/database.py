"""The sessions' file, held by one process at a time.

It is used from the event loop and never awaited, so nothing can happen between a look at the state
and the change that follows from it.
"""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from msgspec import json

from haltwire.kernel.errors import SetupError
from haltwire.store.connection import Row, StoreDown
from haltwire.store.migrate import migrate
from haltwire.store.sqlite import Sqlite

FILE = "sessions.db"
MIGRATIONS = Path(__file__).with_name("migrations")

T = TypeVar("T")


class Database:
    def __init__(self, connection: Sqlite) -> None:
        self._connection = connection
        self._in_transaction = False

    def execute(self, sql: str, *parameters: object) -> list[Row]:
        return self._connection.execute(sql, parameters)

    def load(self, kind: type[T], sql: str, *parameters: object) -> list[T]:
        """The first column of each row, decoded."""
        return [json.decode(row[0], type=kind) for row in self._connection.execute(sql, parameters)]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One inside another joins it. Never await in one."""
        if self._in_transaction:
            yield
            return
        self._connection.begin(())
        self._in_transaction = True
        try:
            yield
            self._connection.commit()
        except BaseException:
            with suppress(StoreDown):  # After some faults, SQLite has rolled back by itself.
                self.execute("ROLLBACK")
            raise
        finally:
            self._in_transaction = False


def stored(value: object) -> str:
    return json.encode(value).decode()


@contextmanager
def open_database(folder: Path) -> Iterator[Database]:
    """The lock is the lease on every session: it ends when its holder does, however that dies."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        lock = stack.enter_context((folder / "lock").open("w"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError(
                f"Another `haltwire slack serve` is using {folder}. Stop it first: two would share "
                "Slack's events, and each would miss half of every conversation."
            ) from None
        connection = stack.enter_context(closing(Sqlite(folder / FILE)))
        migrate(connection, MIGRATIONS)
        yield Database(connection)
