"""Kernel values as rows: a table's columns are the fields of its struct.

Rows move many to a statement, since each statement costs a round trip to PostgreSQL and,
with SQLite, a hand-over of the interpreter lock.
"""

from collections.abc import Collection
from itertools import chain, starmap
from typing import Any, Generic, TypeVar

from msgspec import Struct, json
from msgspec.structs import astuple

from haltwire.kernel.accounts import Hold, Period, Run
from haltwire.kernel.activities import Activity
from haltwire.kernel.approvals import Approval, Asking
from haltwire.kernel.commands import Lease
from haltwire.kernel.conduct import Conduct
from haltwire.kernel.conversations import Conversation
from haltwire.kernel.counting import Counts
from haltwire.kernel.events import Event, Spend
from haltwire.kernel.gating import HeldReply, KeptCalls
from haltwire.kernel.importing import Progress
from haltwire.kernel.keeping import Checkpoint, Fact
from haltwire.kernel.nonces import Nonce
from haltwire.kernel.notices import Delivery, Notice
from haltwire.kernel.once import OnceStep
from haltwire.kernel.parking import Parked
from haltwire.kernel.passes import Pass
from haltwire.kernel.registry import Key, RunToken, StoredPolicy, Team
from haltwire.kernel.sealing import Seal
from haltwire.kernel.sightings import Sighting, Unclaimed
from haltwire.kernel.spans import DeferredSpan
from haltwire.kernel.tapes import Recorded, Take, Tape
from haltwire.store.connection import Connection

Value = TypeVar("Value", bound=Struct)
Item = TypeVar("Item")

MAX_IDS = 2**14
"""SQLite takes 32,766 parameters in one statement."""


class Table(Generic[Value]):
    def __init__(
        self,
        name: str,
        struct: type[Value],
        *,
        fixed: Collection[str] | None = (),
        summed: Collection[str] = (),
    ) -> None:
        """`fixed` columns keep their first value; None if the table only grows."""
        fields = struct.__struct_fields__
        self.struct = struct
        self.name = name
        self._columns = ", ".join(fields)
        self._select = f"SELECT {self._columns} FROM {name} "
        self._insert = f"INSERT INTO {name} ({self._columns}) VALUES "
        self._row = marks(len(fields))
        self._update = ""
        if fixed is not None:
            changes = (
                f"{field} = {f'{name}.{field} + ' if field in summed else ''}excluded.{field}"
                for field in fields[1:]
                if field not in fixed
            )
            self._update = f" ON CONFLICT (id) DO UPDATE SET {', '.join(changes)}"

    def select(self, db: Connection, clauses: str, *parameters: object) -> list[Value]:
        return list(starmap(self.struct, db.execute(self._select + clauses, parameters)))

    def get(self, db: Connection, id: str) -> Value | None:
        return next(iter(self.select(db, "WHERE id = ?", id)), None)

    def load(self, db: Connection, ids: Collection[str]) -> list[Value]:
        return [
            value
            for some in map(padded, _pieces(ids, MAX_IDS))
            for value in self.unpack(db.execute(f"SELECT {self.packed(db, some)}", some)[0][0])
        ]

    def packed(self, db: Connection, ids: Collection[str]) -> str:
        """An expression that takes these ids as parameters, and gives their rows as one value.

        sqlite3 gives up the interpreter lock for each row that it fetches.
        """
        if not ids:
            return "NULL"
        rows = db.rows_as_json % self._columns
        return f"(SELECT {rows} FROM {self.name} WHERE id IN {marks(len(ids))})"

    def unpack(self, rows: str | None) -> list[Value]:
        return list(starmap(self.struct, json.decode(rows))) if rows else []

    def save(self, db: Connection, values: Collection[Value]) -> None:
        for some in _pieces(values, db.rows_at_once):
            sql = self._insert + ",".join([self._row] * len(some)) + self._update
            db.execute(sql, tuple(chain.from_iterable(map(astuple, some))))

    def delete(self, db: Connection, ids: Collection[str]) -> None:
        for some in map(padded, _pieces(ids, MAX_IDS)):
            db.execute(f"DELETE FROM {self.name} WHERE id IN {marks(len(some))}", some)


def marks(count: int) -> str:
    return f"({'?,' * (count - 1)}?)"


def padded(ids: Collection[str]) -> list[str]:
    """The last repeated up to a power of two, so that a few prepared statements fit all counts."""
    if len(some := list(ids)) < 3:
        return some
    return some + some[-1:] * ((1 << (len(some) - 1).bit_length()) - len(some))


def _pieces(items: Collection[Item], size: int) -> list[Collection[Item]]:
    if len(items) <= size:
        return [items] if items else []
    listed = list(items)
    return [listed[start : start + size] for start in range(0, len(listed), size)]


RUNS = Table(
    "runs",
    Run,
    fixed=("key", "name", "metadata_json", "created_us", "parent_id", "lineage", "policy"),
)
PERIODS = Table("periods", Period)
HOLDS = Table("holds", Hold)
EVENTS = Table("events", Event, fixed=None)
SPEND = Table(
    "spend",
    Spend,
    fixed=("day", "key", "team", "provider", "model", "run_id"),
    summed=("calls", "input_tokens", "output_tokens", "nanos"),
)

ACTIVITIES = Table("activities", Activity)
APPROVALS = Table("approvals", Approval, fixed=("run_id", "call_json", "created_us"))
ASKINGS = Table("askings", Asking)
CHECKPOINTS = Table("checkpoints", Checkpoint, fixed=None)
CONDUCT = Table("conduct", Conduct)
CONVERSATIONS = Table("conversations", Conversation)
COUNT_ROWS = Table("counts", Counts)
DEFERRED_SPANS = Table("deferred_spans", DeferredSpan)
DELIVERIES = Table("deliveries", Delivery)
FACTS = Table("facts", Fact)
HELD_REPLIES = Table("held_replies", HeldReply)
KEPT_CALLS = Table("kept_calls", KeptCalls)
IMPORTS = Table("imports", Progress)
KEYS = Table("keys", Key)
LEASES = Table("leases", Lease)
NONCES = Table("nonces", Nonce)
NOTICES = Table("notices", Notice)
ONCE_STEPS = Table("once_steps", OnceStep)
PARKED = Table("parked_calls", Parked)
PASSES = Table("passes", Pass)
POLICIES = Table("policies", StoredPolicy)
RUN_TOKENS = Table("run_tokens", RunToken)
SEALS = Table("seals", Seal)
SIGHTINGS = Table("sightings", Sighting)
RECORDED = Table("recorded_replies", Recorded, fixed=None)
TAKES = Table("takes", Take)
TAPES = Table("tapes", Tape)
TEAMS = Table("teams", Team)
UNCLAIMED = Table("unclaimed_calls", Unclaimed)

_RECORD_TABLES: list[Table[Any]] = [
    ACTIVITIES,
    APPROVALS,
    ASKINGS,
    CHECKPOINTS,
    CONDUCT,
    CONVERSATIONS,
    COUNT_ROWS,
    DEFERRED_SPANS,
    DELIVERIES,
    FACTS,
    HELD_REPLIES,
    KEPT_CALLS,
    IMPORTS,
    KEYS,
    LEASES,
    NONCES,
    NOTICES,
    ONCE_STEPS,
    PARKED,
    PASSES,
    POLICIES,
    RECORDED,
    RUN_TOKENS,
    SEALS,
    SIGHTINGS,
    TAKES,
    TAPES,
    TEAMS,
    UNCLAIMED,
]
RECORDS: dict[type[Any], Table[Any]] = {table.struct: table for table in _RECORD_TABLES}
"""The table for each kind of value that `Books.get` and `Books.put` take."""
