"""For benchmarks that send one request at a time, and take turns between two ways of sending it."""

import asyncio
import multiprocessing
import socket
import time
from collections.abc import Callable
from typing import NamedTuple

import aiohttp
import uvloop
from aiohttp import web

from haltwire.server.listeners import listen, url_of

PAUSE_S = 0.003
"""An agent does not call again at once, and meanwhile the daemon finishes its records."""


class Server(NamedTuple):
    url: str
    pid: int


class Cost(NamedTuple):
    elapsed_ms: float
    cpu_ms: float
    """The server's, in all of its threads."""


def spawn(app: Callable[[], web.Application]) -> Server:
    """A process that serves this until the benchmark ends."""
    (listener,) = listen("127.0.0.1", 0)
    Process = multiprocessing.get_context("spawn").Process
    (process := Process(target=_serve, args=(app, listener), daemon=True)).start()
    assert process.pid
    return Server(url_of(listener), process.pid)


async def timed(
    http: aiohttp.ClientSession, server: Server, path: str, body: bytes, expected: bytes
) -> Cost:
    url = server.url + path
    cpu_s, start_s = cpu_seconds_of(server.pid), time.perf_counter()
    async with http.post(url, data=body, headers={"Content-Type": "application/json"}) as reply:
        answer = await reply.read()
    elapsed_s = time.perf_counter() - start_s
    if expected not in answer[:300]:
        raise RuntimeError(f"The request did not get its answer: {answer[:300]!r}")
    await asyncio.sleep(PAUSE_S)
    return Cost(elapsed_s * 1000, (cpu_seconds_of(server.pid) - cpu_s) * 1000)


def cpu_seconds_of(pid: int) -> float:
    """From Linux's clock for that process. What psutil reads moves in steps of 10 ms."""
    return time.clock_gettime(~pid << 3 | 2)


def _serve(app: Callable[[], web.Application], listener: socket.socket) -> None:
    web.run_app(app(), sock=listener, access_log=None, print=None, loop=uvloop.new_event_loop())
