"""Check a chain from its last seal on, and only then sign it."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

from haltwire.kernel.accounts import Run
from haltwire.kernel.events import Event
from haltwire.kernel.sealing import Seal, Sealing
from haltwire.runtime.audit.anchors import ANCHORS, Anchor, AnchorFile, anchors_file
from haltwire.runtime.audit.chains import Altered, check_seals, linked, readable
from haltwire.runtime.audit.signing import SigningKey
from haltwire.runtime.settings import Settings
from haltwire.store import inspection, queries
from haltwire.store.connection import Connection

EVENTS_AT_ONCE = 2000
BYTES_PER_EVENT = 4096
"""A larger one counts as several."""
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
        with closing(AnchorFile(anchors_file(self._settings))) as file:
            anchors = {anchor.id: anchor for anchor in ANCHORS.load(file, ids)}
            seals = inspection.seals_of(db, ids)
            for run in runs:
                try:
                    with readable(run.id):
                        last, room = _check(db, run, seals[run.id], anchors.get(run.id), room)
                except Altered as error:
                    # Another process may have lengthened and sealed it since `run` was read.
                    if (again := queries.run(db, run.id)) and again.chain_head == run.chain_head:
                        altered[run.id] = error
                    done += 1
                    continue
                seal = self._seal(seals[run.id], last, now_us)
                sealings.append(Sealing(seal, run.unsealed_us, last.at_us if last else 0))
                done += seal.last_seq == run.chain_length
                if room <= 0:
                    break
            if ours := [each.seal for each in sealings if each.seal.signer == signer]:
                file.advance([Anchor(seal.run_id, seal.last_seq, seal.head) for seal in ours])
        return Batch(sealings, altered, done)

    def _seal(self, earlier: Sequence[Seal], last: Event | None, now_us: int) -> Seal:
        signer, first = self.key.public, 1
        if last is None:  # Nothing is new: the last seal is put back as it is, to clear the mark.
            return earlier[-1]
        if earlier:
            is_ours = earlier[-1].signer == signer
            first = earlier[-1].first_seq if is_ours else earlier[-1].last_seq + 1
        run_id = last.run_id
        seal = Seal(f"{run_id}:{first}", run_id, first, last.seq, last.hash, now_us, signer)
        seal.signature = self.key.sign(seal.message())
        return seal


def _check(
    db: Connection, run: Run, seals: Sequence[Seal], anchor: Anchor | None, room: int
) -> tuple[Event | None, int]:
    """The last unsigned event that was found to be sound, and the room that is left."""
    check_seals(run.id, seals, trusted=None)
    signed, head = (seals[-1].last_seq, seals[-1].head) if seals else (0, "")
    start, least = signed, max(signed, anchor.seq if anchor else 1)
    if least > run.chain_length:
        raise Altered("it is missing", run.id, run.chain_length + 1)
    witnesses = [(run.chain_length, run.chain_head, "the run's row")]
    if anchor and anchor.seq > signed:  # The seal is gone, or was never stored.
        witnesses.append((anchor.seq, anchor.head, BY_ANCHOR))
    elif anchor and anchor.seq < signed:  # Another key has signed since.
        witnesses.append((signed, head, "its seal"))
        start, head = anchor.seq, anchor.head
    elif anchor and anchor.head != head:
        raise Altered(f"the chain was rewritten up to here, says {BY_ANCHOR}", run.id, signed)
    last, events = None, inspection.events(db, run.id, start + 1, run.chain_length)
    for event in linked(run.id, events, run.chain_length, witnesses, start, head):
        room -= 1 + len(event.detail_json) // BYTES_PER_EVENT
        if event.seq > signed:
            last = event
            if room <= 0 and event.seq >= least:
                break
    return last, room
