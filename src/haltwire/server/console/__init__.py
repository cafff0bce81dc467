"""The console: pages under /admin for the operator and for approvers.

Like any door it decides nothing. Its pages and buttons call the API's own handlers.
"""

from typing import TYPE_CHECKING

from aiohttp import web

from haltwire.runtime.governor import Governor
from haltwire.server.guard import CONSOLE

if TYPE_CHECKING:
    from haltwire.server.console.door import Console

ROOT = CONSOLE


class ConsoleRoutes:
    """Loads the console, and Jinja2 with it, when a browser first asks."""

    def __init__(self, governor: Governor) -> None:
        self._governor = governor
        self._console: Console | None = None

    def mount(self, app: web.Application) -> None:
        app.router.add_route("*", "/", _front_door)
        app.router.add_route("*", ROOT, self._serve)
        app.router.add_route("*", ROOT + "/{rest:.*}", self._serve)
        app.on_shutdown.append(self._close)

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        if self._console is None:
            from haltwire.server.console.door import Console

            self._console = Console(self._governor)
        return await self._console.serve(request)

    async def _close(self, app: web.Application) -> None:
        if self._console:
            await self._console.live.close()


async def _front_door(request: web.Request) -> web.Response:
    if request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
        return web.Response(status=303, headers={"Location": ROOT})
    raise web.HTTPNotFound
