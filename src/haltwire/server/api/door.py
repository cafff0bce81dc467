"""Serve the control routes: the caller's role, then the request's types, then the handler."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from functools import partial
from inspect import isasyncgen
from typing import Any

from aiohttp import web
from msgspec import json

from haltwire.kernel.callers import Role
from haltwire.kernel.errors import Refused, Stale
from haltwire.runtime.governor import Governor
from haltwire.runtime.reports import find_run
from haltwire.server.api import ROUTES
from haltwire.server.api.parsing import Parser
from haltwire.server.api.routing import Route, Spooled, Visit
from haltwire.server.bodies import MIB, Bodies
from haltwire.server.errors import json_response
from haltwire.server.guard import IS_CONTROL
from haltwire.server.streams import is_connected, new_stream

MAX_BODY_BYTES = MIB
MAX_BODIES_BYTES = 64 * MIB
MAX_NAME_LENGTH = 256


class Api:
    def __init__(self, governor: Governor) -> None:
        self.governor = governor
        self.bodies = Bodies(MAX_BODY_BYTES, MAX_BODIES_BYTES)
        self.serving = 0
        self._endpoints = [_Endpoint(self, route) for route in ROUTES]
        self._hot = {each.route.path: each for each in self._endpoints if each.route.hot}

    def add_routes(self, router: web.UrlDispatcher) -> None:
        for endpoint in self._endpoints:
            route = endpoint.route
            # A run's id may hold braces, which aiohttp's own pattern for a part leaves out.
            path = route.path.replace("}", ":[^/]+}")
            web.route(route.method, path, endpoint.serve).register(router)
        router.add_get("/openapi.json", _openapi)

    async def post(
        self, request: web.Request, headers: Mapping[str, str], run_id: str, name: str, body: bytes
    ) -> bytes:
        """Answer a POST to one of a run's hot routes that came over a socket that is open."""
        endpoint = self._hot.get(f"/v1/runs/{{id}}/{name}")
        if not (endpoint and endpoint.route.method == "POST" and endpoint.body_parser):
            raise Refused("not_found", f"A socket does not serve {name[:80]!r}. Use HTTP for it.")
        if len(body) > MAX_BODY_BYTES:
            raise Refused("request_too_large", "That request is larger than 1 MiB. Send less.")
        parse = endpoint.body_parser.body

        async def arguments() -> dict[str, object]:
            return {**_names({"id": run_id}), "body": parse(body)}

        response = await endpoint.answer(request, headers, arguments)
        assert isinstance(response, web.Response) and isinstance(response.body, bytes)
        return response.body


class _Endpoint:
    def __init__(self, api: Api, route: Route) -> None:
        self._api = api
        self.route = route
        types = route.types
        self.body_parser: Parser[Any] | None = Parser(types["body"]) if "body" in types else None
        self._query: Parser[Any] | None = Parser(types["query"]) if "query" in types else None

    async def serve(self, request: web.Request) -> web.StreamResponse:
        request[IS_CONTROL] = True
        return await self.answer(request, request.headers, partial(self._arguments, request))

    async def answer(
        self,
        request: web.Request,
        headers: Mapping[str, str],
        read_arguments: Callable[[], Awaitable[dict[str, object]]],
    ) -> web.StreamResponse:
        api, route, identify = self._api, self.route, self._api.governor.access.identify
        ahead = api.serving if route.roles and not route.urgent else 0
        most = api.governor.settings.max_calls
        # Agents get only half of the places, or their polls would lock out whoever is to answer.
        if ahead >= 2 * most:
            raise _overloaded(ahead)
        api.serving += 1
        try:
            visit = Visit(api.governor, request, route.status)
            if route.roles:
                visit.visitor = await identify(headers, route.roles, from_memory=route.hot)
                if ahead >= most and visit.caller.role is Role.AGENT:
                    raise _overloaded(ahead)
            arguments = await read_arguments()
            while True:
                answer = route.handler(visit, **arguments)
                if isasyncgen(answer):
                    return await _send_array(request, answer)
                try:
                    if isinstance(value := await answer, Spooled):
                        return web.Response(body=value.file, content_type="application/json")
                    return json_response(value, visit.status)
                except Stale:
                    visit.visitor = await identify(headers, route.roles)
        except Refused as refused:
            if route.run_first and refused.code == "bad_request":
                await visit.read(find_run, visit.caller, request.match_info["id"])
            raise
        finally:
            api.serving -= 1

    async def _arguments(self, request: web.Request) -> dict[str, object]:
        arguments = _names(request.match_info)
        if self._query:
            arguments["query"] = self._query.query(request.query)
        if self.body_parser:
            try:
                self._api.bodies.release(len(body := await self._api.bodies.read(request)))
                arguments["body"] = self.body_parser.body(body or self.route.empty_body)
            except Refused:
                if not self.route.urgent:
                    raise
                arguments["body"] = self.body_parser.body(b"{}")
        return arguments


def _names(parts: Mapping[str, str]) -> dict[str, object]:
    for name, part in parts.items():
        if len(part) > MAX_NAME_LENGTH or not part.isprintable():
            raise Refused("not_found", f"Nothing has the {name} {part[:MAX_NAME_LENGTH]!r}.")
    return {**parts}


def _overloaded(serving: int) -> Refused:
    problem = f"haltwire is serving {serving} requests, which is all that it takes."
    return Refused("overloaded", f"{problem} Try again shortly.")


async def _send_array(request: web.Request, pages: AsyncIterator[object]) -> web.StreamResponse:
    page = await anext(pages, None)  # Before the status leaves, so that a refusal can set it.
    response = new_stream(request, {"Content-Type": "application/json"})
    try:
        await response.prepare(request)
        if request.method != "HEAD":
            opening = b"["
            while page:
                await response.write(opening + json.encode(page)[1:-1])
                opening, page = b",", await anext(pages, None)
            await response.write(b"[]" if opening == b"[" else b"]")
    except ConnectionError:
        if is_connected(request):  # A client that has left is no fault of ours.
            raise
    return response


async def _openapi(request: web.Request) -> web.Response:
    from haltwire.server.api.openapi import document

    return json_response(document())
