"""A hold for each attempt that a provider's client makes by itself.

Such a client sends a request again after a timeout or a broken connection, and the provider may
bill both. So the first then costs its hold, and another is taken. OpenAI's and Anthropic's clients
log each retry. For any other, the passing of its timeout is all that there is to go by.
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
    "The model's client got no answer, and haltwire cannot hold enough for a second attempt. "
    "Stream the reply, or give the client more time."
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
        self._renews = False
        self._renewing = asyncio.Lock()
        self._renewals = 0
        self._retries_heard = 0
        self._timer: asyncio.Task[None] | None = None

    async def held(self) -> wire.Held:
        return await self._holder.held()

    def expect(
        self, retries: Retries | None, limit: int | None, is_answered: Callable[[], bool]
    ) -> None:
        """The client sends the same request again, so its `limit` cannot be lowered."""
        self._hold = replace(self._hold, limit=limit, thinking_tokens=limit or 0)
        self._renews = True
        if retries:
            self._timer = asyncio.create_task(self._time(retries, is_answered))

    async def retry(self) -> None:
        """The client says that it has lost an attempt. The timer may have seen to that already."""
        self._retries_heard += 1
        await self._renew(self._retries_heard)

    async def last(self, *, is_answered: bool) -> Holder:
        """The one to settle. No more are taken."""
        if is_answered:
            async with self._renewing:  # An answer can come before its hold, and must be charged.
                pass
        self._renews = False
        if self._timer:
            self._timer.cancel()
        return self._holder

    async def _time(self, retries: Retries, is_answered: Callable[[], bool]) -> None:
        for lost in range(1, retries.times + 1):
            await asyncio.sleep(retries.timeout_s)
            if is_answered():
                return
            await self._renew(lost)

    async def _renew(self, lost: int) -> None:
        async with self._renewing:
            if not self._renews or lost <= self._renewals:
                return
            # The server has the new one wait, if it needs the money that the last still holds.
            last, self._renewals = self._holder, lost
            self._holder = Holder(self._link, self._run_id, self._hold, self._on_stop)
            try:
                await last.settle(wire.Settle("failed"))
                if 0 < (await self._holder.held()).limit < (self._hold.limit or 0):
                    raise Halted(_TOO_DEAR, "dollar_budget_exceeded", is_final=False)
            except HaltwireError as refusal:
                if self._renews:
                    self._renews = False
                    self._on_stop(refusal)
