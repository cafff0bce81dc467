"""HTTP to one haltwire, under one key. Whatever goes wrong is raised as one of our errors."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import TypeVar

import aiohttp
from msgspec import DecodeError, Raw, json
from yarl import URL

from haltwire import __version__
from haltwire.sdk.errors import HaltwireError, Unreachable, error_for
from haltwire.sdk.sockets import Spares
from haltwire.wire.gate import MAX_MESSAGE_BYTES, SDK_NAME, Post, Posted, Refusal
from haltwire.wire.runs import run_path

Shape = TypeVar("Shape")

TIMEOUT_S = 30
CLOSE_S = 0.2
MAX_POST_BYTES = 2**16

POSTED = json.Decoder(Posted | Refusal)


class Link:
    def __init__(
        self, http: aiohttp.ClientSession, url: str, key: str, spares: Spares | None = None
    ) -> None:
        self.url = url
        self.key = key
        self._http = http
        self._spares = spares or Spares()
        self._headers = {
            "X-Haltwire-Key": key,
            "User-Agent": f"{SDK_NAME}/{__version__}",
            "Content-Type": "application/json",
        }

    def using(self, key: str) -> "Link":
        return Link(self._http, self.url, key, self._spares)

    async def ask(
        self,
        shape: type[Shape],
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, str | float] = {},
    ) -> Shape:
        """A `wait` in the query is time that the server may take on top of the usual."""
        with self._reaching():
            async with self._http.request(
                method,
                URL(self.url + path, encoded=True).extend_query(query),
                data=None if body is None else json.encode(body),
                headers=self._headers,
                timeout=aiohttp.ClientTimeout(TIMEOUT_S + float(query.get("wait", 0))),
                allow_redirects=False,
            ) as reply:
                answer = await reply.read()
        try:
            if reply.status in (200, 201):
                return json.decode(answer, type=shape)
            refusal = json.decode(answer, type=Refusal)
        except DecodeError:
            raise self.unreachable(
                f"its answer, with status {reply.status}, is another's"
            ) from None
        refusal.status = reply.status
        raise _explained(refusal)

    async def post(self, shape: type[Shape], run_id: str, route: str, body: object) -> Shape:
        """To one of a run's hot routes: over a spare socket if there is one, which is quicker."""
        text = Raw(json.encode(body))
        while len(text) <= MAX_POST_BYTES and (spare := await self._spares.take(run_id, self.key)):
            try:
                await spare.send_frame(json.encode(Post(route, text)), aiohttp.WSMsgType.TEXT)
            except ConnectionError:  # It was closed meanwhile, and nothing has been sent.
                await spare.close()
                continue
            async with self._using(spare, run_id), asyncio.timeout(TIMEOUT_S):
                posted: Posted = await self.answer(spare, POSTED)
            return json.decode(posted.body, type=shape)
        return await self.ask(shape, "POST", run_path(run_id, f"/{route}"), text)

    async def exchange(
        self,
        socket: aiohttp.ClientWebSocketResponse,
        request: bytes,
        answers: "json.Decoder[Shape | Refusal]",
    ) -> Shape:
        """Send one message and read its answer. A refusal is raised."""
        await socket.send_frame(request, aiohttp.WSMsgType.TEXT)
        return await self.answer(socket, answers)

    async def answer(
        self, socket: aiohttp.ClientWebSocketResponse, answers: "json.Decoder[Shape | Refusal]"
    ) -> Shape:
        if isinstance(answer := await self.receive(socket, answers), Refusal):
            raise _explained(answer)
        return answer

    async def receive(
        self, socket: aiohttp.ClientWebSocketResponse, messages: "json.Decoder[Shape]"
    ) -> Shape:
        if (message := await socket.receive()).type is not aiohttp.WSMsgType.TEXT:
            raise self.unreachable()
        return messages.decode(message.data)

    async def converse(
        self,
        run_id: str,
        talk: Callable[[aiohttp.ClientWebSocketResponse], Awaitable[Shape]],
        is_answered: Callable[[], bool] = lambda: False,
    ) -> Shape:
        """One exchange on a socket. If that does not end well, `talk` must raise."""
        if spare := await self._spares.take(run_id, self.key):
            try:
                async with self._using(spare, run_id):
                    return await talk(spare)
            except Unreachable:  # One that gives no answer was closed meanwhile, as by a restart.
                if is_answered():
                    raise
        with self._reaching():
            socket = await self._http.ws_connect(
                URL(self.url + run_path(run_id, "/calls"), encoded=True),
                headers=self._headers,
                timeout=aiohttp.ClientWSTimeout(ws_close=CLOSE_S),
                max_msg_size=2 * MAX_MESSAGE_BYTES,
            )
        async with self._using(socket, run_id):
            return await talk(socket)

    @asynccontextmanager
    async def _using(
        self, socket: aiohttp.ClientWebSocketResponse, run_id: str
    ) -> AsyncIterator[None]:
        is_kept = False
        try:
            with self._reaching():
                yield
            is_kept = self._spares.keep(socket, run_id, self.key)
        finally:
            if not is_kept:
                await socket.close()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientError, OSError) as error:
            raise self.unreachable(str(error) or "it took too long") from None

    def unreachable(self, cause: str = "it hung up") -> Unreachable:
        return Unreachable(
            f"No haltwire answers at {self.url} ({cause}). Start it or correct HALTWIRE_URL, or "
            "unset that to work on this machine's ledger."
        )


def _explained(refusal: Refusal) -> HaltwireError:
    if refusal.status == 401:
        refusal.message += " The SDK takes it from HALTWIRE_KEY, or from `key=`."
    return error_for(refusal)
