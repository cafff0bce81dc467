"""Run a batch of commands as one transaction: lock, load, apply, write, commit."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, TypeVar

from msgspec.structs import astuple

from haltwire.kernel.books import Books, Fetch
from haltwire.kernel.commands import Command
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.events import Event
from haltwire.kernel.registry import Control
from haltwire.store.commits import Commit
from haltwire.store.connection import Connect, Connection, StoreDown
from haltwire.store.tables import EVENTS, HOLDS, PERIODS, RECORDS, RUNS, SPEND, padded

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Clock = Callable[[], int]
"""Microseconds since 1970."""


class Writer:
    """Owns the one connection that a process writes through, and replaces it after a fault."""

    def __init__(
        self, connect: Connect, clock: Clock, on_commit: Callable[[Commit], None] = lambda _: None
    ) -> None:
        self._on_commit = on_commit
        self._connect = connect
        self._clock = clock
        self._db: Connection | None = None
        self._unanswered: Commit | None = None
        """A batch that was sent to be committed. Its last event tells whether it was."""

    def run(self, commands: Sequence[Command[Any]]) -> list[Any]:
        """Each command's result, or its refusal, or the fault that kept it from being committed."""
        self._unanswered = None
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

    def run_all(self, commands: Sequence[Command[Result]]) -> list[Result]:
        """For a caller with no event loop. Raises the first refusal or fault."""
        results = self.run(commands) if commands else []
        for result in results:
            if isinstance(result, Exception):
                raise result
        return results

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _attempt(self, commands: Sequence[Command[Any]]) -> list[Any]:
        db = self._db = self._db or self._connect()
        try:
            books = self._load(db, commands)
            if (earlier := self._unanswered) and _was_written(db, earlier.events[-1]):
                db.execute("ROLLBACK")
                commit = earlier
            else:
                control, commit = books.control, _apply_all(commands, books)
                _write(db, books, control)
                self._unanswered = commit if books.events else None
                db.commit()
        except Exception:
            self.close()
            raise
        self._on_commit(commit)
        return commit.results

    def _load(self, db: Connection, commands: Sequence[Command[Any]]) -> Books:
        needs = zip(*[astuple(command.rows()) for command in commands], strict=True)
        run_ids, periods, holds, locks, records = map(set, map(chain.from_iterable, needs))
        period_ids, hold_ids = padded(periods), padded(holds)
        while True:
            db.begin(run_ids.union(period_ids, locks))  # A hold is covered by the lock on its run.
            wanted = padded(run_ids)
            ((*control, run_rows, period_rows, hold_rows),) = db.execute(
                f"SELECT version, signals, stopped_us, {RUNS.packed(db, wanted)}, "
                f"{PERIODS.packed(db, period_ids)}, {HOLDS.packed(db, hold_ids)} FROM control",
                (*wanted, *period_ids, *hold_ids),
            )
            runs = {run.id: run for run in RUNS.unpack(run_rows)}
            above = {id for run in runs.values() if run.lineage for id in run.ancestor_ids}
            if above <= run_ids:
                break
            db.execute("ROLLBACK")  # Locks are taken all at once and in order, or they deadlock.
            run_ids |= above
        return Books(
            self._clock(),
            Control(*control),
            _fetcher(db, records),
            runs,
            {period.id: period for period in PERIODS.unpack(period_rows)},
            {hold.id: hold for hold in HOLDS.unpack(hold_rows)},
        )


def _fetcher(db: Connection, likely: set[tuple[type[Any], str]]) -> Fetch:
    known: dict[tuple[type[Any], str], Any] = dict.fromkeys(likely)
    for kind in {kind for kind, _ in likely}:
        for record in RECORDS[kind].load(db, [id for of, id in likely if of is kind]):
            known[kind, record.id] = record

    def fetch(kind: type[Any], id: str) -> Any:
        if (kind, id) in known:
            return known[kind, id]
        record = RECORDS[kind].get(db, id)
        if kind.__struct_config__.frozen:  # Any other may be changed and then not put.
            known[kind, id] = record
        return record

    return fetch


def _apply_all(commands: Sequence[Command[Any]], books: Books) -> Commit:
    results, counts, holds, events = [], [], books.holds.copy(), books.events
    for command in commands:
        results.append(_apply(command, books))
        counts.append(len(events))
    runs, records = books.runs, books.changed_records
    return Commit(books.now_us, commands, results, events, counts, runs, records, holds)


def _apply(command: Command[Any], books: Books) -> object:
    try:
        return command.apply(books)
    except StoreDown:
        raise
    except (Refused, Stale) as refusal:
        return refusal.with_traceback(None)


def _was_written(db: Connection, event: Event) -> bool:
    return EVENTS.select(db, "WHERE run_id = ? AND seq = ?", event.run_id, event.seq) == [event]


def _write(db: Connection, books: Books, loaded: Control) -> None:
    RUNS.save(db, books.changed_runs.values())
    PERIODS.save(db, books.changed_periods.values())
    HOLDS.delete(db, books.closed_holds)
    HOLDS.save(db, books.changed_holds.values())
    EVENTS.save(db, books.events)
    # No lock of ours covers these rows, so they are taken in order, and the control row last.
    SPEND.save(db, sorted(books.spend.values(), key=lambda spend: spend.id))
    by_kind: defaultdict[type, dict[str, object]] = defaultdict(dict)
    for (kind, id), record in books.changed_records.items():
        by_kind[kind][id] = record
    for kind, records in by_kind.items():
        RECORDS[kind].delete(db, [id for id, record in records.items() if record is None])
        RECORDS[kind].save(db, [record for record in records.values() if record is not None])
    if books.control != loaded:
        changed = books.control.version, books.control.stopped_us
        db.execute("UPDATE control SET version = ?, stopped_us = ?", changed)
    if books.signalled:
        db.execute("UPDATE control SET signals = signals + 1")
