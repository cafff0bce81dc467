"""A server that speaks streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from msgspec.structs import replace
from multidict import CIMultiDict
from yarl import URL

from haltwire.dialects.mcp.messages import CANCELLED, read_reply, request
from haltwire.dialects.mcp.streams import Event, EventReader
from haltwire.runtime.mcp.links import MAX_REPLY_BYTES, Reply, Sending, Unreachable
from haltwire.runtime.outbound import FAULTS, Answer, Outbound

ABANDON_S = 2
TIDY_S = 1


class Remote:
    def __init__(self, outbound: Outbound, url: str, headers: Mapping[str, str]) -> None:
        self._outbound = outbound
        self._url = str(URL(url))
        self._headers = headers

    @asynccontextmanager
    async def open(self, sending: Sending) -> AsyncIterator[Reply]:
        headers = CIMultiDict(sending.headers)
        headers.update(self._headers)
        if sending.session:
            headers["mcp-session-id"] = sending.session
        if sending.body:  # Another charset could make the same bytes another call.
            headers["content-type"] = "application/json"
        try:
            answer = await self._outbound.send(sending.verb, self._url, headers, sending.body)
            await answer.begin()
        except (*FAULTS, ValueError) as error:
            raise Unreachable(f"cannot be reached ({type(error).__name__})") from None
        session, kind = answer.headers.get("Mcp-Session-Id", ""), answer.content_type
        try:
            yield Reply(answer.status, _events(answer, kind == "text/event-stream"), session, kind)
        except BaseException:
            answer.close()
            raise
        # A stream ends just after its last event, and only then can its connection be used again.
        if not answer.content.is_eof():
            timer = asyncio.get_running_loop().call_later(TIDY_S, answer.close)
            answer.content.on_eof(timer.cancel)
        answer.content.on_eof(answer.close)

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


async def _events(answer: Answer, is_stream: bool) -> AsyncIterator[Event]:
    reader, chunks, size = EventReader(), [], 0
    try:
        while chunk := await answer.content.readany():
            if is_stream:
                for event in reader.feed(chunk):
                    yield event
            else:
                chunks.append(chunk)
                size += len(chunk)
            if max(size, reader.held_bytes) > MAX_REPLY_BYTES:
                raise Unreachable(f"sent a message of over {MAX_REPLY_BYTES >> 20} MiB")
    except FAULTS:
        raise Unreachable("broke off its reply") from None
    if body := b"".join(chunks):
        yield Event(body, read_reply(body))
