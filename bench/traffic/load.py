"""Closed-loop load. Every reply is checked, and one wrong reply fails the measurement."""

import asyncio
import time
from collections.abc import Coroutine, Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import msgspec

from bench.harness.client import Client, describe, request_head
from bench.harness.failure import Failure, require
from bench.harness.framing import Message
from bench.harness.rounds import PAUSE_S, Clock, Cost, cost_of
from bench.traffic import script
from bench.traffic.conversation import SERIAL
from bench.traffic.workloads import Workload

API_KEY = "sk-bench-made-up"

# Proxies that re-encode a request change its size a little; one that loses turns changes it more.
_LEAST_SHARE_FORWARDED = 0.8
# A run of digits would be one more thing for redaction to look at.
_AS_LETTERS = bytes.maketrans(b"0123456789", b"ghijklmnop")


class Calls:
    """A workload's requests to one server, and the test that their replies must pass."""

    def __init__(
        self,
        workload: Workload,
        port: int,
        headers: Mapping[str, str] = {},
        path_prefix: str = "",
        model_prefix: str = "",
    ) -> None:
        self.workload = workload
        self.port = port
        self.headers = {**workload.format.headers(API_KEY), **headers}
        self.sent = 0
        self._path = path_prefix + workload.format.path
        body = workload.body(model_prefix)
        self._size = len(body)
        self._head = self.head({})
        self._around_serials = body.split(SERIAL.encode())
        parts = workload.pace.parts if workload.pace else script.plain_parts(workload.masked)
        self._expected = workload.format.expected(parts)
        forwarded = 0 if workload.masked else self._size - len(model_prefix)
        self._least_input_tokens = _LEAST_SHARE_FORWARDED * script.input_tokens(forwarded)
        self._known_good: bytes | None = None

    def head(self, headers: Mapping[str, str]) -> bytes:
        return request_head("POST", self.port, self._path, {**self.headers, **headers}, self._size)

    def next_body(self) -> bytes:
        self.sent += 1
        serial = b"#%0*d" % (len(SERIAL) - 1, self.sent)
        return serial.translate(_AS_LETTERS).join(self._around_serials)

    async def send(self, client: Client, head: bytes = b"") -> float:
        """Make one call and check it. Gives the seconds until its first event, or else its end."""
        body, started = self.next_body(), time.perf_counter()
        reply = await client.send(head or self._head, body)
        answered = client.first_event_at if self.workload.pace else time.perf_counter()
        self.check(reply)
        return answered - started

    async def round(self, seconds: float, cpu: Clock) -> Cost:
        """Call for `seconds` on every connection, and let the last calls finish."""
        with ExitStack() as stack:
            count = self.workload.connections
            clients = [stack.enter_context(Client(self.port)) for _ in range(count)]
            await together(client.connect() for client in clients)
            await asyncio.sleep(PAUSE_S)  # Accepting them is no part of a call's cost.
            return await cost_of(self._drive(clients, seconds), cpu, aftermath_s=seconds / 5)

    def check(self, reply: Message) -> None:
        """Require status 200, the whole text, a proper ending and the mock's usage."""
        if reply.status != 200:
            raise Failure(describe(reply))
        if reply.body == self._known_good:
            return
        wire = self.workload.format
        try:
            if self.workload.pace:
                answer = wire.read_stream(reply.body)
            else:
                answer = wire.read_reply(msgspec.json.decode(reply.body))
        except (LookupError, TypeError, ValueError) as error:
            raise Failure(f"unreadable reply ({error!r}): {describe(reply)}") from None
        is_whole = (answer.content, answer.output_tokens) == self._expected
        require(is_whole, f"not the mock's answer: {describe(reply)}")
        tokens = answer.input_tokens
        require(tokens >= self._least_input_tokens, f"only {tokens} input tokens reached the mock")
        self._known_good = reply.body

    async def _drive(self, clients: list[Client], seconds: float) -> list[float]:
        elapsed_s: list[float] = []
        pace, deadline = self.workload.pace, time.perf_counter() + seconds
        # Streams that tick together would share the server's wake-ups, which real ones do not.
        stagger_s = pace.gap_ms / 1000 / len(clients) if pace else 0

        async def work(place: int, client: Client) -> None:
            await asyncio.sleep(place * stagger_s)
            while True:
                elapsed_s.append(await self.send(client))
                if len(clients) == 1:
                    await asyncio.sleep(PAUSE_S)
                if time.perf_counter() >= deadline:
                    return

        await together(work(*each) for each in enumerate(clients))
        return elapsed_s


async def together(works: Iterable[Coroutine[Any, Any, object]]) -> None:
    """The first failure stops them all."""
    try:
        async with asyncio.TaskGroup() as group:
            for work in works:
                group.create_task(work)
    except* Failure as failures:
        raise failures.exceptions[0] from None
