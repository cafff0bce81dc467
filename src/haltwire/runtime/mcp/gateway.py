"""What the MCP requests of one process share."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager

from haltwire.kernel.events import Outcome
from haltwire.runtime.governor import Governor
from haltwire.runtime.mcp.hints import Hints
from haltwire.runtime.mcp.servers import Servers
from haltwire.runtime.mcp.watch import SWEEP_S, Watch
from haltwire.runtime.seals import Seals

log = logging.getLogger(__name__)

LANDING_S = 5


class Gateway:
    def __init__(self, governor: Governor) -> None:
        self.governor = governor
        self.store = governor.store
        self.servers = Servers(governor.settings)
        self.seals = Seals(governor.settings)
        self.hints = Hints()
        self.watch = Watch(governor.store, governor.settings.silence_s)
        self.wrapped_bytes = 0
        """In the open requests of `haltwire mcp`."""
        self._errands: set[asyncio.Future[object]] = set()
        governor.policy_watch.listeners.append(self.servers.reload)

    def meanwhile(self, errand: Awaitable[object]) -> None:
        """See to something that no client need wait for."""
        self._errands.add(future := asyncio.ensure_future(errand))
        future.add_done_callback(self._errand_done)

    async def drain(self) -> None:
        """Let the requests that a server is working on finish, and end the others at once."""
        lives = self.watch.lives
        cut_s = time.monotonic() + self.governor.settings.drain_s
        while (lives or self._errands) and time.monotonic() < cut_s + LANDING_S:
            for live in lives.values():
                if live.heard_s is None or time.monotonic() >= cut_s:
                    live.interrupt(Outcome.SHUTDOWN)
            await asyncio.sleep(SWEEP_S)

    async def sweep(self) -> None:
        while True:
            try:
                await self.watch.sweep()
                self.servers.children.reap()
            except Exception:
                log.exception("The sweep of MCP requests failed")

    def _errand_done(self, future: "asyncio.Future[object]") -> None:
        self._errands.discard(future)
        if not future.cancelled() and (error := future.exception()):
            log.error("Part of an MCP call's record may be missing: %s", error)


@asynccontextmanager
async def running_gateway(governor: Governor) -> AsyncIterator[Gateway]:
    gateway = Gateway(governor)
    sweeping = asyncio.create_task(gateway.sweep())
    try:
        yield gateway
    finally:
        sweeping.cancel()
        await asyncio.wait([sweeping])
        await gateway.servers.close()
