"""The client's end of the socket that keeps one hold open."""

import asyncio
from collections.abc import Callable
from functools import partial

from aiohttp import ClientWebSocketResponse, WSMsgType
from msgspec import json
from msgspec.structs import replace

from haltwire.sdk.errors import ApiError, HaltwireError, error_for
from haltwire.sdk.link import POSTED, TIMEOUT_S, Link
from haltwire.sdk.plain import ENCODER
from haltwire.wire import gate as wire

PROGRESS_S = 20
SETTLE_S = 5
WITHDRAW_S = 0.5
LINGER_S = 0.003

_ANSWER = json.Decoder(wire.Held | wire.Settled | wire.Refusal)


def encoded(message: wire.Hold | wire.Screen) -> bytes:
    request = ENCODER.encode(message)
    if len(request) >= wire.MAX_MESSAGE_BYTES:
        problem = f"This call has over {wire.MAX_MESSAGE_BYTES >> 20} MiB of text. Send less."
        raise ApiError(problem, "request_too_large", 413)
    return request


class Holder:
    def __init__(
        self, link: Link, run_id: str, hold: wire.Hold, on_stop: Callable[[HaltwireError], None]
    ) -> None:
        request, loop = encoded(hold), asyncio.get_running_loop()
        self._link = link
        self._on_stop = on_stop
        self._answer: asyncio.Future[wire.Held | HaltwireError] = loop.create_future()
        self._settle: asyncio.Future[wire.Settle] = loop.create_future()
        self._then: asyncio.Future[wire.Post | None] = loop.create_future()
        self._posted: wire.Posted | HaltwireError = link.unreachable()
        self._is_settled = False
        self._task = loop.create_task(self._converse(run_id, request))

    async def held(self) -> wire.Held:
        """It can wait for money that other calls hold, or for a person."""
        if isinstance(answer := await asyncio.shield(self._answer), HaltwireError):
            raise answer
        return answer

    async def settle(self, settle: wire.Settle, *, lingers: bool = False) -> None:
        """One that `lingers` waits a moment for a request to `carry`."""
        if lingers:
            await asyncio.wait([self._then], timeout=LINGER_S)
        self.leave()
        self._settle.set_result(replace(settle, then=(then := self._then.result())))
        was_held = self._answer.done() and isinstance(self._answer.result(), wire.Held)
        patience_s = TIMEOUT_S if then else SETTLE_S if was_held else WITHDRAW_S
        await asyncio.wait([self._task], timeout=patience_s)
        self._task.cancel()
        if was_held and not self._is_settled:
            raise self._link.unreachable("a model call could not be settled, so it costs its hold")

    @property
    def can_carry(self) -> bool:
        return not (self._then.done() or self._task.done())

    async def carry(self, post: wire.Post) -> wire.Posted:
        self._then.set_result(post)
        await asyncio.wait([self._task])
        if isinstance(self._posted, HaltwireError):
            raise self._posted
        return self._posted

    def leave(self) -> None:
        """Linger no more."""
        if not self._then.done():
            self._then.set_result(None)

    async def _converse(self, run_id: str, request: bytes) -> None:
        failure: HaltwireError = self._link.unreachable()
        try:
            await self._link.converse(run_id, partial(self._talk, request), self._answer.done)
        except HaltwireError as error:
            failure = self._posted = error
        finally:
            if not self._answer.done():
                self._answer.set_result(failure)

    async def _talk(self, request: bytes, socket: ClientWebSocketResponse) -> None:
        await socket.send_frame(request, WSMsgType.TEXT)
        speaking = asyncio.create_task(self._speak(socket))
        try:
            await self._listen(socket)
        finally:
            speaking.cancel()
        self._is_settled = True
        if self._then.result():
            self._posted = await self._link.answer(socket, POSTED)

    async def _speak(self, socket: ClientWebSocketResponse) -> None:
        is_over = False
        while not (is_over or socket.closed):
            is_over = bool((await asyncio.wait([self._settle], timeout=PROGRESS_S))[0])
            message = self._settle.result() if is_over else wire.Progress()
            try:
                await socket.send_frame(json.encode(message), WSMsgType.TEXT)
            except ConnectionError:
                return  # The listener meets this too.

    async def _listen(self, socket: ClientWebSocketResponse) -> None:
        while True:
            match answer := await self._link.receive(socket, _ANSWER):
                case wire.Settled():
                    return
                case wire.Held():
                    self._answer.set_result(answer)
                case wire.Refusal() if self._answer.done():
                    self._on_stop(error_for(answer))
                case wire.Refusal():
                    raise error_for(answer)
