"""The daemon inside a program's own process, on the user's ledger and a private port."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import new_token
from haltwire.runtime.upstreams import settings_in_place_of_child
from haltwire.server.app import serving
from haltwire.server.listeners import listen, url_of
from haltwire.wire.secrets import OPERATOR_PREFIX

LOOPBACK = "127.0.0.1"
DRAIN_S = 1


@dataclass(frozen=True)
class Embedded:
    url: str
    operator_token: str = field(repr=False)
    """Good on this port alone, and so are the tokens of the runs that it opens."""


def settings_for_agent(env: Environment) -> Settings:
    """They take nothing from the working directory, which may be a stranger's checkout."""
    settings = settings_in_place_of_child(env)
    if not env.in_process("MEMORY_DIR"):
        settings = replace(settings, memory_dir=settings.data_dir / "memory")
    if not env.in_process("DRAIN_SECONDS"):  # By then the agent is gone, and nobody would read on.
        settings = replace(settings, drain_s=DRAIN_S)
    return settings


@asynccontextmanager
async def embedded(settings: Settings) -> AsyncIterator[Embedded]:
    """Serve until the block ends, then drain and settle."""
    token = new_token(OPERATOR_PREFIX)
    private = replace(settings, host=LOOPBACK, port=0, operator_token=token, is_private=True)
    private = replace(private, lasting_token=settings.operator_token)
    private = replace(private, channels=replace(settings.channels, log=False))
    (listener,) = listen(private.host, private.port)
    with listener:
        async with serving(private, listener):
            yield Embedded(url_of(listener), token)
