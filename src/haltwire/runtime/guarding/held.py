"""Replies that wait for a person, kept so that a retry is neither paid for nor answered anew.

They are in the ledger, so that a retry finds one on any daemon and after a restart. Each is
encrypted with a key made from its request. The request is never stored, so only whoever sends it
again can read the reply.
"""

import asyncio
import secrets
from base64 import b64decode, b64encode
from hashlib import sha256
from uuid import uuid4

from msgspec import Struct, json, msgpack

from haltwire.dialects.call import Call
from haltwire.dialects.gates.retries import fingerprint, forms
from haltwire.dialects.messages import Messages
from haltwire.kernel.gating import Discard, HeldReply, Keep
from haltwire.kernel.redaction import Detector
from haltwire.runtime.referee import Case, off_loop
from haltwire.store.connection import Connection
from haltwire.store.store import Store
from haltwire.store.tables import HELD_REPLIES

NONCE_BYTES = 12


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


async def keep(case: Case, call: Call, transcript: Transcript) -> None:
    transcript.held_id = str(uuid4())
    key = _key(case, await off_loop(len(call.body), fingerprint, type(call), call.body))
    sealed = await off_loop(sum(map(len, transcript.chunks)), _seal, key, transcript)
    record = HeldReply(transcript.held_id, case.run_id, _hash(key), case.latest_use_us(), sealed)
    await case.store.submit(Keep(case.run_id, record))


async def find(case: Case, call: Call) -> Transcript | None:
    """The reply that is held for this request, if it can be given in the form asked for."""
    if not await case.store.read(_has_any, case.run_id):
        return None
    needs_stream = call.stream and isinstance(call, Messages)
    clauses = "WHERE run_id = ? AND request_hash = ? ORDER BY expires_us"
    for form in await off_loop(len(call.body), forms, type(call), call.body):
        key = _key(case, form.fingerprint)
        for held in await case.store.read(HELD_REPLIES.select, clauses, case.run_id, _hash(key)):
            transcript = await off_loop(len(held.sealed), _unseal, key, held.sealed)
            if transcript and transcript.chunks and (transcript.is_stream or not needs_stream):
                transcript.quoted_ids = form.quoted_ids
                return transcript
    return None


async def discard_expired(store: Store) -> None:
    sql = "SELECT run_id, id FROM held_replies WHERE expires_us < ? LIMIT 100"
    rows = await store.read(lambda db: db.execute(sql, [store.clock()]))
    await asyncio.gather(*(store.submit(Discard(*row)) for row in rows))


def _has_any(db: Connection, run_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM held_replies WHERE run_id = ? LIMIT 1", [run_id]))


def _key(case: Case, request_fingerprint: bytes) -> bytes:
    whose = json.encode((case.visitor.caller.key, case.run_id))
    return sha256(whose + request_fingerprint).digest()


def _hash(key: bytes) -> str:
    """What a reply is found by, which does not open it."""
    return sha256(key).hexdigest()


def _seal(key: bytes, transcript: Transcript) -> str:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    nonce = secrets.token_bytes(NONCE_BYTES)
    return b64encode(nonce + AESGCM(key).encrypt(nonce, msgpack.encode(transcript), None)).decode()


def _unseal(key: bytes, sealed: str) -> Transcript | None:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    try:
        data = b64decode(sealed)
        opened = AESGCM(key).decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], None)
        return msgpack.decode(opened, type=Transcript)
    except (InvalidTag, ValueError):
        return None
