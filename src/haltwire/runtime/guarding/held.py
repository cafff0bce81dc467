"""Replies that wait for a person, kept so that a retry is neither paid for nor answered anew.

They are in the ledger, so that a retry finds one on any daemon and after a restart. Each is in
an `Envelope` that only its request opens.
"""

from uuid import uuid4

from msgspec import Struct

from haltwire.dialects.call import Call
from haltwire.dialects.gates.retries import fingerprint, forms
from haltwire.dialects.messages import Messages
from haltwire.kernel.gating import HeldReply, Keep
from haltwire.kernel.redaction import Detector
from haltwire.runtime.envelopes import Envelope
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.referee import Case
from haltwire.store.connection import Connection
from haltwire.store.tables import HELD_REPLIES


class Ruling(Struct, frozen=True):
    """What policy said of one call. With an `approval_id`, a person has the last word."""

    why_not: str = ""
    approval_id: str = ""
    redact: frozenset[Detector] = frozenset()


class Transcript(Struct):
    """A reply as it came from the provider."""

    headers: list[tuple[str, str]]
    is_stream: bool
    chunks: list[bytes] = []
    """Empty for a stream that began before any rule could ask for a person."""
    response_id: str = ""
    rulings: list[Ruling] = []
    held_id: str = ""
    quoted_ids: frozenset[str] = frozenset()
    """The items of it that the retry which found it has already."""
    is_whole: bool = True


async def keep(case: Case, call: Call, transcript: Transcript) -> None:
    transcript.held_id = str(uuid4())
    envelope, _ = _envelopes(
        case, await off_loop(len(call.body), fingerprint, type(call), call.body)
    )
    sealed = await off_loop(sum(map(len, transcript.chunks)), envelope.seal, transcript)
    expires_us = case.latest_use_us()
    record = HeldReply(transcript.held_id, case.run_id, envelope.request_hash, expires_us, sealed)
    await case.store.submit(Keep(case.run_id, record))


async def find(case: Case, call: Call) -> Transcript | None:
    """The reply that is held for this request, if it can be given in the form asked for."""
    if not await case.store.read(_has_any, case.run_id):
        return None
    needs_stream = call.stream and isinstance(call, Messages)
    clauses = "WHERE run_id = ? AND request_hash = ? ORDER BY expires_us"
    sent = await off_loop(len(call.body), forms, type(call), call.body)
    for form, envelope in ((f, e) for f in sent for e in _envelopes(case, f.fingerprint)):
        whose = case.run_id, envelope.request_hash
        for held in await case.store.read(HELD_REPLIES.select, clauses, *whose):
            transcript = await off_loop(len(held.sealed), envelope.open, held.sealed, Transcript)
            if transcript and transcript.chunks and (transcript.is_stream or not needs_stream):
                transcript.quoted_ids = form.quoted_ids
                return transcript
    return None


def _has_any(db: Connection, run_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM held_replies WHERE run_id = ? LIMIT 1", [run_id]))


def _envelopes(case: Case, bare: bytes) -> list[Envelope]:
    """For a request's fingerprint: the keyed one, and the one that 0.3.0 and earlier used."""
    whose = case.visitor.caller.key, case.run_id
    return [Envelope.of(each, *whose) for each in (case.keyed(bare.hex()).encode(), bare)]
