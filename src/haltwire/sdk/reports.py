"""What one run is still telling the server, while its program goes on."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from haltwire.sdk.connection import REPORT_S, Connection
from haltwire.sdk.errors import HaltwireError
from haltwire.sdk.holds import Holder
from haltwire.wire.gate import Settle


class Reports:
    def __init__(self, connection: Connection, on_failure: Callable[[HaltwireError], None]) -> None:
        self._connection = connection
        self._portal = connection.portal
        self._on_failure = on_failure
        self._tasks: dict[asyncio.Task[None], bool] = {}
        self._lingering: Holder | None = None

    @property
    def carrier(self) -> Holder | None:
        """The settle that a request can leave with, if no other report must come before that."""
        holder = self._lingering
        return holder if holder and holder.can_carry and len(self._tasks) == 1 else None

    def send(self, sending: Coroutine[Any, Any, object], *, matters: bool) -> None:
        """From any thread. It never raises or waits. One that `matters` can halt the run."""

        async def send() -> None:
            try:
                await sending
            except HaltwireError as error:
                self._on_failure(error)

        def start() -> None:
            self._tasks[task := asyncio.create_task(send())] = matters
            task.add_done_callback(self._tasks.pop)
            self._connection.close_after(task)

        if self._portal.is_open:
            self._portal.loop.call_soon_threadsafe(start)
        else:
            sending.close()

    async def settle(self, holder: Holder, settle: Settle, *, lingers: bool) -> None:
        if lingers:
            self._lingering = holder
        await holder.settle(settle, lingers=lingers)

    async def sent(self, *, only_what_matters: bool = False) -> None:
        if self._lingering:
            self._lingering.leave()
        if tasks := [t for t, matters in self._tasks.items() if matters or not only_what_matters]:
            await asyncio.wait(tasks, timeout=REPORT_S)
