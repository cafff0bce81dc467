"""The marks by which a call that is charged already is known, when a report of it arrives.

Only a report ever looks for a mark. A call that was held for leaves marks and heeds none, so
nothing that an agent reports can lower what it pays at the proxy. A mark belongs to one key, and
hides nothing of another's.

A call with no response id can be known only by its counts. Others may have the same, so such a
call stands for one span and no more, and only for an hour.
"""

from collections.abc import Iterable
from hashlib import blake2b

from msgspec import Struct, json

from haltwire.kernel.accounts import MICROS_PER_SECOND, Run
from haltwire.kernel.books import Books
from haltwire.kernel.events import Charge
from haltwire.kernel.periods import MICROS_PER_DAY

UNIQUE_ID_LENGTH = 20
"""Shorter response ids can repeat: Ollama draws its own from a thousand."""
SIGHTED_US = 7 * MICROS_PER_DAY
"""Exporters give up on a span within minutes. This leaves room for a collector's queue on disk."""
UNCLAIMED_US = 3600 * MICROS_PER_SECOND


class Sighting(Struct, gc=False):
    id: str
    run_id: str
    """The run that paid."""
    expires_us: int


class Unclaimed(Struct, gc=False):
    """Calls with the same counts and no response id, whose spans may be yet to come."""

    id: str
    calls: int
    expires_us: int


def response_marks(charge: Charge) -> tuple[str, ...]:
    id, usage = charge.response_id, charge.usage
    if len(id) >= UNIQUE_ID_LENGTH:
        return (f"response:{id}",)
    return (f"response:{id}:{usage.input_tokens}:{usage.output_tokens}",) if id else ()


def leave(books: Books, run: Run, marks: Iterable[str]) -> None:
    for mark in marks:
        books.put(Sighting(id_of(run, mark), run.id, books.now_us + SIGHTED_US))


def is_any_known(books: Books, run: Run, marks: Iterable[str]) -> bool:
    return any(books.get(Sighting, id_of(run, mark)) for mark in marks)


def looked_for(key: str, marks: Iterable[str], charge: Charge) -> tuple[tuple[type, str], ...]:
    """What `is_any_known` and `claim` read, in a run of this key."""
    sought = ((Sighting, _id(key, mark)) for mark in marks)
    return *sought, (Unclaimed, _id(key, _counts_mark(charge)))


def leave_unclaimed(books: Books, run: Run, charge: Charge) -> None:
    if not charge.response_id:
        earlier = _unclaimed(books, run, charge)
        books.put(Unclaimed(earlier.id, earlier.calls + 1, books.now_us + UNCLAIMED_US))


def claim(books: Books, run: Run, charge: Charge) -> bool:
    """Whether a call with these counts was waiting for its span. It waits no longer."""
    unclaimed = _unclaimed(books, run, charge)
    if unclaimed.calls:
        books.put(Unclaimed(unclaimed.id, unclaimed.calls - 1, unclaimed.expires_us))
    return unclaimed.calls > 0


def _unclaimed(books: Books, run: Run, charge: Charge) -> Unclaimed:
    id = id_of(run, _counts_mark(charge))
    found = books.get(Unclaimed, id)
    return found if found and found.expires_us > books.now_us else Unclaimed(id, 0, 0)


def _counts_mark(charge: Charge) -> str:
    return f"counts:{charge.usage.input_tokens}:{charge.usage.output_tokens}"


def id_of(run: Run, mark: str) -> str:
    return _id(run.key, mark)


def _id(key: str, mark: str) -> str:
    return blake2b(json.encode((key, mark)), digest_size=16).hexdigest()
