"""Which tools a server itself calls read-only. We ask it, as a client may never do so."""

import asyncio
import time
from contextlib import suppress
from uuid import uuid4

from msgspec.structs import replace

from haltwire.dialects.mcp.contents import hinted_read_only
from haltwire.dialects.mcp.messages import Members, request, scalar
from haltwire.recent import Recent
from haltwire.runtime.mcp.links import Sending, Unreachable
from haltwire.runtime.mcp.servers import Server

BELIEVED_S = 60
ASKING_S = 10
MAX_PAGES = 100
REMEMBERED_NAMES = 100_000
ENTRY_WEIGHT = 10


class Hints:
    def __init__(self) -> None:
        self._known: Recent[tuple[float, frozenset[str]]] = Recent(REMEMBERED_NAMES)

    async def read_only(self, server: Server, call: Sending) -> frozenset[str]:
        """None of them, if the server does not say."""
        key = _key(server, call)
        until_s, names = self._known.get(key) or (0, frozenset())
        if time.monotonic() >= until_s:
            names = frozenset()
            with suppress(Unreachable, TimeoutError):
                names = await asyncio.wait_for(_list(server, call), ASKING_S)
                self._known.put(
                    key, (time.monotonic() + BELIEVED_S, names), len(names) + ENTRY_WEIGHT
                )
        return names

    def forget(self, server: Server, sending: Sending) -> None:
        if self._known.get(key := _key(server, sending)):
            self._known.put(key, (0, frozenset()), ENTRY_WEIGHT)


def _key(server: Server, sending: Sending) -> tuple[object, ...]:
    return server.token, sending.session or sending.owner


async def _list(server: Server, call: Sending) -> frozenset[str]:
    names: set[str] = set()
    meta = {k: v for k, v in call.message.meta.items() if k != "progressToken"}
    params: dict[str, object] = {"_meta": meta} if meta else {}
    for _ in range(MAX_PAGES):
        page = await _page(server, call, params)
        names.update(hinted_read_only(page))
        if not (cursor := scalar(page.get("nextCursor"))):
            break
        params["cursor"] = cursor
    return frozenset(names)


async def _page(server: Server, call: Sending, params: dict[str, object]) -> Members:
    asking = request("tools/list", params, f"haltwire-{uuid4()}")
    headers = {k: v for k, v in call.headers.items() if k in ("accept", "mcp-protocol-version")}
    if call.message.is_stateless:
        headers["mcp-method"] = asking.method
    sending = replace(call, message=asking, body=asking.line(), headers=headers)
    async with server.link.open(sending) as reply:
        async for event in reply.events:
            if event.message and event.message.result is not None:
                return event.message.result
    raise Unreachable("did not list its tools")
