"""One opening of one run: its token, its latch, and the reports that it still has to send."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import TypeVar
from urllib.parse import quote

from msgspec import Raw, json

from haltwire.sdk import terms as options
from haltwire.sdk.connection import Connection
from haltwire.sdk.errors import Halted, HaltwireError, Unreachable
from haltwire.sdk.link import MAX_POST_BYTES, Link
from haltwire.sdk.reports import Reports
from haltwire.sdk.terms import Terms
from haltwire.wire import runs as wire
from haltwire.wire.gate import Noted, Post

Shape = TypeVar("Shape")

log = logging.getLogger("haltwire")

PATIENCE_S = 30
"""How long a daemon may be away, as for a restart, while there is something to lose."""
RETRY_S = 0.25


class Session:
    def __init__(
        self, connection: Connection, name: str, terms: Terms, parent: "Session | None" = None
    ) -> None:
        self.connection = connection
        self.portal = connection.portal
        self.parent = parent
        self._new = options.new_run(name, terms, parent.id if parent else "")
        self._named = options.named_limits(terms)
        self.id: str = self._new.run_id
        self.name = name
        self._may_exist = bool(terms.get("id"))
        self.approval_timeout: float | None = terms.get(
            "approval_timeout", parent.approval_timeout if parent else None
        )
        inherited = "allow" if parent and parent.fails_open else "refuse"
        self.fails_open: bool = terms.get("on_unreachable", inherited) == "allow"
        self.keyed_providers: list[str] = []
        self.last_refusal: HaltwireError | None = None
        """For a framework that keeps nothing of an error but its text."""
        self._link: Link | None = None
        self._opening = asyncio.Lock()
        self._halt: Halted | None = None
        self.reports = Reports(connection, self._report_failed)

    @property
    def halt(self) -> Halted | None:
        """Once met, it stands for as long as this opening lasts, and needs no daemon to."""
        return self._halt or (self.parent.halt if self.parent else None)

    @property
    def is_open(self) -> bool:
        return self._link is not None

    @property
    def wait_seconds(self) -> float | None:
        """`approval_timeout`, as the server takes it."""
        return None if self.approval_timeout is None else max(self.approval_timeout, 0)

    def latch(self, error: BaseException) -> None:
        if isinstance(error, HaltwireError):
            self.last_refusal = copy(error)
        if isinstance(error, Halted) and error.is_final:
            self._halt = self._halt or copy(error)

    @contextmanager
    def latching(self) -> Iterator[None]:
        try:
            yield
        except Halted as halt:
            self.latch(halt)
            raise

    def raise_if_halted(self) -> None:
        if halt := self.halt:
            raise copy(halt)

    def excuse(self, outage: Unreachable, action: str) -> None:
        if not self.fails_open:
            self.latch(outage)
            raise outage
        log.warning("%s goes ahead ungoverned. %s", action, outage)

    async def open(self) -> None:
        try:
            await self.link()
        except Unreachable as outage:
            self.excuse(outage, f"Run {self.id}")

    async def link(self) -> Link:
        """Under the run's own token. A run that began in an outage is opened when that ends."""
        if self._link is None:
            async with self._opening:
                self._link = self._link or await self._enrol()
        return self._link

    @property
    def opened(self) -> Link:
        if self._link is None:
            raise Unreachable(f"Run {self.id} is not open, since haltwire could not be reached.")
        return self._link

    def proxy(self) -> tuple[str, str]:
        """The address and the token by which a model's client reaches this run."""
        return f"{self.opened.url}/r/{quote(self.id, safe='')}", self.opened.key

    async def ask(
        self,
        shape: type[Shape],
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, str | float] = {},
    ) -> Shape:
        with self.latching():
            return await (await self.link()).ask(shape, method, path, body, query)

    async def post(
        self,
        shape: type[Shape],
        route: str,
        body: object,
        after: Callable[[], Awaitable[None]] | None = None,
    ) -> Shape:
        """The same, for one of this run's hot routes. `after` waits for earlier reports.

        If the only one is a settle that has yet to leave, the request goes with it instead. That
        spares a commit and a round trip.
        """
        text, carrier = Raw(json.encode(body)), self.reports.carrier
        with self.latching():
            if after and carrier and len(text) <= MAX_POST_BYTES and not self.halt:
                return json.decode((await carrier.carry(Post(route, text))).body, type=shape)
            if after:
                await after()
            return await (await self.link()).post(shape, self.id, route, text)

    def path(self, rest: str = "") -> str:
        return wire.run_path(self.id, rest)

    async def ready(self) -> None:
        """Before an action: whatever was reported of earlier ones has had its effect."""
        await self.reports.sent(only_what_matters=True)
        self.raise_if_halted()

    async def status(self) -> wire.Run:
        """The run as it stands: its status, its budget and what it has used."""
        await self.reports.sent()
        return await self.ask(wire.Run, "GET", self.path())

    async def finish(self, *, failed: bool = False, reason: str = "") -> wire.Run:
        """Say that the run is over. One that had stopped keeps its status."""
        return await self._end(wire.Run, "finish", failed, reason)

    async def close(self, *, failed: bool = False, reason: str = "") -> None:
        """The same, for a caller that does not need the run read back."""
        await self._end(Noted, "close", failed, reason)

    async def _end(self, shape: type[Shape], route: str, failed: bool, reason: str) -> Shape:
        ending = wire.RunEnding("failed" if failed else "completed", reason)
        return await self.post(shape, route, ending, self.reports.sent)

    async def _enrol(self) -> Link:
        if self.parent:
            await self.parent.link()
        link = await self.connection.link()
        if self._may_exist:
            token = await self._reopen(link)
        else:
            token = await link.post(wire.RunToken, self.id, "open", self._new)
        self.keyed_providers = token.providers
        return link.using(token.token)

    async def _reopen(self, link: Link) -> wire.RunToken:
        run = await link.ask(wire.Run, "POST", "/v1/runs", self._new)
        await self._lower(link, run)
        return await link.ask(wire.RunToken, "POST", self.path("/tokens"))

    async def _lower(self, link: Link, run: wire.Run) -> None:
        """A run that was open before may have higher limits than this opening names."""
        if options.above(run.budget, self._named):
            run = await link.ask(wire.Run, "POST", self.path("/lower"), self._named)
            for name in options.above(run.budget, self._named):
                log.warning("Run %s keeps the `%s` that an operator extended it to.", self.id, name)

    def _report_failed(self, error: HaltwireError) -> None:
        if isinstance(error, Halted):
            self.latch(error)
        else:
            log.warning("A report on run %s was lost. %s", self.id, error)


async def patiently(request: Callable[[], Awaitable[Shape]]) -> Shape:
    """For a request that is harmless to repeat."""
    give_up = None
    while True:
        try:
            return await request()
        except Unreachable:
            give_up = give_up or time.monotonic() + PATIENCE_S
            if time.monotonic() >= give_up:
                raise
        await asyncio.sleep(RETRY_S)
