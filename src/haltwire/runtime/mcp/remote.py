"""A server that speaks streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import aiohttp
from yarl import URL

from haltwire.dialects.mcp.messages import CANCELLED, read_reply, request
from haltwire.dialects.mcp.streams import Event, EventReader
from haltwire.runtime.mcp.links import MAX_REPLY_BYTES, Reply, Sending, Unreachable
from haltwire.runtime.providers import proxy_for

ABANDON_S = 2
TIDY_S = 1


class Remote:
    def __init__(self, http: aiohttp.ClientSession, url: str, headers: Mapping[str, str]) -> None:
        self._http = http
        self._url = URL(url)
        self._proxy = proxy_for(url)
        self._headers = {name.lower(): value for name, value in headers.items()}

    @asynccontextmanager
    async def open(self, sending: Sending) -> AsyncIterator[Reply]:
        headers = {**sending.headers, **self._headers}
        if sending.session:
            headers["mcp-session-id"] = sending.session
        if sending.body:  # Another charset could make the same bytes another call.
            headers["content-type"] = "application/json"
        try:
            response = await self._http.request(
                sending.verb,
                self._url,
                data=sending.body or None,
                headers=headers,
                allow_redirects=False,
                proxy=self._proxy,
            )
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Unreachable(f"cannot be reached ({type(error).__name__})") from None
        session = response.headers.get("Mcp-Session-Id", "")
        reply = Reply(response.status, _events(response), session, response.content_type)
        try:
            yield reply
        except BaseException:
            response.close()
            raise
        # A stream ends just after its last event, and only then can its connection be used again.
        if response.content.is_eof():
            response.release()
        else:
            timer = asyncio.get_running_loop().call_later(TIDY_S, response.close)
            response.content.on_eof(timer.cancel)

    def check(self, sending: Sending) -> None:
        pass

    async def abandon(self, sending: Sending) -> None:
        if sending.message.is_stateless:
            return
        notice = request(
            CANCELLED, {"requestId": sending.message.id, "reason": "haltwire ended it"}
        )
        with suppress(Unreachable, TimeoutError):
            async with (
                asyncio.timeout(ABANDON_S),
                self.open(replace(sending, message=notice, body=notice.line())),
            ):
                pass


async def _events(response: aiohttp.ClientResponse) -> AsyncIterator[Event]:
    is_stream = response.content_type == "text/event-stream"
    reader, chunks, size = EventReader(), [], 0
    try:
        while chunk := await response.content.readany():
            if is_stream:
                for event in reader.feed(chunk):
                    yield event
            else:
                chunks.append(chunk)
                size += len(chunk)
            if max(size, reader.held_bytes) > MAX_REPLY_BYTES:
                raise Unreachable(f"sent a message of over {MAX_REPLY_BYTES >> 20} MiB")
    except aiohttp.ClientError:
        raise Unreachable("broke off its reply") from None
    if body := b"".join(chunks):
        yield Event(body, read_reply(body))
