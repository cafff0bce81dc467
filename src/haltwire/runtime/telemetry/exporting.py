"""Switch span export on, if it is asked for. A fault in it stops nothing else."""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from haltwire.extras import lacking
from haltwire.runtime.settings import Settings
from haltwire.store.commits import Commit
from haltwire.store.store import Store
from haltwire.threads import in_thread

if TYPE_CHECKING:
    from haltwire.runtime.telemetry.sending import Sender

log = logging.getLogger(__name__)


@asynccontextmanager
async def exporting(settings: Settings, store: Store) -> AsyncIterator[bool]:
    """For as long as a store is open. Gives whether spans are being sent."""
    if sender := _sender(settings):
        store.watchers.append(sender.watch)
    try:
        yield sender is not None
    finally:
        if sender:
            await in_thread(sender.close)


def export(settings: Settings, commits: Iterable[Commit]) -> None:
    """For a process that has written to the ledger with no store, and is about to exit."""
    if sender := _sender(settings):
        for commit in commits:
            sender.watch(commit, {})
        sender.close()


def _sender(settings: Settings) -> "Sender | None":
    if settings.export:
        try:
            from haltwire.runtime.telemetry.sending import Sender

            return Sender(settings.export)
        except ModuleNotFoundError:
            # Around an agent, the variables may well be meant for the agent alone.
            if not settings.is_private:
                log.warning("No spans are sent: OTLP export %s", lacking("otel"))
        except (ValueError, OSError, ImportError) as error:
            log.error("No spans are sent, since the exporter cannot start: %s.", error)
    return None
