"""Requests that are signed with Ed25519, under a key that has a public key."""

from base64 import b64decode
from collections.abc import Mapping
from hashlib import sha256
from uuid import uuid4

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.errors import Refused
from haltwire.kernel.nonces import Nonce, UseNonce
from haltwire.kernel.registry import Key
from haltwire.runtime.views import read_moment
from haltwire.store.store import Store

SKEW_S = 300


class Unproven(Refused):
    """`reason_code` is the protocol's name for the cause."""

    def __init__(self, reason_code: str, message: str) -> None:
        super().__init__("unauthorized", message)
        self.reason_code = reason_code


def verify(
    key: Key, method: str, path: str, headers: Mapping[str, str], body: bytes, now_us: int
) -> Nonce:
    """Raises `Unproven`. The request is not to be acted on until its nonce is used up."""
    did, stamp, nonce, signature = (
        headers.get(f"X-OpenBox-Agent-{name}", "")
        for name in ("DID", "Timestamp", "Nonce", "Signature")
    )
    if not (did and stamp and nonce and signature):
        problem = "This key's requests must be signed. Set `agent_did` and `agent_private_key`."
        raise Unproven("signature_invalid", problem)
    if key.did and did.lower() != key.did.lower():
        raise Unproven("did_agent_mismatch", "This key is for another DID. Check `agent_did`.")
    text = "\n".join((method, path, stamp, nonce, sha256(body).hexdigest()))
    try:
        public_key = Ed25519PublicKey.from_public_bytes(b64decode(key.public_key))
        public_key.verify(b64decode(signature, validate=True), text.encode())
        signed_us = read_moment(stamp, "timestamp") or 0
    except (InvalidSignature, ValueError, Refused):
        problem = "The signature does not fit this key's public key. Check `agent_private_key`."
        raise Unproven("signature_invalid", problem) from None
    if abs(signed_us - now_us) > SKEW_S * MICROS_PER_SECOND:
        problem = f"The request was signed over {SKEW_S} s from haltwire's time. Set the clock."
        raise Unproven("timestamp_outside_window", problem)
    # It is kept for twice the skew, since the daemons on one ledger have clocks of their own.
    id = sha256(f"{key.public_key}\n{nonce}".encode()).hexdigest()
    return Nonce(id, uuid4().hex, signed_us + 2 * SKEW_S * MICROS_PER_SECOND)


async def use_up(store: Store, nonce: Nonce | None) -> None:
    if nonce and not await store.submit(UseNonce(nonce)):
        raise Unproven("nonce_replayed", "This request has been seen before. Sign a new one.")
