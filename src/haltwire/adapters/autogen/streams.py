"""A stream of AutoGen's that hangs up on the provider when it is closed.

AutoGen never closes a provider's stream, which would go on being billed. The provider's client does
so itself, but only if it is cancelled while it waits for the network.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from typing import Any, TypeVar

from autogen_core import CancellationToken

Piece = TypeVar("Piece")


class _Watcher(CancellationToken):
    """AutoGen reads each piece in a task of its own, which it shows to the call's token."""

    def __init__(self, token: CancellationToken | None) -> None:
        self._token = token
        self._reading: asyncio.Future[Any] | None = None

    def link_future(self, future: asyncio.Future[Any]) -> asyncio.Future[Any]:
        self._reading = future
        return self._token.link_future(future) if self._token else future

    async def until_waiting(self) -> None:
        """A read that is as it was two turns of the loop ago is neither starting nor ending."""
        before = None
        while before != (now := (self._reading, self._reading and self._reading.done())):
            before = now
            await asyncio.sleep(0)
            await asyncio.sleep(0)


async def closable(
    start: Callable[..., AsyncGenerator[Piece, None]], token: CancellationToken | None
) -> AsyncGenerator[Piece, None]:
    watcher = _Watcher(token)
    pieces: asyncio.Queue[Piece | None] = asyncio.Queue()

    async def read() -> None:
        async for piece in start(cancellation_token=watcher):
            pieces.put_nowait(piece)

    reading = asyncio.create_task(read())
    reading.add_done_callback(lambda _: pieces.put_nowait(None))
    try:
        while (piece := await pieces.get()) is not None:
            yield piece
        await reading
    finally:
        await watcher.until_waiting()
        reading.cancel()
