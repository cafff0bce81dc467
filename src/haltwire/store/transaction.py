"""Run a batch of commands as one transaction: lock, load, apply, write, commit."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from haltwire.kernel.books import Books
from haltwire.kernel.commands import Command
from haltwire.store.connection import Connect, Connection, StoreDown
from haltwire.store.tables import EVENTS, HOLDS, LEASES, PERIODS, RUNS, Lease

log = logging.getLogger(__name__)

Clock = Callable[[], int]
"""Microseconds since 1970."""


class Writer:
    """Owns the one connection that a process writes through, and replaces it after a fault."""

    def __init__(self, connect: Connect, clock: Clock) -> None:
        self._connect = connect
        self._clock = clock
        self._db: Connection | None = None

    def run(self, commands: Sequence[Command[Any]]) -> list[Any]:
        """Each command's result, or the exception that kept it from being committed."""
        try:
            try:
                return self._attempt(commands)
            except StoreDown as down:
                if not down.connection_lost:
                    raise
                return self._attempt(commands)
        except StoreDown as down:
            return [down] * len(commands)
        except Exception as error:
            if len(commands) > 1:  # Run them singly, so that only the faulty one fails.
                return [self.run([command])[0] for command in commands]
            log.exception("%s could not be applied", type(commands[0]).__name__)
            return [error]

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _attempt(self, commands: Sequence[Command[Any]]) -> list[Any]:
        self._db = self._db or self._connect()
        try:
            books = self._load(self._db, commands)
            results = [command.apply(books) for command in commands]
            _write(self._db, books)
            self._db.commit()
        except Exception:
            self.close()
            raise
        return results

    def _load(self, db: Connection, commands: Sequence[Command[Any]]) -> Books:
        rows = zip(*[command.rows() for command in commands], strict=True)
        run_ids, period_ids, hold_ids = (set(ids) - {""} for ids in rows)
        db.begin(run_ids | period_ids)  # A hold is covered by the lock on its run.
        return Books(
            self._clock(),
            runs={run.id: run for run in RUNS.load(db, run_ids)},
            periods={period.id: period for period in PERIODS.load(db, period_ids)},
            holds={hold.id: hold for hold in HOLDS.load(db, hold_ids)},
        )


def _write(db: Connection, books: Books) -> None:
    RUNS.save(db, books.changed_runs.values())
    PERIODS.save(db, books.changed_periods.values())
    HOLDS.delete(db, books.closed_holds)
    HOLDS.save(db, books.changed_holds.values())
    EVENTS.save(db, books.events)
    LEASES.save(db, [Lease(holder, books.now_us) for holder in books.renewed_leases])
