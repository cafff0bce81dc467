"""Switch span export on for as long as a store is open. A fault in it stops nothing else."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from haltwire.extras import lacking
from haltwire.runtime.settings import Settings
from haltwire.store.store import Store

log = logging.getLogger(__name__)


@asynccontextmanager
async def exporting(settings: Settings, store: Store) -> AsyncIterator[bool]:
    """Gives whether spans are being sent."""
    sender = None
    if settings.export:
        try:
            from haltwire.runtime.telemetry.sending import Sender

            sender = Sender(settings.export)
            store.watchers.append(sender.watch)
        except ModuleNotFoundError:
            # Around an agent, the variables may well be meant for the agent alone.
            if not settings.is_private:
                log.warning("No spans are sent: OTLP export %s", lacking("otel"))
        except (ValueError, OSError, ImportError) as error:
            log.error("No spans are sent, since the exporter cannot start: %s.", error)
    try:
        yield sender is not None
    finally:
        if sender:
            await asyncio.to_thread(sender.close)
