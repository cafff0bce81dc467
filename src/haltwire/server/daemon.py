"""`haltwire serve`: one process that serves until it is told to stop."""

import asyncio
import errno
import gc
import logging
import signal
import socket
import sys
from collections.abc import Sequence

from haltwire.kernel.errors import SetupError
from haltwire.kernel.money import format_usd
from haltwire.runtime.settings import Settings
from haltwire.server.app import BACKLOG, serving

log = logging.getLogger("haltwire")


def serve(settings: Settings) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    listener = listen(settings.host, settings.port)
    with listener, asyncio.Runner(loop_factory=_new_loop) as runner:
        runner.run(_serve(settings, [listener]))


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = f"Port {port} on {host} is in use. Stop what uses it, or choose another"
            raise SetupError(f"{problem} with --port.") from None
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise SetupError(
            f"haltwire cannot listen on {host}, port {port}: {cause}. Check --host and --port."
        ) from None


async def _serve(settings: Settings, sockets: Sequence[socket.socket]) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with serving(settings, sockets) as governor:
        gc.freeze()  # What start-up made lives for ever, so the collector need not visit it.
        host, port = sockets[0].getsockname()[:2]
        ceiling = format_usd(settings.daily_nanos) if settings.daily_nanos else "none"
        log.info(
            "listening on http://%s:%d (data in %s; daily ceiling %s)",
            *(f"[{host}]" if ":" in host else host, port, settings.data_dir, ceiling),
        )
        await stop.wait()
        log.info("stopping, with %d calls in flight", len(governor.flights))


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
