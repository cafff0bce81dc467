"""A server that speaks over stdio, made to look like one that answers each request apart.

Requests get ids of ours. So clients can share a process, and an answer that comes after its
request was cancelled cannot pass for the answer to another.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

from msgspec import Raw
from msgspec.structs import replace

from haltwire.dialects.mcp import messages
from haltwire.dialects.mcp.messages import CANCELLED, PROGRESS, Members, Message, raw_of, scalar
from haltwire.dialects.mcp.streams import Event
from haltwire.runtime.mcp.links import MAX_REPLY_BYTES, Reply, Sending, Unreachable
from haltwire.runtime.mcp.pipes import EXIT_S, Pipes

BACKLOG, BACKLOG_BYTES = 1000, MAX_REPLY_BYTES
"""How many notifications are kept for a client that is not reading them, or how many bytes."""
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"


class Mailbox(asyncio.Queue[tuple[Message, int] | None]):
    """Messages with their sizes, and then None if the server ends."""

    size_bytes = 0

    def deliver(self, message: Message, size_bytes: int) -> None:
        self.size_bytes += size_bytes
        self.put_nowait((message, size_bytes))


@dataclass
class _Asked:
    message: Message
    mailbox: Mailbox = field(default_factory=Mailbox)


class Child:
    def __init__(self, pipes: Pipes, *, is_shared: bool) -> None:
        self._pipes = pipes
        self.has_served = False
        self.used_s = time.monotonic()
        self.users = 0
        self.is_shared = is_shared
        self._asked: dict[object, _Asked] = {}
        self._standing = Mailbox()
        self._ids = count(1)
        self._fault = "has exited"
        self.reading = asyncio.create_task(self._read())

    @asynccontextmanager
    async def open(self, sending: Sending) -> AsyncIterator[Reply]:
        message, id = sending.message, next(self._ids)
        self.users += 1
        try:
            if sending.verb == "GET":
                yield Reply(200, self._events(self._standing), content_type="text/event-stream")
            elif message.is_request:
                asked = self._asked[id] = _Asked(message)
                await self._send(self._as_ours(message, id))
                yield Reply(200, self._events(asked.mailbox))
            else:
                if message.method != CANCELLED:  # Leaving the request says that, with our id.
                    await self._send(message)
                yield Reply(202, self._events(None))
        finally:
            self.users, self.used_s = self.users - 1, time.monotonic()
            if self._asked.pop(id, None):
                self._pipes.write(messages.request(CANCELLED, {"requestId": id}).line())

    def check(self, sending: Sending) -> None:
        pass

    async def abandon(self, sending: Sending) -> None:
        pass

    @property
    def is_busy(self) -> bool:
        return bool(self._asked)

    async def stop(self, patience_s: float = EXIT_S) -> None:
        await self._pipes.stop(patience_s)
        await asyncio.wait([self.reading], timeout=EXIT_S)
        self.reading.cancel()

    async def _send(self, message: Message) -> None:
        if self.reading.done() or not self._pipes.write(message.line()):
            raise Unreachable(self._fault)
        try:
            await self._pipes.drain()
        except ConnectionError:
            raise Unreachable(self._fault) from None

    async def _events(self, mailbox: Mailbox | None) -> AsyncIterator[Event]:
        while mailbox:
            if (mail := await mailbox.get()) is None:
                mailbox.put_nowait(None)
                if mailbox is self._standing:
                    return
                raise Unreachable(self._fault)
            message, size_bytes = mail
            mailbox.size_bytes -= size_bytes
            yield Event.of(message)
            if message.is_response:
                return

    async def _read(self) -> None:
        try:
            while line := await self._pipes.read():
                if message := messages.read_reply(line):
                    self._deliver(message, len(line))
        except ValueError:
            self._fault = f"sent a message of over {MAX_REPLY_BYTES >> 20} MiB"
        finally:
            for mailbox in self._mailboxes():
                mailbox.put_nowait(None)

    def _deliver(self, message: Message, size_bytes: int) -> None:
        if message.is_response:
            if asked := self._asked.pop(message.id, None):
                self.has_served |= message.result is not None
                result = message.result
                if result and SUBSCRIPTION_KEY in messages.members(result.get("_meta")):
                    result = _with_meta(result, SUBSCRIPTION_KEY, raw_of(asked.message.id))
                answer = replace(message, id=asked.message.id, result=result)
                asked.mailbox.deliver(answer, size_bytes)
        elif (mailbox := self._mailbox_for(message)) and self._has_room(mailbox):
            mailbox.deliver(message, size_bytes)

    def _mailboxes(self) -> list[Mailbox]:
        return [self._standing, *(asked.mailbox for asked in self._asked.values())]

    def _has_room(self, mailbox: Mailbox) -> bool:
        kept_bytes = sum(each.size_bytes for each in self._mailboxes())
        return mailbox.qsize() < BACKLOG and kept_bytes < BACKLOG_BYTES

    def _mailbox_for(self, message: Message) -> Mailbox | None:
        """It puts the client's own names back into the message."""
        params = message.params or {}
        if asked := self._asked.get(scalar(message.meta.get(SUBSCRIPTION_KEY))):
            message.params = _with_meta(params, SUBSCRIPTION_KEY, raw_of(asked.message.id))
            return asked.mailbox
        if message.method == PROGRESS and self.is_shared:
            asked = self._asked.get(message.param("progressToken"))
            if not (asked and (token := asked.message.meta.get("progressToken"))):
                return None
            params["progressToken"] = token
            return asked.mailbox
        # Stdio does not say which request a message belongs to, so the latest is assumed.
        for asked in reversed(self._asked.values()):
            if message.method == PROGRESS:
                if scalar(asked.message.meta.get("progressToken")) == message.param(
                    "progressToken"
                ):
                    return asked.mailbox
            elif _is_about_work(message) and asked.message.method in _WORK:
                return asked.mailbox
        return None if self.is_shared else self._standing

    def _as_ours(self, message: Message, id: int) -> Message:
        params = message.params
        if params and self.is_shared and "progressToken" in message.meta:
            params = _with_meta(params, "progressToken", raw_of(id))
        return replace(message, id=id, params=params)


_WORK = (messages.CALL, "tasks/result", "prompts/get", "resources/read")


def _is_about_work(message: Message) -> bool:
    return not message.method.endswith(("list_changed", "updated"))


def _with_meta(part: Members, key: str, value: Raw) -> Members:
    return part | {"_meta": raw_of(messages.members(part.get("_meta")) | {key: value})}
