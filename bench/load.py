"""Closed-loop load. Every reply is checked, and one wrong reply fails the measurement."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable, Mapping

import msgspec

from bench import script
from bench.client import Client, describe, request_head
from bench.conversation import SERIAL
from bench.failure import Failure
from bench.formats.format import event_payloads
from bench.framing import Message
from bench.workloads import Workload

API_KEY = "sk-bench-made-up"

# Proxies that re-encode a request change its size a little; one that loses turns changes it more.
_LEAST_SHARE_FORWARDED = 0.9


class Calls:
    """A workload's requests to one server, and the test that their replies must pass."""

    def __init__(
        self, workload: Workload, port: int, path_prefix: str = "", model_prefix: str = ""
    ) -> None:
        self.workload = workload
        self.port = port
        self.sent = 0
        self._path = path_prefix + workload.format.path
        body = workload.body(model_prefix)
        self._size = len(body)
        self._before_serial, _, self._after_serial = body.partition(SERIAL.encode())
        self._parts = workload.pace.parts if workload.pace else script.PLAIN_PARTS
        self._text = "".join(script.answer_parts(self._parts))
        self._least_input_tokens = _LEAST_SHARE_FORWARDED * script.input_tokens(
            self._size - len(model_prefix)
        )
        self._known_good: bytes | None = None

    def head(self, headers: Mapping[str, str]) -> bytes:
        headers = {**self.workload.format.headers(API_KEY), **headers}
        return request_head("POST", self.port, self._path, headers, self._size)

    def next_body(self) -> tuple[bytes, ...]:
        self.sent += 1
        return self._before_serial, b"#%0*d" % (len(SERIAL) - 1, self.sent), self._after_serial

    def check(self, reply: Message) -> None:
        """Require status 200, the whole text, a proper ending and the mock's usage."""
        if not reply.first_line.startswith(b"HTTP/1.1 200"):
            raise Failure(describe(reply))
        if reply.body == self._known_good:
            return
        wire = self.workload.format
        try:
            if self.workload.pace:
                answer = wire.read_stream(event_payloads(reply.body))
            else:
                answer = wire.read_reply(msgspec.json.decode(reply.body))
        except (LookupError, TypeError, ValueError) as error:
            raise Failure(f"unreadable reply ({error!r}): {describe(reply)}") from None
        if (answer.text, answer.output_tokens) != (self._text, self._parts):
            raise Failure(f"not the mock's answer: {describe(reply)}")
        if answer.input_tokens < self._least_input_tokens:
            raise Failure(f"only {answer.input_tokens} input tokens reached the mock")
        self._known_good = reply.body


async def on_connections(port: int, count: int, work: Callable[[Client], Awaitable[None]]) -> None:
    """Run `work` on each of `count` connections. The first failure stops them all."""

    async def connection() -> None:
        with Client(port) as client:
            await work(client)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(count):
                group.create_task(connection())
    except* Failure as failures:
        raise failures.exceptions[0] from None


async def drive(calls: Calls, head: bytes, seconds: float) -> list[float]:
    """Call for `seconds`, let the last calls finish, and return every latency in seconds."""
    latencies_s: list[float] = []
    workload = calls.workload
    # Streams that tick together would share the server's wake-ups, which real ones do not.
    stagger_s = workload.pace.gap_ms / 1000 / workload.connections if workload.pace else 0
    delays_s = itertools.count(0.0, stagger_s)
    deadline = time.perf_counter() + seconds

    async def work(client: Client) -> None:
        await asyncio.sleep(next(delays_s))
        while True:
            started = time.perf_counter()
            reply = await client.send(head, *calls.next_body())
            ended = time.perf_counter()
            calls.check(reply)
            latencies_s.append(ended - started)
            if ended >= deadline:
                return

    await on_connections(calls.port, workload.connections, work)
    return latencies_s
