"""What a sound chain and sound seals are, for the sealer, a ledger and a file alike."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager

from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Event
from haltwire.kernel.sealing import Seal
from haltwire.runtime.audit.signing import is_signed

Witnesses = Sequence[tuple[int, str, str]]
"""Places in a chain, each with the hash that it must have and with who says so."""


class Altered(Refused):
    """The record is not as it was written."""

    def __init__(self, problem: str, run_id: str = "", seq: int = 0) -> None:
        place = f"Run {run_id}, event {seq}: " if seq else f"Run {run_id}: " if run_id else ""
        super().__init__("record_altered", f"{place}{problem}.")


@contextmanager
def readable(run_id: str) -> Iterator[None]:
    """An edited row can hold anything, and in SQLite a value of any type."""
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise Altered(f"one of its rows cannot be read ({error!r})", run_id) from None


def linked(
    run_id: str,
    events: Iterable[Event],
    length: int,
    witnesses: Witnesses,
    seq: int = 0,
    head: str = "",
) -> Iterator[Event]:
    """Pass on the events after `seq`, each once it is checked. They must end at `length`."""
    ahead = sorted((witness for witness in witnesses if witness[0] > seq), reverse=True)
    agreed = seq
    for event in events:
        seq += 1
        if seq > length or event.seq < seq:
            raise Altered("it was added outside the run's chain", run_id, event.seq or seq)
        if event.seq != seq:
            raise Altered("it is missing", run_id, seq)
        if event.run_id != run_id or event.hash != event.digest(head):
            raise Altered("it was changed or moved, and does not match its hash", run_id, seq)
        head = event.hash
        while ahead and ahead[-1][0] == seq:
            _, expected, witness = ahead.pop()
            if expected != head:
                problem = f"the chain was rewritten between here and event {seq}, says {witness}"
                raise Altered(problem, run_id, min(agreed + 1, seq))
            if not (ahead and ahead[-1][0] == seq):
                agreed = seq
        yield event
    if ahead or seq < length:
        says = f", says {ahead[0][2]}" if ahead else ""
        raise Altered(f"it is missing{says}", run_id, seq + 1)


def check_seals(run_id: str, seals: Sequence[Seal], trusted: Container[str] | None) -> Witnesses:
    """Seals must follow on from each other. With `trusted` as None, any key will do."""
    covered = 0
    for seal in seals:
        if (seal.run_id, seal.first_seq) != (run_id, covered + 1):
            raise Altered("its seal is missing", run_id, covered + 1)
        if not is_signed(seal.message(), seal.signer, seal.signature):
            raise Altered("its seal has a false signature", run_id, seal.first_seq)
        if trusted is not None and seal.signer not in trusted:
            raise Altered(untrusted(seal.signer), run_id, seal.first_seq)
        covered = seal.last_seq
    return [(seal.last_seq, seal.head, "its seal") for seal in seals]


def untrusted(signer: str) -> str:
    return (
        f"it is signed by the key {signer}, which is not trusted. If you know from "
        "elsewhere that the key is one of yours, pass it with --trust"
    )
