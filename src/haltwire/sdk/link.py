"""HTTP to one haltwire, under one key. Whatever goes wrong is raised as one of our errors."""

from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import quote

import aiohttp
from msgspec import DecodeError, json
from yarl import URL

from haltwire import __version__
from haltwire.sdk.errors import Unreachable, error_for
from haltwire.wire.gate import MAX_MESSAGE_BYTES, SDK_NAME, Refusal

Shape = TypeVar("Shape")

TIMEOUT_S = 30
CLOSE_S = 0.2


def run_path(run_id: str, rest: str = "") -> str:
    return f"/v1/runs/{quote(run_id, safe='')}{rest}"


class Link:
    def __init__(self, http: aiohttp.ClientSession, url: str, key: str) -> None:
        self.url = url
        self.key = key
        self._http = http
        self._headers = {
            "X-Haltwire-Key": key,
            "User-Agent": f"{SDK_NAME}/{__version__}",
            "Content-Type": "application/json",
        }

    def using(self, key: str) -> "Link":
        return Link(self._http, self.url, key)

    async def ask(
        self,
        shape: type[Shape],
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, str | float] = {},
    ) -> Shape:
        """A `wait` in the query is time that the server may take on top of the usual."""
        try:
            async with self._http.request(
                method,
                URL(self.url + path, encoded=True).extend_query(query),
                data=None if body is None else json.encode(body),
                headers=self._headers,
                timeout=aiohttp.ClientTimeout(TIMEOUT_S + float(query.get("wait", 0))),
                allow_redirects=False,
            ) as reply:
                answer = await reply.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self.unreachable(str(error) or "it took too long") from None
        try:
            if reply.status in (200, 201):
                return json.decode(answer, type=shape)
            refusal = json.decode(answer, type=Refusal)
        except DecodeError:
            raise self.unreachable(
                f"its answer, with status {reply.status}, is another's"
            ) from None
        refusal.status = reply.status
        if reply.status == 401:
            refusal.message += " The SDK takes it from HALTWIRE_KEY, or from `key=`."
        raise error_for(refusal)

    async def socket(self, path: str) -> aiohttp.ClientWebSocketResponse:
        try:
            return await self._http.ws_connect(
                URL(self.url + path, encoded=True),
                headers=self._headers,
                timeout=aiohttp.ClientWSTimeout(ws_close=CLOSE_S),
                max_msg_size=2 * MAX_MESSAGE_BYTES,
            )
        except (aiohttp.ClientError, OSError) as error:
            raise self.unreachable(str(error) or "it took too long") from None

    def unreachable(self, cause: str) -> Unreachable:
        return Unreachable(
            f"No haltwire answers at {self.url} ({cause}). Start it or correct HALTWIRE_URL, or "
            "unset that to work on this machine's ledger."
        )
