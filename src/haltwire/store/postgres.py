"""PostgreSQL: one database, shared by any number of machines."""

import math
import re
import time
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from xxhash import xxh3_64_intdigest

from haltwire.kernel.errors import SetupError
from haltwire.store.connection import LOCK_TIMEOUT_S, MIGRATION_LOCK, Row, StoreDown

Result = TypeVar("Result")

SCHEMA = "haltwire"
"""A schema of its own lets haltwire share a database with tables of the same names."""

ANSWER_TIMEOUT_S = 10
"""A hung server or pooler keeps its sockets alive, so TCP's own timeouts never notice it."""

# A connection string can override these.
_DEFAULTS: dict[str, str | int | None] = {
    "application_name": "haltwire",
    "connect_timeout": 3,
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}

# The idle timeout frees the locks of a process that froze in mid-transaction, before those who
# wait for them give up.
_SESSION = f"""
    SET search_path = {SCHEMA};
    SET lock_timeout = '{LOCK_TIMEOUT_S}s';
    SET idle_in_transaction_session_timeout = '{LOCK_TIMEOUT_S - 1}s';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""


class _Impatient(psycopg.Connection[Row]):
    """psycopg waits for an answer for ever, which would cost a thread and block our exit."""

    timeout_s: float = ANSWER_TIMEOUT_S

    def wait(self, gen: PQGen[Result], *args: Any, **kwargs: Any) -> Result:
        return super().wait(self._within_timeout(gen), *args, **kwargs)

    def _within_timeout(self, exchange: PQGen[Result]) -> PQGen[Result]:
        give_up = time.monotonic() + self.timeout_s
        try:
            awaited = next(exchange)
            while (ready := (yield awaited)) or time.monotonic() < give_up:
                awaited = exchange.send(ready)
        except StopIteration as done:
            result: Result = done.value
            return result
        raise psycopg.OperationalError(f"the server has not answered for {self.timeout_s} s")


class Postgres:
    rows_as_json = "json_agg(json_build_array(%s))::text"
    rows_at_once = 1000  # It takes 65,535 parameters.
    json_member = "(%s::json ->> ?::text)"

    def __init__(self, url: str) -> None:
        try:
            options = _DEFAULTS | conninfo_to_dict(url) | {"client_encoding": "UTF8"}
        except psycopg.ProgrammingError:  # Its text can quote the password.
            raise SetupError(
                "HALTWIRE_DATABASE_URL is not a PostgreSQL connection string. Write it as "
                "postgresql://user:password@host/database, with special characters escaped by %."
            ) from None
        try:
            self._db = _Impatient.connect(make_conninfo("", **options), autocommit=True)
        except psycopg.Error as error:
            raise _down(error) from error
        self._cursor = psycopg.RawCursor(self._db)
        try:
            self.execute(_SESSION)
            if self.execute("SELECT current_schema()") == [(None,)]:
                self.begin([SCHEMA])
                self.execute(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA}")
                self.commit()
        except StoreDown:
            self.close()
            raise

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        try:
            self._cursor.execute(_numbered(sql), parameters or None, prepare=False)
            return self._cursor.fetchall() if self._cursor.rownumber is not None else []
        except (psycopg.IntegrityError, psycopg.DataError):
            raise
        except psycopg.Error as error:
            raise _down(error, connection_lost=self._db.closed) from error

    def begin(self, locks: Collection[str]) -> None:
        self._db.timeout_s = math.inf if MIGRATION_LOCK in locks else ANSWER_TIMEOUT_S
        # Advisory locks also cover rows that do not exist yet. Taken in order, they cannot
        # deadlock, and each later statement sees all that their last holder committed.
        keys = sorted({xxh3_64_intdigest(name.encode()) >> 1 for name in locks})
        self.execute(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT count(pg_advisory_xact_lock(key)) "
            f"FROM unnest('{{{','.join(map(str, keys))}}}'::bigint[]) AS key"
        )

    def begin_snapshot(self) -> None:
        self._db.timeout_s = math.inf
        self.execute(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
            "SET LOCAL idle_in_transaction_session_timeout = 0; SELECT 1"
        )

    def commit(self) -> None:
        self.execute("COMMIT")

    def has_table(self, name: str) -> bool:
        sql = "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = ?"
        return bool(self.execute(sql, [SCHEMA, name]))

    def tidy(self) -> None:
        """Autovacuum does it."""

    def scrub(self) -> bool:
        """Dead rows, the log and its archives are the server's to clear."""
        return True

    def close(self) -> None:
        self._db.close()


def place_of(url: str) -> str:
    """Which database a connection string leads to, whatever its password and options."""
    options = conninfo_to_dict(url)
    return f"{options.get('host', '')}/{options.get('dbname', '')}"


@lru_cache(maxsize=256)
def _numbered(sql: str) -> bytes:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).encode()


def _down(error: psycopg.Error, *, connection_lost: bool = False) -> StoreDown:
    cause = " ".join(str(error).partition("\n")[0].split())
    return StoreDown(f"PostgreSQL: {cause}", connection_lost=connection_lost)
