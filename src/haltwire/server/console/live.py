"""Keep open pages up to date. One poller draws each page once, however many are watching it."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web
from msgspec import json
from yarl import URL

from haltwire.kernel.callers import Role
from haltwire.kernel.errors import Refused
from haltwire.runtime.sessions import Sessions
from haltwire.server.api.routing import Visit
from haltwire.server.console.browser import HEADERS
from haltwire.server.console.pages import gather
from haltwire.server.console.rendering import Renderer
from haltwire.server.streams import new_stream
from haltwire.threads import in_thread

log = logging.getLogger(__name__)

TICK_S = 1.0
REST_FACTOR = 20
"""Pages are drawn less often when drawing them all would take over a twentieth of the time."""
LONGEST_REST_S = 10.0
HEARTBEAT_S = 15
MAX_STREAMS = 256

View = tuple[Role, URL]


@dataclass(eq=False)
class _Watcher:
    visit: Visit
    token: str
    view: View
    due_s: float = 0
    message: bytes = b""
    """Only the latest is kept, so a slow reader costs no memory."""
    has_ended: bool = False
    news: asyncio.Event = field(default_factory=asyncio.Event)

    def tell(self, message: bytes) -> None:
        if message != self.message:
            self.message = message
            self.news.set()

    def end(self) -> None:
        self.has_ended = True
        self.news.set()


class Live:
    def __init__(self, sessions: Sessions, renderer: Renderer) -> None:
        self._sessions = sessions
        self._renderer = renderer
        self._watchers: set[_Watcher] = set()
        self._poller: asyncio.Task[None] | None = None

    async def stream(self, visit: Visit, token: str, address: URL) -> web.StreamResponse:
        """It ends with its session. The browser then connects again, and is told why."""
        if len(self._watchers) >= MAX_STREAMS or visit.governor.closing:
            raise Refused("overloaded", "haltwire cannot keep another page up to date just now.")
        response = new_stream(visit.request, HEADERS)
        response.content_type = "text/event-stream"
        if visit.request.method != "GET":
            return response
        self._watchers.add(watcher := _Watcher(visit, token, (visit.caller.role, address)))
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        try:
            await response.prepare(visit.request)
            await response.write(b"retry: 1000\n\n")
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(watcher.news.wait(), HEARTBEAT_S)
                if watcher.has_ended:
                    break
                has_news = watcher.news.is_set()
                watcher.news.clear()
                await response.write(watcher.message if has_news else b":\n\n")
        except ConnectionError:
            pass
        finally:
            self._watchers.remove(watcher)
        return response

    async def close(self) -> None:
        for watcher in self._watchers:
            watcher.end()
        if self._poller:
            self._poller.cancel()
            await asyncio.wait([self._poller])

    async def _poll(self) -> None:
        while self._watchers:
            try:
                await self._refresh(list(self._watchers))
            except Exception as error:
                if not isinstance(error, Refused):  # The store logs its own faults.
                    log.exception("The console's open pages could not be drawn")
                for watcher in self._watchers:  # Or they would go on looking live.
                    watcher.end()
            await asyncio.sleep(TICK_S)

    async def _refresh(self, watchers: list[_Watcher]) -> None:
        valid = await self._sessions.find({watcher.token for watcher in watchers})
        views: defaultdict[View, list[_Watcher]] = defaultdict(list)
        for watcher in watchers:
            if watcher.token in valid and not watcher.visit.is_gone():
                views[watcher.view].append(watcher)
            else:
                watcher.end()
        for (_, address), audience in views.items():
            if min(watcher.due_s for watcher in audience) > (started_s := time.monotonic()):
                continue
            shown = await gather(audience[0].visit, address)
            context = shown.context | {"alert": shown.refusal.message if shown.refusal else ""}
            # It serves many sessions, so it has no form token. The script puts that in.
            page = await in_thread(self._renderer.page, shown.template, context)
            message = b"data: %s\n\n" % json.encode(page)
            rest_s = (time.monotonic() - started_s) * REST_FACTOR * len(views)
            for watcher in audience:
                watcher.due_s = started_s + min(rest_s, LONGEST_REST_S)
                watcher.tell(message)
