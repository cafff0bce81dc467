"""Slack's Web API for any workspace that the app is in, with failures sorted by what to do next."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_client import AsyncWebClient

Json = dict[str, Any]
Clients = Callable[[str], Awaitable[AsyncWebClient | None]]
"""By team id. None once the app has been removed from there."""

MAX_WAIT_S = 120
"""For a rate limit, in a call that someone is waiting on."""
RATE_LIMITED = "ratelimited"
_PASSING = frozenset(
    {
        *(RATE_LIMITED, "unreachable", "internal_error", "fatal_error"),
        *("service_unavailable", "request_timeout", "channel_creation_failed"),
    }
)


class SlackError(Exception):
    def __init__(self, method: str, code: str, detail: str = "") -> None:
        super().__init__(f"Slack answered {method} with {code}{f': {detail}' if detail else ''}.")
        self.code = code

    @property
    def may_pass(self) -> bool:
        """Whether it is worth trying again. The call may have taken effect even so."""
        return self.code in _PASSING


class Slack:
    def __init__(self, clients: Clients) -> None:
        self._clients = clients
        self._limited_until: dict[tuple[str, str], float] = {}

    def wait_s(self, team: str, method: str) -> float:
        """How long a method is still rate limited for."""
        return max(0, self._limited_until.get((team, method), 0) - time.monotonic())

    async def call(
        self, team: str, method: str, /, *, patience_s: float = MAX_WAIT_S, **arguments: Any
    ) -> Json:
        """Raises `SlackError`."""
        give_up = time.monotonic() + patience_s
        while True:
            if wait_s := self.wait_s(team, method):
                if time.monotonic() + wait_s > give_up:
                    raise SlackError(method, RATE_LIMITED)
                await asyncio.sleep(wait_s)
            try:
                return await self._once(team, method, arguments)
            except SlackError as error:
                if error.code != RATE_LIMITED:
                    raise

    async def replies(self, team: str, **query: Any) -> AsyncIterator[Json]:
        """A thread's messages, oldest first, through every page."""
        while True:
            page = await self.call(team, "conversations.replies", **query)
            for message in page["messages"]:
                yield message
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return
            query["cursor"] = cursor

    async def _once(self, team: str, method: str, arguments: Json) -> Json:
        if (client := await self._clients(team)) is None:
            raise SlackError(method, "not_authed")
        try:
            return dict((await getattr(client, method.replace(".", "_"))(**arguments)).data)
        except SlackApiError as error:
            raise self._sorted(team, method, error.response) from None
        except (SlackClientError, ClientError, TimeoutError) as error:
            raise SlackError(method, "unreachable", type(error).__name__) from None

    def _sorted(self, team: str, method: str, response: Any) -> SlackError:
        status = getattr(response, "status_code", 500)  # A body that is no JSON comes without.
        if status == 429:
            pause_s = max(float(response.headers.get("Retry-After", 1)), 0.05)
            self._limited_until[team, method] = time.monotonic() + pause_s
            return SlackError(method, RATE_LIMITED)
        if status >= 500 or not isinstance(response.data, dict):
            return SlackError(method, "unreachable", f"HTTP {status}")
        return SlackError(method, response.get("error", "unknown"), response.get("detail", ""))
