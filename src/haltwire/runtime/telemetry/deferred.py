"""Charge the spans that were put by, once the calls that they might tell of have ended."""

import asyncio
import logging

from haltwire.kernel.errors import Refused
from haltwire.kernel.spans import ChargeDeferred
from haltwire.runtime.governor import Governor
from haltwire.store.connection import StoreDown
from haltwire.store.under_way import spans_due

log = logging.getLogger(__name__)

AT_ONCE = 32
"""So that many spans hold up no proxied call for long."""


async def charge_deferred(governor: Governor) -> None:
    store = governor.store

    async def charge(command: ChargeDeferred) -> None:
        try:
            await store.submit(command)
        except StoreDown:
            raise
        except Refused as refused:
            log.warning("A span of %r is not charged: %s", command.report.run_id, refused.message)

    while due := await store.read(spans_due, store.clock(), AT_ONCE):
        registry = (await governor.access.roster()).registry
        await asyncio.gather(*(charge(ChargeDeferred(s.id, s.report(registry))) for s in due))
