"""The OpenAPI document, made from the same types that the handlers take and return."""

import re
from collections.abc import AsyncIterator
from typing import Any, get_args, get_origin

from msgspec import Struct, json

from haltwire import __version__
from haltwire.server.api import ROUTES
from haltwire.server.api.routing import Route, Spooled

Schema = dict[str, Any]


class Error(Struct):
    code: str
    message: str


def document() -> Schema:
    shapes = [Error, *(shape for route in ROUTES for shape in _shapes(route).values())]
    schemas, components = json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    error, rest = schemas[0], iter(schemas[1:])
    paths: dict[str, Schema] = {}
    for route in ROUTES:
        parts = {part: next(rest) for part in _shapes(route)}
        operation = _operation(route, parts, components)
        operation["responses"]["default"] = _content("A refusal, with its cause.", error)
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    # A query's type has been spread over parameters, and nothing refers to it.
    used = set(
        re.findall(r'"#/components/schemas/([^"]+)"', json.encode([paths, components]).decode())
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "haltwire", "version": __version__},
        "paths": paths,
        "components": {
            "schemas": {name: components[name] for name in sorted(used)},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _shapes(route: Route) -> dict[int | str, Any]:
    """The types of a route's body and query, and by status those of its answers."""
    types = route.types
    answer = types["return"]
    if get_origin(answer) in (AsyncIterator, Spooled):
        (answer,) = get_args(answer)
    elif route.also:
        (answer,) = set(get_args(answer)) - set(route.also.values()) or {answer}
    shapes: dict[int | str, Any] = {
        part: types[part] for part in ("body", "query") if part in types
    }
    shapes.update({route.status: answer, **route.also}.items())
    return shapes


def _operation(route: Route, parts: dict[int | str, Schema], components: Schema) -> Schema:
    summary, _, details = route.description.partition("\n\n")
    roles = f"Roles: {', '.join(sorted(route.roles))}." if route.roles else "Needs no key."
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", route.path)
    ]
    if query := parts.get("query"):
        fields = components[query["$ref"].rpartition("/")[2]]
        parameters += [
            {"name": name, "in": "query", "required": name in fields["required"], "schema": schema}
            for name, schema in fields["properties"].items()
        ]
    operation: Schema = {
        "operationId": route.handler.__name__,
        "summary": summary,
        "description": f"{details}\n\n{roles}".strip(),
        "security": [{"key": []}] if route.roles else [],
        "parameters": parameters,
        "responses": {
            str(status): _content("Done.", schema)
            for status, schema in parts.items()
            if isinstance(status, int)
        },
    }
    if body := parts.get("body"):
        required = not (route.urgent or route.empty_body)
        operation["requestBody"] = _content("The request.", body) | {"required": required}
    return operation


def _content(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
