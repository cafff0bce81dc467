"""Sockets whose last exchange ended well, kept for the next: a handshake costs more than a hold."""

import time
from typing import NamedTuple

from aiohttp import ClientWebSocketResponse, WSMsgType
from msgspec import json

from haltwire.wire.gate import Next

MAX_SPARE = 8
SPARE_S = 50
"""Less than the minute for which the server keeps a silent socket."""


class _Spare(NamedTuple):
    socket: ClientWebSocketResponse
    speaks_for: Next
    good_until_s: float


class Spares:
    """Its sockets close with their HTTP session."""

    def __init__(self) -> None:
        self._kept: list[_Spare] = []

    def keep(self, socket: ClientWebSocketResponse, run_id: str, key: str) -> bool:
        if has_room := len(self._kept) < MAX_SPARE:
            self._kept.append(_Spare(socket, Next(run_id, key), time.monotonic() + SPARE_S))
        return has_room

    async def take(self, run_id: str, key: str) -> ClientWebSocketResponse | None:
        """One that now speaks for this run and key."""
        while self._kept:
            socket, speaks_for, good_until_s = self._kept.pop()
            try:
                if time.monotonic() < good_until_s:
                    if (turn := Next(run_id, key)) != speaks_for:
                        await socket.send_frame(json.encode(turn), WSMsgType.TEXT)
                    return socket
            except ConnectionError:
                pass  # The server has restarted, say. Nothing was asked of it yet.
            await socket.close()
        return None
