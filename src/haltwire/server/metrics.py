"""`GET /metrics`, for Prometheus."""

import asyncio
from collections.abc import AsyncIterator
from hmac import compare_digest

from aiohttp import web

from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.errors import Refused
from haltwire.runtime.access import ANY_ROLE
from haltwire.runtime.governor import Governor
from haltwire.runtime.roster import API_KEY_NAME, LOCAL
from haltwire.runtime.telemetry.survey import Survey, Surveyor
from haltwire.runtime.tokens import digest_of
from haltwire.server.guard import IS_CONTROL
from haltwire.threads import in_thread

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SHARED_KEYS = (Caller(LOCAL.id), Caller(API_KEY_NAME))
"""Those with which RiskKernel is scraped. Neither stands for one agent among others."""


class Scrapes:
    def __init__(self, governor: Governor) -> None:
        self._governor = governor
        self._surveyor = Surveyor()
        self._one_at_a_time = asyncio.Lock()

    def mount(self, app: web.Application) -> None:
        app.router.add_get("/metrics", self._serve)
        if self._governor.settings.metrics_token:
            app.cleanup_ctx.append(self._rehearse)

    async def _rehearse(self, app: web.Application) -> AsyncIterator[None]:
        """The first survey adds up the whole past, which no scraper should have to wait for."""
        rehearsal = asyncio.create_task(self._text())
        yield
        rehearsal.cancel()
        await asyncio.gather(rehearsal, return_exceptions=True)  # A scrape meets any fault again.

    async def _serve(self, request: web.Request) -> web.Response:
        request[IS_CONTROL] = True
        await self._check_caller(request)
        return web.Response(body=await self._text(), headers={"Content-Type": CONTENT_TYPE})

    async def _text(self) -> bytes:
        store = self._governor.store
        async with self._one_at_a_time:  # The other readers stay free for keys and cancels.
            await self._governor.tally.flush()
            survey = await store.read(self._surveyor.survey, store.clock())
        return await in_thread(_written, survey)

    async def _check_caller(self, request: web.Request) -> None:
        token = self._governor.settings.metrics_token
        given = request.headers.get("Authorization", "").partition(" ")[2].strip()
        if token and compare_digest(digest_of(given), digest_of(token)):
            return
        caller = (await self._governor.access.identify(request.headers, ANY_ROLE)).caller
        if caller.role is not Role.OPERATOR and (token or caller not in SHARED_KEYS):
            problem = "The metrics cover every key. Send HALTWIRE_METRICS_TOKEN as a bearer token."
            raise Refused("forbidden", problem)


def _written(survey: Survey) -> bytes:
    """Off the loop, since the first time it has prometheus_client to import."""
    from haltwire.runtime.telemetry.metrics import Metrics

    return Metrics(survey).text()
