"""OpenTelemetry at the door: `POST /v1/traces`, and the `traceparent` of every request."""

import asyncio

from aiohttp import web
from aiohttp.typedefs import Handler

from haltwire.kernel.errors import Refused
from haltwire.runtime.access import AGENTS
from haltwire.runtime.governor import Governor
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.telemetry.traces import TRACEPARENT
from haltwire.server.bodies import MIB, Bodies
from haltwire.server.guard import IS_CONTROL, named_run

MAX_BODY_BYTES = 8 * MIB
MAX_BODIES_BYTES = 128 * MIB


class Otlp:
    def __init__(self, governor: Governor) -> None:
        self._governor = governor
        self._bodies = Bodies(MAX_BODY_BYTES, MAX_BODIES_BYTES)
        self._decoding = asyncio.Lock()

    def mount(self, app: web.Application) -> None:
        for prefix in ("", "/r/{run}"):
            app.router.add_post(f"{prefix}/v1/traces", self._take)
        if self._governor.is_traced:
            app.middlewares.append(_note_traceparent)

    async def _take(self, request: web.Request) -> web.Response:
        request[IS_CONTROL], governor = True, self._governor
        if not governor.settings.takes_spans:
            problem = "This haltwire takes no spans. Its operator can set"
            raise Refused("not_found", f"{problem} HALTWIRE_OTEL_INGRESS_ENABLED=true.")
        from haltwire.runtime.telemetry.ingress import charge_spans
        from haltwire.runtime.telemetry.otlp import encoding_of

        visitor = await governor.access.identify(request.headers, AGENTS)
        encoding = encoding_of(request.content_type)
        body = await self._bodies.read(request)
        try:
            async with self._decoding:  # A decoded body can take many times its size.
                spans = await off_loop(len(body), encoding.read, body)
            rejections = await charge_spans(governor, visitor, named_run(request), spans)
        finally:
            self._bodies.release(len(body))
        problems = " ".join(list(dict.fromkeys(rejections))[:3])
        reply = encoding.reply(len(rejections), problems)
        return web.Response(body=reply, content_type=encoding.content_type)


@web.middleware
async def _note_traceparent(request: web.Request, handler: Handler) -> web.StreamResponse:
    TRACEPARENT.set(request.headers.get("traceparent", ""))
    return await handler(request)
