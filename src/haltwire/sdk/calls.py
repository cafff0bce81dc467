"""A model call under a run's cap: a hold before it leaves, and a settle however it ends."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from types import TracebackType
from typing import Literal, Self, TypeVar
from urllib.parse import unquote

from msgspec.structs import replace

from haltwire.sdk.errors import HaltwireError, Unreachable, refusal_in, unsent
from haltwire.sdk.portal import Pending
from haltwire.sdk.retries import Attempts, Retries
from haltwire.sdk.sending import listen_for_retries, outcome_of, sending
from haltwire.sdk.session import Session
from haltwire.wire import gate as wire

Result = TypeVar("Result")

_NO_BOUND = (
    "{!r} has a cost or an effect that an adapter cannot bound. Give the model's client "
    "`run.openai_options()` or `run.anthropic_options()`: the proxy can govern it."
)


def is_under(base_url: str | None, address: str) -> bool:
    return unquote(f"{base_url}/").startswith(unquote(f"{address}/"))


class ModelCall:
    """Enter it, or `begin` and `end` it. In between, send `texts` with at most `limit`.

    If the model's client goes through this run's proxy, which does all this itself, it only checks
    the latch and gives the proxy's refusals their types.
    """

    def __init__(
        self,
        session: Session,
        hold: wire.Hold,
        base_url: str | None,
        hosted: Sequence[str] = (),
        retries: Retries | None = None,
    ) -> None:
        self.texts = [part.text for part in hold.parts]
        """One for each part, masked or withheld as policy says."""
        self.is_edited = False
        self.is_excused = False
        """Whether it goes ahead ungoverned, in an outage."""
        self.is_followed = False
        """Set this if a tool's check or the run's end is sure to follow, to share its commit."""
        self.limit = hold.limit
        self.headers: dict[str, str] = {}
        """To send where that is possible. By them the proxy knows a call that is held already."""
        self.used: wire.Used | None = None
        """Set this when the provider has given its counts. Without them the charge is generous."""
        self._session = session
        self._hold = replace(hold, wait_seconds=session.wait_seconds)
        self._base_url = base_url
        self._hosted = hosted
        self._retries = retries
        self._holder: Attempts | None = None
        self._has_answer = False
        self._streamed_bytes: int | None = None
        self._is_begun = False
        self._stop: HaltwireError | None = None
        self._waiting: tuple[asyncio.AbstractEventLoop, asyncio.Timeout] | None = None

    def begin(self) -> Pending[Self]:
        listen_for_retries()
        return self._session.portal.start(self._begin())

    def end(self, error: BaseException | None = None) -> None:
        """It never raises and never waits. Only the first end counts."""
        if error and (refusal := refusal_in(error)):
            self._session.latch(refusal)
        holder, self._holder = self._holder, None
        if holder:
            settle = wire.Settle(self._outcome(error), self.used, self._streamed_bytes)
            self._session.reports.send(self._settle(holder, settle), matters=True)

    def withdraw(self) -> None:
        """End a call that was not sent after all, at no cost."""
        self._is_begun = False
        self.end()

    def saw(self, text: str = "") -> None:
        """Note a piece of a streamed reply. Raises if the run was stopped meanwhile."""
        self._streamed_bytes = (self._streamed_bytes or 0) + len(text.encode(errors="replace"))
        if self._stop:
            raise self._stop

    async def wait(self, work: Awaitable[Result]) -> Result:
        """Await the provider, and stop doing so if the run is stopped."""
        try:
            async with asyncio.timeout(None) as timer:
                self._waiting = asyncio.get_running_loop(), timer
                if self._stop:
                    self._cut()
                with sending(self._retrying):
                    result = await work
                self._has_answer = True
                return result
        except TimeoutError:
            if self._stop and timer.expired():
                raise self._stop from None
            raise
        finally:
            self._waiting = None

    def block(self, work: Callable[[], Result]) -> Result:
        """Call a provider's client that blocks. Its retries each wait for a hold."""
        with sending(partial(self._retrying, blocks=True)):
            return work()

    async def stream(self, items: AsyncIterable[Result]) -> AsyncGenerator[Result, None]:
        """`wait` for each item. The caller says what it `saw`, and closes `items`."""
        iterator = aiter(items)
        while True:
            self.saw()
            try:
                item = await self.wait(anext(iterator))
            except StopAsyncIteration:
                return
            yield item

    def __enter__(self) -> Self:
        try:
            return self.begin().wait()
        except BaseException:
            self.withdraw()  # Its caller may have left just as the hold was granted.
            raise

    async def __aenter__(self) -> Self:
        try:
            return await self.begin()
        except BaseException:
            self.withdraw()
            raise

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.end(error)
        if isinstance(error, Exception) and not isinstance(error, HaltwireError):
            if refusal := refusal_in(error):
                raise refusal from error

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.__exit__(kind, error, trace)

    async def _begin(self) -> Self:
        session = self._session
        await session.ready()
        try:
            link = await session.link()
            if self._is_under(session.proxy()[0]):
                return self
            if self._hosted and not self._is_under(link.url):
                raise unsent(_NO_BOUND.format(self._hosted[0]))
            self._holder = holder = Attempts(link, session.id, self._hold, self._stopped)
            held = await holder.held()
        except BaseException as error:
            session.latch(error)
            self.end(error)
            if not isinstance(error, Unreachable):
                raise
            session.excuse(error, f"A call to {self._hold.model!r}")
            self.is_excused = True
            return self
        self._is_begun, self.is_edited = True, bool(held.edits)
        self.texts = [held.edits.get(place, text) for place, text in enumerate(self.texts)]
        self.limit = held.limit or self.limit
        if not self._is_under(link.url):  # The proxy sees each attempt.
            holder.expect(self._retries, self.limit, self._is_answered)
        if self._base_url is None or self._is_under(link.url):
            self.headers = {wire.HOLD_HEADER: held.id}
            if session.id.isascii():
                self.headers["X-Haltwire-Run-Id"] = session.id
        return self

    async def _settle(self, attempts: Attempts, settle: wire.Settle) -> None:
        holder = await attempts.last(is_answered=(is_ok := settle.outcome == "ok"))
        await self._session.reports.settle(holder, settle, lingers=is_ok and self.is_followed)

    def _retrying(self, was_billed: bool, *, blocks: bool = False) -> None:
        """A client that is awaited pauses before it retries, and is cut off if that is refused."""
        if was_billed and (holder := self._holder):
            renewing = self._session.portal.start(holder.retry())
            if blocks:
                renewing.wait()
        if self._stop:
            raise self._stop

    def _is_answered(self) -> bool:
        return self._has_answer or bool(self._streamed_bytes)

    def _is_under(self, address: str) -> bool:
        return is_under(self._base_url, address)

    def _outcome(
        self, error: BaseException | None
    ) -> Literal["ok", "failed", "rejected", "unsent"]:
        if not self._is_begun:
            return "unsent"
        if error is None:
            return "ok"
        return "failed" if self.used or self._streamed_bytes else outcome_of(error)

    def _stopped(self, why: HaltwireError) -> None:
        self._session.latch(why)
        self._stop = why
        if waiting := self._waiting:
            with suppress(RuntimeError):  # That loop has closed.
                waiting[0].call_soon_threadsafe(self._cut)

    def _cut(self) -> None:
        if self._waiting and not self._waiting[1].expired():
            self._waiting[1].reschedule(0)
