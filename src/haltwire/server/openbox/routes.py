"""The routes of version 1 of OpenBox's protocol. What serves them is loaded at their first use."""

import logging
from functools import cached_property
from typing import TYPE_CHECKING

from aiohttp import web

from haltwire.kernel.errors import Refused
from haltwire.runtime.governor import Governor
from haltwire.server.errors import json_response

if TYPE_CHECKING:
    from haltwire.server.openbox.door import OpenBoxDoor

log = logging.getLogger(__name__)


class OpenBoxRoutes:
    def __init__(self, governor: Governor) -> None:
        self._governor = governor

    def add_routes(self, router: web.UrlDispatcher) -> None:
        router.add_get("/api/v1/auth/validate", self._validate)
        router.add_post("/api/v1/governance/evaluate", self._evaluate)
        router.add_post("/api/v1/governance/approval", self._poll)
        router.add_post(r"/{prefix:.*}api/v{version:\d+}/governance/{what}", _misdirected)

    @cached_property
    def _door(self) -> "OpenBoxDoor":
        from haltwire.server.openbox.door import OpenBoxDoor

        return OpenBoxDoor(self._governor)

    async def _validate(self, request: web.Request) -> web.Response:
        return await self._door.validate(request)

    async def _evaluate(self, request: web.Request) -> web.Response:
        try:
            return await self._door.evaluate(request)
        except Exception:  # A client would take a 500 for an outage, and go ahead.
            log.exception("%s %r failed", request.method, request.path)
            reason = "haltwire met a fault of its own; see its log."
            return json_response({"verdict": "block", "reason": reason})

    async def _poll(self, request: web.Request) -> web.Response:
        return await self._door.poll(request)


async def _misdirected(request: web.Request) -> web.Response:
    """A client would take a 404 for an outage, and go ahead."""
    raise Refused(
        "forbidden",
        "haltwire serves version 1 of this protocol, at its root. Give `api_url` no path, and "
        "use a key alone or with a DID, not an Okta or workload identity.",
    )
