"""What a transaction did, for those who watch the ledger without reading it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import Context
from itertools import pairwise
from typing import Any, NamedTuple

from haltwire.kernel.accounts import Hold, Run
from haltwire.kernel.commands import Command
from haltwire.kernel.events import Event


class Applied(NamedTuple):
    command: Command[Any]
    result: object
    events: Sequence[Event]


class Commit(NamedTuple):
    at_us: int
    commands: Sequence[Command[Any]]
    results: list[Any]
    events: Sequence[Event]
    event_counts: Sequence[int]
    """How many events there were after each command."""
    runs: Mapping[str, Run]
    records: Mapping[tuple[type[Any], str], Any]
    """Those that it wrote. They and the runs are as the last command left them."""
    holds_before: Mapping[str, Hold]

    def applied(self) -> Iterator[Applied]:
        spans = pairwise((0, *self.event_counts))
        for command, result, (start, end) in zip(self.commands, self.results, spans, strict=True):
            yield Applied(command, result, self.events[start:end])


Watcher = Callable[[Commit, Mapping[int, Context]], None]
"""It is also given the context in which each command was submitted, by the command's `id()`."""
