"""Check a chain from its last seal on, and only then sign it."""

from collections import deque
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

from haltwire.kernel.accounts import Run
from haltwire.kernel.sealing import Seal, Sealing
from haltwire.runtime.audit.anchors import ANCHORS, Anchor, advance, anchors_file, open_anchors
from haltwire.runtime.audit.chains import Altered, check_seals, linked
from haltwire.runtime.audit.signing import SigningKey
from haltwire.runtime.settings import Settings
from haltwire.store import inspection, queries
from haltwire.store.connection import Connection

EVENTS_AT_ONCE = 2000
BY_ANCHOR = "the anchor beside the key"


class Batch(NamedTuple):
    sealings: list[Sealing]
    altered: dict[str, Altered]
    done: int
    """How many of the runs, from the first, need nothing more."""


class Notary:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def key(self) -> SigningKey:
        return SigningKey(self._settings.signing_key_file)

    def prepare(self, db: Connection, runs: Sequence[Run], now_us: int) -> Batch:
        """Seals for as many of these runs as make a small piece of work, already anchored."""
        sealings: list[Sealing] = []
        altered: dict[str, Altered] = {}
        ids, signer, room, done = [run.id for run in runs], self.key.public, EVENTS_AT_ONCE, 0
        with closing(open_anchors(anchors_file(self._settings))) as file:
            anchors = {anchor.id: anchor for anchor in ANCHORS.load(file, ids)}
            seals = inspection.seals_of(db, ids)
            for run in runs:
                earlier = seals[run.id]
                covered = earlier[-1].last_seq if earlier else 0
                try:
                    seq, head, at_us = _checked(db, run, earlier, anchors.get(run.id), room)
                except Altered as error:
                    # Another process may have lengthened and sealed it since `run` was read.
                    if (again := queries.run(db, run.id)) and again.chain_head == run.chain_head:
                        altered[run.id] = error
                    done += 1
                    continue
                # With nothing new to cover, the last seal is put back as it is, to clear the mark.
                if seq == covered:
                    seal = earlier[-1]
                else:
                    is_ours = bool(earlier) and earlier[-1].signer == signer
                    first = earlier[-1].first_seq if is_ours else covered + 1
                    seal = Seal(f"{run.id}:{first}", run.id, first, seq, head, now_us, signer)
                    seal.signature = self.key.sign(seal.message())
                sealings.append(Sealing(seal, run.unsealed_us, at_us))
                done += seq == run.chain_length
                if (room := room - (seq - covered)) <= 0:
                    break
            if ours := [each.seal for each in sealings if each.seal.signer == signer]:
                advance(file, [Anchor(seal.run_id, seal.last_seq, seal.head) for seal in ours])
        return Batch(sealings, altered, done)


def _checked(
    db: Connection, run: Run, seals: Sequence[Seal], anchor: Anchor | None, room: int
) -> tuple[int, str, int]:
    """The place, hash and time of the last event that was found to be sound."""
    check_seals(run.id, seals, trusted=None)
    seq, head = (seals[-1].last_seq, seals[-1].head) if seals else (0, "")
    if max(seq, anchor.seq if anchor else 0, 1) > run.chain_length:
        raise Altered("it is missing, though it was signed", run.id, run.chain_length + 1)
    witnesses = []
    last = min(seq + room, run.chain_length)
    if anchor and anchor.seq > seq:  # The seal is gone, or was never stored.
        witnesses.append((anchor.seq, anchor.head, BY_ANCHOR))
        last = max(last, anchor.seq)
    elif anchor and (anchor.seq, anchor.head) != (seq, head):  # Another key has signed since.
        if anchor.seq == seq:
            raise Altered(f"the chain was rewritten up to here, says {BY_ANCHOR}", run.id, seq)
        witnesses.append((seq, head, "its seal"))
        seq, head = anchor.seq, anchor.head
    if last == run.chain_length:
        witnesses.append((last, run.chain_head, "the run's row"))
    events = inspection.events(db, run.id, seq + 1, last)
    for event in deque(linked(run.id, events, last, witnesses, seq, head), maxlen=1):
        return event.seq, event.hash, event.at_us
    return seq, head, 0
