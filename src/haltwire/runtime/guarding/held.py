"""Replies that wait for a person, kept so that a retry is neither paid for nor answered anew.

They are in the ledger, so that a retry finds one on any daemon and after a restart. Each is
encrypted with a key made from its request. The request is never stored, so only whoever sends it
again can read the reply.
"""

import asyncio
import secrets
from base64 import b64decode, b64encode
from collections.abc import Mapping
from hashlib import sha256
from uuid import uuid4

from msgspec import Struct, json, msgpack

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import unreadable
from haltwire.dialects.messages import Messages
from haltwire.dialects.redacting_json import decode
from haltwire.kernel.gating import Discard, HeldReply, Keep
from haltwire.kernel.redaction import Detector
from haltwire.runtime.referee import Case, off_loop
from haltwire.store.connection import Connection
from haltwire.store.store import Store
from haltwire.store.tables import HELD_REPLIES

NONCE_BYTES = 12
_CHANGED_BY_A_RETRY: Mapping[type[Call], tuple[str, ...]] = {Messages: ("stream", "max_tokens")}
"""Claude Code asks again for a stream that timed out as a plain call, with another limit."""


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


def fingerprint(dialect: type[Call], body: bytes) -> bytes:
    """The same for a request and its retry, which may have its keys in another order."""
    try:
        request, _ = decode(body)
        for field in _CHANGED_BY_A_RETRY.get(dialect, ()):
            request.pop(field, None)
        return sha256(json.encode((dialect.path, request), order="sorted")).digest()
    except UnicodeEncodeError:
        return sha256(body).digest()
    except (ValueError, RecursionError) as error:
        raise unreadable(error) from None


async def keep(case: Case, call: Call, transcript: Transcript) -> None:
    transcript.held_id = str(uuid4())
    key, request_hash = await off_loop(len(call.body), _keys, case, call)
    sealed = await off_loop(sum(map(len, transcript.chunks)), _seal, key, transcript)
    record = HeldReply(transcript.held_id, case.run_id, request_hash, case.latest_use_us(), sealed)
    await case.store.submit(Keep(case.run_id, record))


async def find(case: Case, call: Call) -> Transcript | None:
    """The reply that is held for this very request, if it can be given in the form asked for."""
    if not await case.store.read(_has_any, case.run_id):
        return None
    key, request_hash = await off_loop(len(call.body), _keys, case, call)
    needs_stream = call.stream and type(call) in _CHANGED_BY_A_RETRY
    clauses = "WHERE run_id = ? AND request_hash = ? ORDER BY expires_us"
    for held in await case.store.read(HELD_REPLIES.select, clauses, case.run_id, request_hash):
        transcript = await off_loop(len(held.sealed), _unseal, key, held.sealed)
        if transcript and transcript.chunks and (transcript.is_stream or not needs_stream):
            return transcript
    return None


async def discard_expired(store: Store) -> None:
    sql = "SELECT run_id, id FROM held_replies WHERE expires_us < ? LIMIT 100"
    rows = await store.read(lambda db: db.execute(sql, [store.clock()]))
    await asyncio.gather(*(store.submit(Discard(*row)) for row in rows))


def _has_any(db: Connection, run_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM held_replies WHERE run_id = ? LIMIT 1", [run_id]))


def _keys(case: Case, call: Call) -> tuple[bytes, str]:
    """The key to a request's reply, and the hash by which it is found."""
    whose = json.encode((case.visitor.caller.key, case.run_id))
    key = sha256(whose + fingerprint(type(call), call.body)).digest()
    return key, sha256(key).hexdigest()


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
