"""The daemon inside a command's own process, on the user's ledger and a private port."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import operator_token
from haltwire.server.app import serving
from haltwire.server.listeners import listen, url_of

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Embedded:
    url: str
    operator_token: str = field(repr=False)


@asynccontextmanager
async def embedded(settings: Settings) -> AsyncIterator[Embedded]:
    """Serve until the block ends, then drain and settle."""
    # Nobody is told this token. That there is one shuts out other local callers.
    private = replace(settings, host=LOOPBACK, port=0, api_token=secrets.token_urlsafe(32))
    private = replace(private, channels=replace(settings.channels, log=False))
    (listener,) = listen(private.host, private.port)
    with listener:
        async with serving(private, listener):
            yield Embedded(url_of(listener), operator_token(private))
