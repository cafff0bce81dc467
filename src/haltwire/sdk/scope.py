"""`haltwire.run`: a block or a function during which a run is open and current."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable
from contextvars import Token
from functools import partial, wraps
from types import TracebackType
from typing import Any, TypeVar, Unpack, cast, overload

from haltwire.sdk import terms as options
from haltwire.sdk.connection import Connection
from haltwire.sdk.current import CURRENT, session_of
from haltwire.sdk.errors import HaltwireError, causes_of, halt_of, refusal_in, tells_of_halt
from haltwire.sdk.portal import Pending
from haltwire.sdk.runs import AsyncRun, Run
from haltwire.sdk.session import Session, log
from haltwire.sdk.sharing import lender_of
from haltwire.sdk.terms import Terms

Function = TypeVar("Function", bound=Callable[..., Any])


class Scope:
    """Inside another run, it opens a child of that run. Leaving it finishes the run."""

    _session: Session
    _token: Token[Run | AsyncRun | None]

    def __init__(
        self,
        name: str,
        terms: Terms,
        connection: Connection | None = None,
        parent: Session | None = None,
    ) -> None:
        options.check(terms)
        self._name = name
        self._terms = terms
        self._connection = connection
        self._parent = parent
        self._is_entered = False
        self._give_back: Callable[[], Awaitable[None]] | None = None

    def __call__(self, function: Function) -> Function:
        """Each call of the function is a run, named after it unless the scope has a name."""
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("A generator would outlive its run. Use `with haltwire.run()` in it.")

        def scope() -> Scope:
            name = self._name or function.__name__
            return Scope(name, self._terms, self._connection, self._parent)

        def call(*args: Any, **kwargs: Any) -> Any:
            with scope():
                return function(*args, **kwargs)

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            async with scope():
                return await function(*args, **kwargs)

        chosen = call_async if inspect.iscoroutinefunction(function) else call
        return cast(Function, wraps(function)(chosen))

    def __enter__(self) -> Run:
        opening = self._start()
        try:
            opening.wait()
        except BaseException:
            self._session.portal.start(self._release()).wait()
            raise
        self._token = CURRENT.set(run := Run(self._session))
        return run

    async def __aenter__(self) -> AsyncRun:
        opening = self._start()
        try:
            await opening
        except BaseException:
            await asyncio.shield(self._session.portal.start(self._release()))
            raise
        self._token = CURRENT.set(run := AsyncRun(self._session))
        return run

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if typed := self._stop(error).wait():
            raise typed from error

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if typed := await asyncio.shield(self._stop(error)):
            raise typed from error

    def _start(self) -> Pending[None]:
        if self._is_entered:
            raise HaltwireError("This scope has been entered already. Call haltwire.run again.")
        self._is_entered = True
        parent, connection = self._parent, self._connection
        if parent is None and CURRENT.get():
            outer = session_of()
            parent = outer if connection in (None, outer.connection) else None
        self._session = Session(
            connection or self._connect(parent), self._name, self._terms, parent
        )
        return self._session.portal.start(self._session.open())

    def _connect(self, parent: Session | None) -> Connection:
        if parent is None:
            lender = lender_of(os.getpid())
            self._give_back = partial(lender.take_back, connection := lender.lend())
        elif parent.portal.is_inherited:
            # The process that this one was forked from has the server, or knows the way to it.
            connection = Connection(parent.opened.url, parent.opened.key)
            self._give_back = connection.close
        else:
            connection = parent.connection
        return connection

    def _stop(self, error: BaseException | None) -> Pending[HaltwireError | None]:
        CURRENT.reset(self._token)
        return self._session.portal.start(self._close(error))

    async def _close(self, error: BaseException | None) -> HaltwireError | None:
        """Gives the error of ours that `error` stands for, if it does."""
        session, halt_reason = self._session, ""
        try:
            # The text of an error can hold anything, so the record gets only its type.
            reason = type(error).__name__ if error else ""
            halt_reason = (
                await session.finish(failed=_is_failure(error), reason=reason)
            ).halt_reason
        except HaltwireError as failure:
            log.warning("Run %s could not be marked as finished. %s", session.id, failure)
        finally:
            await self._release()
        if not isinstance(error, Exception) or isinstance(error, HaltwireError):
            return None
        if refusal := refusal_in(error):
            return refusal
        if (last := session.last_refusal) and str(last) in str(error):
            return last
        if halt_reason and any(tells_of_halt(str(cause)) for cause in causes_of(error)):
            return halt_of(session.id, halt_reason)
        return None

    async def _release(self) -> None:
        if self._give_back:
            await self._give_back()


def _is_failure(error: BaseException | None) -> bool:
    return error is not None and not (isinstance(error, SystemExit) and not error.code)


@overload
def run(name: str = "", **terms: Unpack[Terms]) -> Scope: ...
@overload
def run(name: Function) -> Function: ...
def run(name: str | Function = "", **terms: Unpack[Terms]) -> Scope | Function:
    """A run with a budget: enter it with `with` or `async with`, or decorate a function with it."""
    return Scope(name, terms) if isinstance(name, str) else Scope("", terms)(name)
