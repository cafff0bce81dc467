"""The setup command's only way out: tunnels to listed hosts, at public addresses.

A name is resolved once, and the address that was checked is the one that is dialled.
"""

import asyncio
import re
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from fnmatch import fnmatchcase
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

AddressRule = Callable[[IPv4Address | IPv6Address], bool]

_CONNECT = re.compile(rb"CONNECT ([A-Za-z0-9.-]{1,253}):(\d{1,5}) HTTP/1\.[01]\r\n")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NOT_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))  # Clouds' own services.
_MAX_TUNNELS = 128
_OPENING_TIMEOUT_S = 30


def is_public(address: IPv4Address | IPv6Address) -> bool:
    # Outside that range, and in 6to4, an IPv6 address can stand for a private IPv4 one.
    if isinstance(address, IPv6Address) and (address not in _GLOBAL_UNICAST or address.sixtofour):
        return False
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special


def is_listed(host: str, port: int, hosts: Sequence[str]) -> bool:
    entries = (entry if ":" in entry else f"{entry}:443" for entry in hosts)
    return any(fnmatchcase(f"{host.lower()}:{port}", entry.lower()) for entry in entries)


class Proxy:
    def __init__(self, hosts: Sequence[str], reachable: AddressRule) -> None:
        self._hosts = hosts
        self._reachable = reachable
        self._tunnels: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def serving(self, channel: socket.socket) -> AsyncIterator[None]:
        """Serve on the listening socket that arrives through `channel`."""
        listening = asyncio.create_task(self._listen(channel))
        try:
            yield
        finally:
            tasks = [listening, *self._tunnels]
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _listen(self, channel: socket.socket) -> None:
        loop, arrived = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(channel, arrived.set)
        try:
            await arrived.wait()
        finally:
            loop.remove_reader(channel)
        _, (fd,), _, _ = socket.recv_fds(channel, 1, 1, socket.MSG_CMSG_CLOEXEC)
        with closing(await asyncio.start_server(self._accept, sock=socket.socket(fileno=fd))):
            await loop.create_future()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._tunnels) >= _MAX_TUNNELS:
            writer.close()
            return
        tunnel = asyncio.create_task(self._tunnel(reader, writer))
        self._tunnels.add(tunnel)
        tunnel.add_done_callback(self._tunnels.discard)

    async def _tunnel(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            async with asyncio.timeout(_OPENING_TIMEOUT_S):
                far = await self._dial(await reader.readuntil(b"\r\n\r\n"))
            if isinstance(far, str):
                writer.write(f"HTTP/1.1 {far}\r\nContent-Length: 0\r\n\r\n".encode())
                return
            with closing(far[1]):
                writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
                await asyncio.gather(_copy(reader, far[1]), _copy(far[0], writer))

    async def _dial(self, head: bytes) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | str:
        """A connection, or the status and reason of a refusal. Installers print the reason."""
        request = _CONNECT.match(head)
        if not request:
            return "405 Only HTTPS can pass"
        host, port = request[1].decode(), int(request[2])
        if not is_listed(host, port, self._hosts):
            return f"403 {host}:{port} is not among the listed hosts"
        try:
            found = await asyncio.get_running_loop().getaddrinfo(
                host, port, type=socket.SOCK_STREAM
            )
        except (OSError, UnicodeError):
            return f"502 {host} was not found"
        addresses = [str(entry[4][0]) for entry in found]
        if not all(self._reachable(ip_address(address)) for address in addresses):
            return f"403 {host} has a private address"
        for address in addresses:
            with suppress(OSError):
                return await asyncio.open_connection(address, port)
        return f"502 {host} did not answer"


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
    except (OSError, RuntimeError):  # uvloop's word for a transport that has closed.
        writer.close()
