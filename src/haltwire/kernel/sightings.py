"""The marks by which a call that is charged already is known, when a report of it arrives.

Only a report ever looks for a mark. A call that was held for leaves marks and heeds none, so
nothing that an agent reports can lower what it pays at the proxy. A mark belongs to one key, and
hides nothing of another's.
"""

from collections.abc import Iterable
from hashlib import blake2b

from msgspec import Struct, json

from haltwire.kernel.accounts import Run
from haltwire.kernel.books import Books
from haltwire.kernel.events import Charge

UNIQUE_ID_LENGTH = 20
"""Shorter response ids can repeat: Ollama draws its own from a thousand."""


class Sighting(Struct, gc=False):
    id: str
    run_id: str
    """The run that paid."""


def response_marks(charge: Charge) -> tuple[str, ...]:
    id, usage = charge.response_id, charge.usage
    if len(id) >= UNIQUE_ID_LENGTH:
        return (f"response:{id}",)
    return (f"response:{id}:{usage.input_tokens}:{usage.output_tokens}",) if id else ()


def leave(books: Books, run: Run, marks: Iterable[str]) -> None:
    for mark in marks:
        books.put(Sighting(_id(run, mark), run.id))


def is_any_known(books: Books, run: Run, marks: Iterable[str]) -> bool:
    return any(books.get(Sighting, _id(run, mark)) for mark in marks)


def _id(run: Run, mark: str) -> str:
    return blake2b(json.encode((run.key, mark)), digest_size=16).hexdigest()
