"""Who people are and what channels are, as Slack says. A failed look-up raises, and so refuses."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from haltwire.slack.config import Circle
from haltwire.slack.web.calls import Json, Slack

PEOPLE_S = 60
CHANNEL_S = 86_400
"""A channel never becomes a code channel, and each event says anew whether it is shared."""
CHANNEL_INFO = "conversations.info"
PATIENCE_S = 5
MAX_REMEMBERED = 10_000


class Channel(NamedTuple):
    is_code_channel: bool
    is_shared: bool
    origin_channel: str
    origin_ts: str


class Directory:
    def __init__(self, slack: Slack, clock: Callable[[], float]) -> None:
        self._slack = slack
        self._clock = clock
        self._answers: OrderedDict[tuple[str, ...], tuple[float, asyncio.Task[Json]]]
        self._answers = OrderedDict()

    async def is_member(self, team: str, user: str, *, guests: bool = False) -> bool:
        """A person, still here, and of this organisation."""
        found = await self._person(team, user)
        teams = [found.get("team_id"), *found.get("enterprise_user", {}).get("teams", ())]
        is_guest = found.get("is_restricted") or found.get("is_ultra_restricted")
        is_person = not (found.get("is_bot") or found.get("deleted"))
        return is_person and team in teams and (guests or not is_guest)

    async def name(self, team: str, user: str) -> str:
        found = await self._person(team, user)
        return str(found.get("real_name") or found.get("name") or user)

    async def is_among(self, team: str, user: str, circle: Circle) -> bool:
        if user in circle.users:
            return True
        for group in circle.groups:
            listed = await self._look_up(
                team, "usergroups.users.list", "usergroup", group, PEOPLE_S
            )
            if user in listed["users"]:
                return True
        return False

    async def channel(self, team: str, channel: str) -> Channel:
        return _channel(await self._look_up(team, CHANNEL_INFO, "channel", channel, CHANNEL_S))

    def is_ordinary(self, team: str, channel: str) -> bool:
        """Whether it is known, without asking, to be no code channel."""
        _, answer = self._answers.get((team, CHANNEL_INFO, channel), (0, None))
        if answer is None or not answer.done() or answer.exception():
            return False
        return not _channel(answer.result()).is_code_channel

    async def close(self) -> None:
        """A look-up outlives whoever asked for it, since others may share it."""
        answers = [answer for _, answer in self._answers.values()]
        for answer in answers:
            answer.cancel()
        await asyncio.gather(*answers, return_exceptions=True)

    async def _person(self, team: str, user: str) -> Json:
        return dict((await self._look_up(team, "users.info", "user", user, PEOPLE_S))["user"])

    async def _look_up(self, team: str, method: str, name: str, id: str, keep_s: float) -> Json:
        """Those who ask at once share one call."""
        key, now = (team, method, id), self._clock()
        stale_at, answer = self._answers.pop(key, (now, None))
        if answer is None or now >= stale_at or (answer.done() and answer.exception()):
            call = self._slack.call(team, method, patience_s=PATIENCE_S, **{name: id})
            stale_at, answer = now + keep_s, asyncio.create_task(call)
        self._answers[key] = stale_at, answer
        if len(self._answers) > MAX_REMEMBERED:
            self._answers.popitem(last=False)
        return await asyncio.shield(answer)


def _channel(answer: Json) -> Channel:
    properties = answer["channel"].get("properties", {})
    origin = properties.get("agent_session", {}).get("origin_link", {})
    return Channel(
        properties.get("record_channel", {}).get("record_type") == "agent_channel",
        bool(answer["channel"].get("is_ext_shared")),
        origin.get("channel_id", ""),
        origin.get("ts", ""),
    )
