"""A reply, encrypted with a key made from its request.

The request is never stored, so only whoever sends it again can read the reply.
"""

import secrets
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import TypeVar

from msgspec import Struct, json, msgpack

Content = TypeVar("Content")

NONCE_BYTES = 12


class Envelope(Struct, frozen=True):
    key: bytes

    @classmethod
    def of(cls, fingerprint: bytes, *whose: str) -> "Envelope":
        return cls(sha256(json.encode(whose) + fingerprint).digest())

    @property
    def request_hash(self) -> str:
        """What the reply is found by. The key cannot be had from it."""
        return sha256(self.key).hexdigest()

    def seal(self, content: object) -> str:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce = secrets.token_bytes(NONCE_BYTES)
        sealed = AESGCM(self.key).encrypt(nonce, msgpack.encode(content), None)
        return b64encode(nonce + sealed).decode()

    def open(self, sealed: str, kind: type[Content]) -> Content | None:
        """None if it was altered."""
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        try:
            data = b64decode(sealed)
            opened = AESGCM(self.key).decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], None)
            return msgpack.decode(opened, type=kind)
        except (InvalidTag, ValueError):
            return None
