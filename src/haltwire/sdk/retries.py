"""A hold for each attempt that a provider's client makes by itself.

Such a client gives up on a request after its timeout and sends it again, telling nobody, and the
provider may bill both. So after that time the first costs its hold, and another is taken.
"""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from haltwire.sdk.errors import Halted, HaltwireError
from haltwire.sdk.holds import Holder
from haltwire.sdk.link import Link
from haltwire.wire import gate as wire

_TOO_DEAR = (
    "The model did not answer within its client's timeout, and haltwire cannot hold enough for a "
    "second attempt. Stream the reply, or give the client more time."
)


class Retries(NamedTuple):
    timeout_s: float
    times: int


class Attempts:
    """The hold of a call's latest attempt."""

    def __init__(
        self,
        link: Link,
        run_id: str,
        hold: wire.Hold,
        on_stop: Callable[[HaltwireError], None],
    ) -> None:
        self._link = link
        self._run_id = run_id
        self._hold = hold
        self._on_stop = on_stop
        self._holder = Holder(link, run_id, hold, on_stop)
        self._renewing: asyncio.Task[None] | None = None

    async def held(self) -> wire.Held:
        return await self._holder.held()

    def expect(self, retries: Retries, limit: int | None, is_answered: Callable[[], bool]) -> None:
        """The client sends the same request again, so its `limit` cannot be lowered."""
        hold = replace(self._hold, limit=limit, thinking_tokens=limit or 0)
        self._renewing = asyncio.create_task(self._renew(retries, hold, is_answered))

    async def settle(self, settle: wire.Settle) -> None:
        if self._renewing:
            self._renewing.cancel()
        await self._holder.settle(settle)

    async def _renew(
        self, retries: Retries, hold: wire.Hold, is_answered: Callable[[], bool]
    ) -> None:
        for _ in range(retries.times):
            await asyncio.sleep(retries.timeout_s)
            if is_answered():
                return
            # The server has the new one wait, if it needs the money that the last still holds.
            last = self._holder
            self._holder = Holder(self._link, self._run_id, hold, self._on_stop)
            try:
                await last.settle(wire.Settle("failed"))
                if 0 < (await self._holder.held()).limit < (hold.limit or 0):
                    raise Halted(_TOO_DEAR, "dollar_budget_exceeded", is_final=False)
            except HaltwireError as refusal:
                self._on_stop(refusal)
                return
