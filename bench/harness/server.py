"""A server's process tree: started in isolation, watched from outside, and always stopped.

It inherits no environment, has a home and working folder of its own, and must listen on
loopback only.
"""

import asyncio
import operator
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import astuple, dataclass
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from typing import Any, TypeVar

import psutil

from bench.harness.failure import Failure, require

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / ".bench"

_START_TIMEOUT_S = 120
_STOP_TIMEOUT_S = 10

_T = TypeVar("_T")


@dataclass(frozen=True)
class Launch:
    command: Sequence[str | Path]
    env: Mapping[str, str]
    port: int | None
    """None if the server picks its own."""


@dataclass(frozen=True)
class Handles:
    connections: int
    other_files: int
    threads: int

    def within(self, other: "Handles") -> bool:
        return all(map(operator.le, astuple(self), astuple(other)))


class Server:
    def __init__(self, launch: Launch, home: Path) -> None:
        self.port = launch.port or 0
        self._log = home / "server.log"
        self.env = env = isolated(launch.env, home)
        with self._log.open("wb") as log:
            self.started_at = time.perf_counter()
            self._child = subprocess.Popen(
                launch.command, env=env, cwd=home, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._root = psutil.Process(self._child.pid)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        """User and system time of the whole tree."""
        return sum(self._each(lambda process: cpu_seconds_of(process.pid)))

    def rss_mb(self) -> float:
        return sum(self._each(lambda process: int(process.memory_info().rss))) / 1e6

    def handles(self) -> Handles:
        connections = sum(each.status != psutil.CONN_LISTEN for each in self._sockets())
        files = sum(self._each(psutil.Process.num_fds))
        threads = sum(self._each(psutil.Process.num_threads))
        return Handles(connections, files - connections, threads)

    async def wait_until_listening(self) -> None:
        while not self._accepts():
            if time.perf_counter() - self.started_at > _START_TIMEOUT_S:
                raise Failure(f"not listening after {_START_TIMEOUT_S} s: {self._last_words()}")
            await asyncio.sleep(0.003)

    def require_loopback(self) -> None:
        """Fail if any socket open now listens or talks beyond loopback."""
        for each in self._sockets():
            for address in filter(None, (each.laddr, each.raddr)):
                if not ip_address(address.ip.removeprefix("::ffff:")).is_loopback:
                    raise Failure(f"it has a socket beyond loopback: {address.ip}:{address.port}")

    def stop(self) -> None:
        if self._child.poll() is not None:
            return
        descendants = self._root.children(recursive=True)
        self._child.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_STOP_TIMEOUT_S)
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._child.kill()
        self._child.wait()

    def _accepts(self) -> bool:
        self._require_alive()
        if not self.port:
            ports = (s.laddr.port for s in self._sockets() if s.status == psutil.CONN_LISTEN)
            self.port = next(ports, 0)
            return bool(self.port)
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _sockets(self) -> list[Any]:
        found = self._each(lambda process: process.net_connections("tcp"))
        return [each for sockets in found for each in sockets]

    def _each(self, read: Callable[[psutil.Process], _T]) -> list[_T]:
        self._require_alive()
        readings = []
        for process in (self._root, *self._root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess, OSError):
                readings.append(read(process))
        return readings

    def _require_alive(self) -> None:
        if (status := self._child.poll()) is not None:
            raise Failure(f"it exited with status {status}: {self._last_words()}")

    def _last_words(self) -> str:
        return self._log.read_text(errors="replace")[-1000:].strip()


@asynccontextmanager
async def serving(launch: Launch, home: Path) -> AsyncIterator[Server]:
    server = Server(launch, home)
    try:
        await server.wait_until_listening()
        yield server
    finally:
        server.stop()


def launch_module(name: str, *arguments: str) -> Launch:
    """A server of the benchmark's own. Its first argument is its port."""
    port = free_port()
    return Launch([sys.executable, "-m", name, str(port), *arguments], {}, port)


def isolated(env: Mapping[str, str], home: Path) -> dict[str, str]:
    checkout = {"PYTHONPATH": f"{ROOT / 'src'}:{ROOT}"}
    return {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **checkout, **env}


async def run_command(
    command: Sequence[str | Path], env: Mapping[str, str], home: Path, saying: str = ""
) -> None:
    """It must succeed, with `saying` in its output."""
    run = partial(subprocess.run, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    done = await asyncio.to_thread(run, command, env=isolated(env, home), cwd=home)
    said = done.stdout + done.stderr
    require(done.returncode == 0 and saying in said, f"{command} said: {said[-1000:]}")


def cpu_seconds_of(pid: int) -> float:
    """To the nanosecond, from Linux's clock for that process. /proc counts in steps of 10 ms."""
    return time.clock_gettime(~pid << 3 | 2)


def cpu_seconds_of_commands() -> float:
    """Of those that have ended."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


@contextmanager
def fresh_home() -> Iterator[Path]:
    """An empty folder on the checkout's disk: the system's may be in memory, where sync is free."""
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="home-", dir=WORK) as folder:
        yield Path(folder)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
