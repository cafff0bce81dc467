"""Marks that any process with the operator's token can make again, with nothing stored."""

import hmac
from functools import cached_property
from hashlib import blake2b, pbkdf2_hmac

from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import operator_token


class Seals:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def mark(self, text: str, *context: str) -> str:
        signed = "\0".join((*context, text)).encode(errors="surrogateescape")
        return blake2b(signed, key=self._key, digest_size=16).hexdigest()

    def seal(self, text: str, *context: str) -> str:
        return f"{text}.{self.mark(text, *context)}"

    def unseal(self, sealed: str, *context: str) -> str:
        """Empty unless it was sealed in this very context."""
        text = sealed.rpartition(".")[0]
        is_ours = sealed.isascii() and hmac.compare_digest(self.seal(text, *context), sealed)
        return text if is_ours else ""

    @cached_property
    def _key(self) -> bytes:
        """Stretched, since an operator may have chosen the token and agents see the seals."""
        return pbkdf2_hmac("sha256", operator_token(self._settings).encode(), b"mcp", 50_000)
