"""Relay the requests that no provider bills. They need no hold, and use no loop."""

import asyncio
from urllib.parse import quote

from aiohttp import web

from haltwire.dialects.call import Call, model_of, with_model
from haltwire.dialects.translation import estimated_input, translate
from haltwire.kernel.errors import Refused
from haltwire.runtime.access import AGENTS, Visitor
from haltwire.runtime.governor import Governor
from haltwire.runtime.outbound import FAULTS
from haltwire.runtime.providers.reading import read_whole
from haltwire.runtime.providers.routes import Route, relayed_headers, route_to
from haltwire.server.errors import json_response
from haltwire.server.guard import speaks_anthropic
from haltwire.server.headers import writable
from haltwire.server.upstream import check_reply, provider_error


async def count_tokens(
    governor: Governor, request: web.Request, visitor: Visitor, dialect: type[Call], body: bytes
) -> web.Response:
    """`body` is as policy lets it leave."""
    model, query = model_of(body), request.rel_url.raw_query_string
    to = governor.providers.directory.find(model, dialect.format, governor.prices)
    if to.provider.format != dialect.format:
        translation = translate(dialect(body), to.target(governor.prices))
        return json_response({"input_tokens": estimated_input(translation.sent)})
    route = route_to(to.provider, to.model, dialect.format, visitor, request.headers, query)
    body = body if to.model == model else with_model(body, to.model)
    return await _relay(governor, route, dialect.count_path, body, "POST")


async def list_models(governor: Governor, request: web.Request) -> web.Response:
    visitor = await governor.access.identify(request.headers, AGENTS)
    path, query = "/v1/models", request.rel_url.raw_query_string
    format = "anthropic" if speaks_anthropic(request) else "openai"
    if model := request.match_info.get("model"):
        if ".." in model:
            raise Refused("bad_request", "That is not a model's name.")
        path += "/" + quote(model, safe="/:@")
    provider = governor.providers.directory.for_listing(format)
    route = route_to(provider, "", format, visitor, request.headers, query)
    return await _relay(governor, route, path, b"", "GET")


async def _relay(
    governor: Governor, route: Route, path: str, body: bytes, method: str
) -> web.Response:
    try:
        async with (
            asyncio.timeout(governor.settings.silence_s),
            await governor.providers.send(route, path, body, method) as reply,
        ):
            check_reply(route, reply)
            content = await read_whole(reply)
    except FAULTS as error:
        raise provider_error(route, error) from None
    return web.Response(status=reply.status, headers=writable(relayed_headers(reply)), body=content)
