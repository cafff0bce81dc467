"""`haltwire serve`: check everything once, then serve in this process or in workers."""

import asyncio
import gc
import logging
import multiprocessing
import signal
import socket
import sys
from contextlib import closing
from functools import partial

from haltwire.kernel.errors import Refused, SetupError
from haltwire.kernel.events import Outcome
from haltwire.kernel.money import format_usd
from haltwire.kernel.periods import utc_day
from haltwire.loops import new_loop, set_by
from haltwire.runtime.database import wall_clock
from haltwire.runtime.importing.places import warn_of_unimported
from haltwire.runtime.mcp.servers import check_variables
from haltwire.runtime.prices.book import PriceBook
from haltwire.runtime.settings import Settings
from haltwire.runtime.startup import prepare_ledger
from haltwire.server.app import serving
from haltwire.server.listeners import allow_sockets, listen, url_of
from haltwire.server.workers import supervise
from haltwire.store import queries
from haltwire.store.connection import Connect

log = logging.getLogger("haltwire")

EXIT_S = 20
"""How long a worker may take after its drain, to settle and to give up on a silent database."""


def serve(settings: Settings) -> None:
    _prepare_process(settings)
    # Workers do not open the ledger themselves, so that one replaced during an outage still
    # starts, and answers the connections that are queued for it.
    connect = prepare_ledger(settings)
    check_variables(settings)
    listeners = listen(settings.host, settings.port, settings.workers)
    with closing(connect()) as db:
        log.info("resumed runs from store count=%d", queries.count_open_runs(db))
        warn_of_unimported(db, settings)
        if queries.control(db).stopped_us:
            log.warning("Every run is stopped. `haltwire unstop` lets them go on.")
    if settings.workers == 1:
        _run(settings, listeners[0], connect)
        return
    PriceBook(settings, utc_day(wall_clock()))
    supervise(
        [partial(_work, settings, listener, connect) for listener in listeners],
        listeners,
        on_start=partial(_announce, settings, listeners[0]),
        stop_within_s=settings.drain_s + EXIT_S,
    )


def _work(settings: Settings, listener: socket.socket, connect: Connect) -> None:
    _prepare_process(settings)
    try:
        _run(settings, listener, connect)
    except (Refused, SetupError) as error:
        sys.exit(f"error: {error}")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It may be meant for a sibling's calls.


def _run(settings: Settings, listener: socket.socket, connect: Connect) -> None:
    with listener, asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(_serve(settings, listener, connect))


async def _serve(settings: Settings, listener: socket.socket, connect: Connect) -> None:
    loop, stop = asyncio.get_running_loop(), set_by(signal.SIGTERM, signal.SIGINT)
    parent = multiprocessing.parent_process()
    if parent:  # A worker does not outlive its supervisor.
        loop.add_reader(parent.sentinel, stop.set)
    async with serving(settings, listener, connect=connect) as governor:
        # What start-up made lives for ever, and what a call makes is freed when it ends.
        gc.freeze()
        gc.set_threshold(10_000)
        if not parent:
            _announce(settings, listener)
        await stop.wait()
        if parent:
            loop.remove_reader(parent.sentinel)
        if governor.flights:
            log.info(
                "Stopping once %d calls finish, or in %d s. Ctrl-C cuts them now.",
                *(len(governor.flights), settings.drain_s),
            )
        loop.add_signal_handler(signal.SIGINT, governor.flights.interrupt_all, Outcome.SHUTDOWN)


def _prepare_process(settings: Settings) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    allow_sockets(settings.max_calls)


def _announce(settings: Settings, listener: socket.socket) -> None:
    ledger = settings.ledger_name
    ceiling = format_usd(settings.daily_nanos) if settings.daily_nanos else "none"
    log.info("listening on %s (ledger in %s; daily ceiling %s)", url_of(listener), ledger, ceiling)
    if warning := settings.channels.slack.warning:
        log.warning("%s", warning)
    for provider in settings.providers.values():
        if not (provider.has_key or provider.is_trusted):
            log.warning(
                "The address of %s comes from .env, so it is sent no key from anywhere else. "
                "If it needs one, put %s in .env too.",
                *(provider.name, provider.key_name),
            )
