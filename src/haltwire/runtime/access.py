"""Who is calling. Tokens are compared by their hashes, and never passed on."""

import secrets
from collections.abc import Mapping
from hashlib import sha256

from msgspec import Struct

from haltwire.kernel.errors import Refused, SetupError
from haltwire.runtime.files import write_whole
from haltwire.runtime.settings import Settings, is_loopback

TOKEN_PREFIX = "hw_"
OPERATOR_TOKEN_FILE = "operator.token"
PROVIDER_CREDENTIALS = ("Authorization", "X-Api-Key", "Api-Key")


class Caller(Struct, frozen=True, gc=False):
    key: str
    """The name that its daily ceiling is kept under."""
    credentials: tuple[tuple[str, str], ...] = ()
    """The headers in which it sent a provider's credential of its own."""


class Access:
    def __init__(self, settings: Settings) -> None:
        if not (settings.api_token or is_loopback(settings.host)):
            raise SetupError(
                f"Binding to {settings.host} would let anyone who can reach it spend your money. "
                "Set HALTWIRE_API_TOKEN to a long random secret, or bind to 127.0.0.1."
            )
        if operator_token(settings) == settings.api_token:
            raise SetupError(
                "HALTWIRE_API_TOKEN is the operator's token, so every agent would be the "
                "operator. Give it a value of its own."
            )
        self._keys = {_digest(operator_token(settings)): "operator"}
        self._open_to_local = not settings.api_token
        if settings.api_token:
            self._keys[_digest(settings.api_token)] = "api"

    def identify(self, headers: Mapping[str, str]) -> Caller:
        """`headers` must match names in any letter case."""
        named = headers.get("X-Haltwire-Key")
        key = self._keys.get(_digest(named)) if named else None
        credentials = []
        for header in PROVIDER_CREDENTIALS:
            if value := headers.get(header):
                token = value[7:].strip() if value[:7].lower() == "bearer " else value
                if match := self._keys.get(_digest(token)):
                    key = key or match
                elif not token.startswith(TOKEN_PREFIX):
                    credentials.append((header, value))
        # A reverse proxy on this machine makes every remote caller look local.
        if not key and self._open_to_local and not _was_forwarded(headers):
            key = "local"
        if not key:
            raise Refused(
                "unauthorized",
                "This haltwire needs a key. Send its HALTWIRE_API_TOKEN as the API key, or in "
                "the header X-Haltwire-Key.",
            )
        return Caller(key, tuple(credentials))


def _was_forwarded(headers: Mapping[str, str]) -> bool:
    return "X-Forwarded-For" in headers or "Forwarded" in headers


def _digest(token: str) -> bytes:
    return sha256(token.encode(errors="surrogateescape")).digest()


def operator_token(settings: Settings) -> str:
    if settings.operator_token:
        return settings.operator_token
    path = settings.data_dir / OPERATOR_TOKEN_FILE
    if not path.exists():
        token = f"{TOKEN_PREFIX}op_{secrets.token_urlsafe(32)}\n"
        write_whole(path, token.encode(), replace=False)
    try:
        token = path.read_text("utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise SetupError(f"{path} cannot be read: {error}.") from None
    if not token:
        raise SetupError(f"{path} is empty. Delete it, and a new token is made at the next start.")
    return token
