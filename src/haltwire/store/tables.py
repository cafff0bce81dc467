"""Kernel values as rows: a table's columns are the fields of its struct.

A whole batch moves in one statement, since each statement costs a round trip to PostgreSQL and,
with SQLite, a hand-over of the interpreter lock.
"""

from collections.abc import Collection
from itertools import chain, starmap
from typing import Generic, TypeVar

from msgspec import Struct, json
from msgspec.structs import astuple

from haltwire.kernel.accounts import Account, Hold, Run
from haltwire.kernel.events import Event
from haltwire.store.connection import Connection

Value = TypeVar("Value", bound=Struct)


class Lease(Struct):
    id: str
    renewed_us: int


class Table(Generic[Value]):
    def __init__(self, name: str, struct: type[Value], *, fixed: Collection[str] | None) -> None:
        """`fixed` are the columns that keep their first value; None if the table only grows."""
        fields = struct.__struct_fields__
        self._name = name
        self._struct = struct
        self._columns = ", ".join(fields)
        self._select = f"SELECT {self._columns} FROM {name} "
        self._insert = f"INSERT INTO {name} ({self._columns}) VALUES "
        self._row = _marks(len(fields))
        self._update = ""
        if fixed is not None:
            changes = (f"{field} = excluded.{field}" for field in fields[1:] if field not in fixed)
            self._update = f" ON CONFLICT (id) DO UPDATE SET {', '.join(changes)}"

    def select(self, db: Connection, clauses: str, *parameters: object) -> list[Value]:
        return list(starmap(self._struct, db.execute(self._select + clauses, parameters)))

    def load(self, db: Connection, ids: Collection[str]) -> list[Value]:
        if not ids:
            return []
        # As one value, because sqlite3 gives up the interpreter lock for each that it fetches.
        select = f"SELECT {db.rows_as_json % self._columns} FROM {self._name}"
        ((rows,),) = db.execute(f"{select} WHERE id IN {_marks(len(ids))}", tuple(ids))
        return list(starmap(self._struct, json.decode(rows or "[]")))

    def save(self, db: Connection, values: Collection[Value]) -> None:
        if values:
            sql = self._insert + ",".join([self._row] * len(values)) + self._update
            db.execute(sql, tuple(chain.from_iterable(map(astuple, values))))

    def delete(self, db: Connection, ids: Collection[str]) -> None:
        if ids:
            db.execute(f"DELETE FROM {self._name} WHERE id IN {_marks(len(ids))}", tuple(ids))


def _marks(count: int) -> str:
    return f"({'?,' * (count - 1)}?)"


RUNS = Table("runs", Run, fixed=("key", "name", "metadata_json", "created_us"))
PERIODS = Table("periods", Account, fixed=())
HOLDS = Table("holds", Hold, fixed=())
LEASES = Table("leases", Lease, fixed=())
EVENTS = Table("events", Event, fixed=None)
