"""The connections to providers."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated

from msgspec import Meta, Struct, json

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE
from haltwire.kernel.errors import Refused
from haltwire.runtime.outbound import FAULTS, Answer, Outbound
from haltwire.runtime.providers.aws import Signer
from haltwire.runtime.providers.directory import Directory
from haltwire.runtime.providers.reading import read_whole
from haltwire.runtime.providers.routes import Route
from haltwire.runtime.settings import Settings
from haltwire.threads import in_thread
from haltwire.wire.policies import PolicyFile

COUNT_TIMEOUT_S = 10

_PASSING_FAULTS = (408, 429, 500, 502, 503, 504, 529)


class _Count(Struct):
    input_tokens: Annotated[int, Meta(ge=1, le=10**9)]


class Providers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.directory = Directory(settings)
        self._signers = {n: Signer(p, p.aws) for n, p in settings.providers.items() if p.aws}
        self._outbound = Outbound()

    async def reload(self, file: PolicyFile) -> None:
        """Raises `SetupError`, and the old providers stay. Calls under way keep theirs."""
        self.directory = await in_thread(Directory, self._settings, file)

    async def check_credentials(self, route: Route) -> None:
        """For AWS. Raise `Refused` now, before the call has used a loop or waited for money."""
        if not (signer := self._signers[route.provider.name]).has_credentials:
            await signer.signed(route, "", b"")

    async def signed(self, route: Route, path: str, body: bytes) -> Route:
        """For AWS: the route for a call's final bytes. Raises `Refused` for want of credentials."""
        return await self._signers[route.provider.name].signed(route, path, body)

    def send(self, route: Route, path: str, body: bytes, method: str = "POST") -> Awaitable[Answer]:
        return self._outbound.send(method, route.url(path), route.headers, body)

    async def count_input(self, route: Route, call: Call) -> tuple[int | None, bool]:
        """The provider's own count, if it gives one, and whether it merely failed to for now."""
        try:
            async with (
                asyncio.timeout(COUNT_TIMEOUT_S),
                await self.send(route, call.count_path, call.count_body()) as reply,
            ):
                if reply.status != 200:
                    return None, reply.status in _PASSING_FAULTS
                counted = json.decode(await read_whole(reply), type=_Count).input_tokens
        except FAULTS:
            return None, True
        except (*UNREADABLE, Refused):
            return None, False
        return counted + counted // 100 + 32, False  # Providers call the count an estimate.

    async def close(self) -> None:
        for signer in self._signers.values():
            signer.close()
        await self._outbound.aclose()
