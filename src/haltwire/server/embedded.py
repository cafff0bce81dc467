"""The daemon inside a command's own process, on the user's ledger and a private port."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import OPERATOR_PREFIX, new_token
from haltwire.server.app import serving
from haltwire.server.listeners import listen, url_of

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Embedded:
    url: str
    operator_token: str = field(repr=False)
    """Good on this port alone, and so are the tokens of the runs that it opens."""


@asynccontextmanager
async def embedded(settings: Settings) -> AsyncIterator[Embedded]:
    """Serve until the block ends, then drain and settle."""
    token = new_token(OPERATOR_PREFIX)
    private = replace(settings, host=LOOPBACK, port=0, operator_token=token, is_private=True)
    private = replace(private, channels=replace(settings.channels, log=False))
    (listener,) = listen(private.host, private.port)
    with listener:
        async with serving(private, listener):
            yield Embedded(url_of(listener), token)
