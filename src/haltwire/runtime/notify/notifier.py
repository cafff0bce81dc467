"""Keep every configured channel up to date with the ledger's notices, and the notices few."""

import asyncio
from collections.abc import Iterator

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.notices import Topic
from haltwire.runtime.notify.channel import Channel
from haltwire.runtime.notify.courier import Courier
from haltwire.runtime.notify.log import Log
from haltwire.runtime.notify.slack import Slack
from haltwire.runtime.notify.webhook import Webhook, webhook_key
from haltwire.runtime.settings import Settings
from haltwire.store import outbox, queries
from haltwire.store.store import Store

LOOK_S = 0.2
PURGE_EVERY_S = 300
KEPT_S = 3600
KEPT_FOR_A_DAEMON_S = 30 * 86_400
"""By a process that is not the daemon, and so cannot know what the daemon has yet to send."""
CLOSING_S = 2


class Notifier:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._store = store
        self._couriers = [Courier(channel, store) for channel in _channels(settings)]
        self._kept_s = KEPT_S if settings.channels.log else KEPT_FOR_A_DAEMON_S
        self._purge_due_us = 0

    async def look(self) -> None:
        # Not under a courier at work: after a long stop, old notices are still to be sent.
        if all(courier.is_idle for courier in self._couriers):
            await self._purge()
        if self._couriers:
            signals = (await self._store.read(queries.control)).signals
            for courier in self._couriers:
                courier.look(signals)

    async def close(self) -> None:
        """A send that is cut short is made again once its claim runs out."""
        for courier in self._couriers:
            courier.closing = True
        await finish_or_cancel({courier.task for courier in self._couriers if courier.task})

    async def _purge(self) -> None:
        if (now_us := self._store.clock()) >= self._purge_due_us:
            before_us = now_us - self._kept_s * MICROS_PER_SECOND
            if purge := await self._store.read(outbox.due_purge, before_us):
                await self._store.submit(purge)
            else:
                self._purge_due_us = now_us + PURGE_EVERY_S * MICROS_PER_SECOND


async def finish_or_cancel(tasks: set[asyncio.Task[None]]) -> None:
    if tasks:
        _, late = await asyncio.wait(tasks, timeout=CLOSING_S)
        for task in late:
            task.cancel()
        await asyncio.gather(*late, return_exceptions=True)


def _channels(settings: Settings) -> Iterator[Channel]:
    channels = settings.channels
    if channels.log:
        yield Log()
    if channels.approval_webhook:
        yield Webhook(channels.approval_webhook, Topic.APPROVAL_PENDING, webhook_key(settings))
    if channels.budget_webhook:
        yield Webhook(channels.budget_webhook, Topic.BUDGET_WARNING, webhook_key(settings))
    if channels.slack.is_on:
        yield Slack(channels.slack)
