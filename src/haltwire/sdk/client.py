"""One connection, for many runs or for an operator's work."""

from typing import Self, Unpack

from haltwire.sdk import desk
from haltwire.sdk import terms as options
from haltwire.sdk.connection import Connection
from haltwire.sdk.current import RunHandle, session_of
from haltwire.sdk.portal import Facade, awaiting, blocking
from haltwire.sdk.runs import AsyncRun, Run
from haltwire.sdk.scope import Scope
from haltwire.sdk.session import Session
from haltwire.sdk.terms import Terms


class _Connected(Facade[Connection]):
    def __init__(self, url: str | None = None, key: str | None = None) -> None:
        """By default HALTWIRE_URL and HALTWIRE_KEY. The key's role says what the client may do.

        With no address it starts a server on this machine's ledger, and is the operator there.
        """
        super().__init__(Connection(url, key))

    def run(self, name: str = "", **terms: Unpack[Terms]) -> Scope:
        """As `haltwire.run`, over this connection."""
        return Scope(name, terms, self._core)

    def _session(self, name: str, terms: Terms, parent: RunHandle | None) -> Session:
        options.check(terms)
        return Session(self._core, name, terms, session_of(parent) if parent else None)


class Client(_Connected):
    request = blocking(desk.request)
    runs = blocking(desk.runs)
    status = blocking(desk.status)
    ledger = blocking(desk.ledger)
    receipt = blocking(desk.receipt)
    summary = blocking(desk.summary)
    cancel = blocking(desk.cancel)
    extend = blocking(desk.extend)
    stop = blocking(desk.stop)
    unstop = blocking(desk.unstop)
    approvals = blocking(desk.approvals)
    approval = blocking(desk.approval)
    approve = blocking(desk.approve)
    deny = blocking(desk.deny)

    def open_run(
        self, name: str = "", *, parent: RunHandle | None = None, **terms: Unpack[Terms]
    ) -> Run:
        """A run that outlives any block. It is not made current, and nothing finishes it."""
        session = self._session(name, terms, parent)
        session.portal.start(session.open()).wait()
        return Run(session)

    def close(self) -> None:
        self._core.close_and_wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Connected):
    request = awaiting(desk.request)
    runs = awaiting(desk.runs)
    status = awaiting(desk.status)
    ledger = awaiting(desk.ledger)
    receipt = awaiting(desk.receipt)
    summary = awaiting(desk.summary)
    cancel = awaiting(desk.cancel)
    extend = awaiting(desk.extend)
    stop = awaiting(desk.stop)
    unstop = awaiting(desk.unstop)
    approvals = awaiting(desk.approvals)
    approval = awaiting(desk.approval)
    approve = awaiting(desk.approve)
    deny = awaiting(desk.deny)

    async def open_run(
        self, name: str = "", *, parent: RunHandle | None = None, **terms: Unpack[Terms]
    ) -> AsyncRun:
        """A run that outlives any block. It is not made current, and nothing finishes it."""
        session = self._session(name, terms, parent)
        await session.portal.start(session.open())
        return AsyncRun(session)

    async def close(self) -> None:
        await self._core.close_and_await()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
