"""Signatures on a run's chain, and the command that stores them.

A seal vouches for a stretch of events. A key lengthens its own seal, and starts a new one after
another key's, so no machine ever vouches for what a stranger has signed.
"""

from msgspec import Struct, json
from msgspec.structs import astuple

from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows


class Seal(Struct, gc=False, rename="camel"):
    """A stored and an exported format."""

    id: str
    run_id: str
    first_seq: int
    last_seq: int
    head: str
    """The hash of the event at `last_seq`."""
    sealed_us: int
    signer: str
    """The Ed25519 public key, in hex."""
    signature: str = ""

    def message(self) -> bytes:
        return json.encode(("haltwire-seal-1", *astuple(self)[:-1]))


class Sealing(Struct, gc=False):
    """A new seal, and what its run was marked with when the chain was checked."""

    seal: Seal
    unsealed_us: int
    rest_us: int
    """The time of the last event covered: any that follow are no older."""


class AddSeals(Struct):
    """A seal is no use of its run, so `updated_us` stays."""

    sealings: list[Sealing]

    def rows(self) -> Rows:
        return Rows(tuple(sealing.seal.run_id for sealing in self.sealings))

    def apply(self, books: Books) -> None:
        for sealing in self.sealings:
            run = books.runs[sealing.seal.run_id]
            # Every seal moves `unsealed_us`, which is how the loser of a race knows it.
            if run.unsealed_us != sealing.unsealed_us:
                continue
            books.put(sealing.seal)
            is_whole = sealing.seal.last_seq == run.chain_length
            run.unsealed_us = 0 if is_whole else max(sealing.rest_us, run.unsealed_us + 1)
            books.changed_runs[run.id] = run
