"""`/mcp` and `/mcp/NAME`."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from aiohttp import web
from multidict import CIMultiDict

from haltwire.dialects.mcp.messages import INTERNAL_ERROR, INVALID_REQUEST, error_reply
from haltwire.dialects.mcp.streams import Event
from haltwire.kernel.errors import Refused
from haltwire.runtime.access import AGENTS
from haltwire.runtime.mcp.exchange import Exchange
from haltwire.runtime.mcp.gateway import Gateway
from haltwire.runtime.mcp.links import MAX_BODIES_BYTES, MAX_REQUEST_BYTES
from haltwire.runtime.mcp.visit import Visit
from haltwire.server.bodies import Bodies
from haltwire.server.errors import STATUS
from haltwire.server.guard import IS_CONTROL, named_run
from haltwire.server.streams import is_connected, new_stream
from haltwire.server.whole import Whole

STREAM = "text/event-stream"


class McpRoutes:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._bodies = Bodies(MAX_REQUEST_BYTES, MAX_BODIES_BYTES)
        self.calls = {
            f"/mcp/{name}".rstrip("/"): partial(self._serve, name) for name in gateway.servers.names
        }
        """A server that is added later is reached through the router alone."""

    def add_routes(self, router: web.UrlDispatcher) -> None:
        for prefix in ("", "/r/{run}"):
            for path in ("/mcp", "/mcp/", "/mcp/{name}", "/mcp/{name}/"):
                for verb in ("POST", "GET", "DELETE"):
                    router.add_route(verb, prefix + path, self._routed)

    async def _routed(self, request: web.Request) -> web.StreamResponse:
        return await self._serve(request.match_info.get("name", ""), request)

    async def _serve(self, name: str, request: web.Request) -> web.StreamResponse:
        request[IS_CONTROL] = True
        gateway, client = self._gateway, _Client(request)
        visitor = await gateway.governor.access.identify(request.headers, AGENTS, from_memory=True)
        try:
            server = gateway.servers.named(name)
        except Refused as refused:
            return await client.refuse(refused)
        body = await self._bodies.read(request) if request.method == "POST" else b""
        try:
            await Exchange(Visit(gateway, server, client, visitor)).run(body)
        finally:
            self._bodies.release(len(body))
        return await client.response()


class _Client:
    """Answers with plain JSON, unless the server streams or something must precede the answer."""

    def __init__(self, request: web.Request) -> None:
        self.verb = request.method
        self.headers: Mapping[str, str] = request.headers
        self.named_run = named_run(request)
        self._request = request
        self._status = 200
        self._sent_headers = {"Content-Type": STREAM}
        self._body = b""
        self._stream: web.StreamResponse | None = None

    def is_gone(self) -> bool:
        return not is_connected(self._request)

    def is_underway(self) -> None:
        pass

    async def begin(self, status: int, content_type: str, session: str) -> None:
        self._status, self._sent_headers["Content-Type"] = status, content_type
        if session:
            self._sent_headers["Mcp-Session-Id"] = session
        if content_type == STREAM:
            await self._open_stream()

    async def send(self, event: Event) -> None:
        if self._stream is None and not (event.message and event.message.method):
            self._body = event.data
        elif self._stream is not None or STREAM in self.headers.get("Accept", ""):
            with suppress(ConnectionError):
                await (await self._open_stream()).write(event.framed())

    async def refuse(self, refused: Refused) -> web.StreamResponse:
        """In JSON-RPC, since a client shows the words of no other error."""
        code = INVALID_REQUEST if refused.code == "not_found" else INTERNAL_ERROR
        await self.begin(STATUS[refused.code], "application/json", "")
        await self.send(Event.of(error_reply(None, code, refused.message)))
        return await self.response()

    async def response(self) -> web.StreamResponse:
        if self._stream is not None:
            return self._stream
        if not self._body and self._status != 200:
            del self._sent_headers["Content-Type"]
        return Whole(self._status, CIMultiDict(self._sent_headers), self._body)

    async def _open_stream(self) -> web.StreamResponse:
        if self._stream is None:
            live = {"Cache-Control": "no-cache, no-transform", "Content-Type": STREAM}
            self._stream = new_stream(self._request, self._sent_headers | live, self._status)
            with suppress(ConnectionError):
                await self._stream.prepare(self._request)
        return self._stream
