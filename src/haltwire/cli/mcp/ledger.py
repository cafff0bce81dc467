"""Govern a server from this process, on the user's ledger."""

from collections.abc import Sequence
from dataclasses import replace

from haltwire.cli.mcp.stdio import Stdio, running
from haltwire.runtime.mcp.gateway import running_gateway
from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import operator_token
from haltwire.runtime.upkeep import running_governor
from haltwire.server.mcp.wrapping import Wrapping
from haltwire.wire.wrapping import Wrapped


async def on_ledger(settings: Settings, wrapped: Wrapped, command: Sequence[str]) -> int:
    """Gives the server's exit status."""
    settings = replace(settings, host="127.0.0.1")  # Nothing is bound, so no key is needed.
    async with running_governor(settings) as governor, running_gateway(governor) as gateway:
        headers = {"X-Haltwire-Key": operator_token(settings)}
        async with (
            Wrapping.opened(gateway, wrapped, headers) as wrapping,
            running(command, (settings.api_token, settings.operator_token)) as process,
        ):
            await wrapping.serve(stdio := Stdio(), process)
            await gateway.drain()
    await stdio.flush()
    return process.status
