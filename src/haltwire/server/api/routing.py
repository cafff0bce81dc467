"""A handler's signature is its contract, read once for both the door and the OpenAPI document.

A handler takes a `Visit`, then each part of its path by name, then `body` or `query` if it has
them. It returns a value, or yields the pages of an array that may be of any length.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from inspect import getdoc
from typing import IO, Any, Concatenate, Generic, ParamSpec, TypeVar, get_type_hints

from aiohttp import web

from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.commands import Command, IfCurrent
from haltwire.runtime.access import Visitor
from haltwire.runtime.governor import Governor
from haltwire.server.streams import is_connected
from haltwire.store.connection import Connection

Handler = TypeVar("Handler", bound=Callable[..., Any])
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

PUBLIC: Collection[Role] = ()
"""In place of roles, for a route that needs no key."""


class Visit:
    """One request, and the way to the books."""

    visitor: Visitor

    def __init__(self, governor: Governor, request: web.Request, status: int) -> None:
        self.governor = governor
        self.request = request
        self.status = status

    @property
    def caller(self) -> Caller:
        return self.visitor.caller

    @property
    def now_us(self) -> int:
        return self.governor.store.clock()

    def is_gone(self) -> bool:
        return not is_connected(self.request)

    async def submit(self, command: Command[Result]) -> Result:
        return await self.governor.store.submit(command)

    async def submit_if_current(self, *commands: Command[Result]) -> Result:
        """For a `hot` route."""
        result: Result = await self.submit(IfCurrent(self.visitor.registry.version, commands))
        return result

    async def read(
        self,
        query: Callable[Concatenate[Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """It sees the charge of any call whose reply the client has had."""
        await self.governor.store.caught_up()
        return await self.governor.store.read(query, *args, **kwargs)


@dataclass(frozen=True)
class Spooled(Generic[Result]):
    """An answer that may be too large for memory, as JSON in a file that the door will close."""

    file: IO[bytes]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    roles: Collection[Role]
    handler: Callable[..., Any]
    status: int = 200
    also: Mapping[int, type] = field(default_factory=dict)
    """Another success, which the handler picks by setting `Visit.status`."""
    urgent: bool = False
    """A kill switch: served under any load, and whatever its body."""
    hot: bool = False
    """Its command checks that keys and policies are current, which saves a read of the ledger."""
    run_first: bool = False
    """An unknown run is a 404 whatever the body holds, as it is in RiskKernel."""
    empty_body: bytes = b""
    """What a request with no body stands for, where that is allowed."""

    @property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.handler, include_extras=True)

    @property
    def description(self) -> str:
        return getdoc(self.handler) or ""


class Routes:
    def __init__(self) -> None:
        self._routes: list[Route] = []

    def __iter__(self) -> Iterator[Route]:
        return iter(self._routes)

    def __call__(
        self, endpoint: str, roles: Collection[Role], **options: Any
    ) -> Callable[[Handler], Handler]:
        """`endpoint` is a method and a path, such as "GET /v1/runs/{id}"."""

        def add(handler: Handler) -> Handler:
            method, path = endpoint.split()
            self._routes.append(Route(method, path, roles, handler, **options))
            return handler

        return add
