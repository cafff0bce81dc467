"""What the store needs from a database driver."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Protocol

from haltwire.kernel.errors import Refused

LOCK_TIMEOUT_S = 3
"""How long a transaction waits for another process before the store counts as down."""

MIGRATION_LOCK = "\0migrations"
"""No run can have this name. A transaction that holds it may take as long as it needs."""

Row = tuple[Any, ...]


class StoreDown(Refused):
    """The database cannot be used now, so nothing can be decided or recorded."""

    def __init__(self, cause: str, *, connection_lost: bool = False) -> None:
        super().__init__(
            "store_unavailable",
            f"haltwire cannot use its ledger ({cause}), and forwards nothing that it cannot "
            "record. Try again once that is fixed.",
        )
        self.cause = cause
        self.connection_lost = connection_lost


class Connection(Protocol):
    """One connection, used by one thread at a time. Driver faults surface as `StoreDown`."""

    rows_as_json: str
    """An expression that gives all rows as one JSON array of arrays, with %s for the columns."""
    rows_at_once: int
    """The most that one statement should write."""
    json_member: str
    """An expression for a member of the JSON object in column %s, with `?` for its plain name."""

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        """Run one statement, with `?` for each parameter."""

    def begin(self, locks: Collection[str]) -> None:
        """Start a transaction that no other one naming any of these locks can overlap."""

    def begin_snapshot(self) -> None:
        """Start a read of any length that sees one moment, and holds up no writer."""

    def commit(self) -> None:
        """Return only once the changes would survive a power cut."""

    def has_table(self, name: str) -> bool: ...

    def tidy(self) -> None:
        """Do the upkeep that would otherwise fall on a commit."""

    def scrub(self) -> bool:
        """Remove what can be of deleted rows' traces. False if another reader prevents it."""

    def close(self) -> None:
        """Close, abandoning any open transaction."""


Connect = Callable[[], Connection]
