"""Slack as a channel: a message for each approval, which its decision rewrites."""

from collections.abc import Sequence

from msgspec import Struct, json

from haltwire.dialects.decoding import UNREADABLE
from haltwire.kernel.approvals import Approval
from haltwire.kernel.notices import Topic
from haltwire.runtime.notify.blocks import Json, approval_message, note_message
from haltwire.runtime.notify.channel import BudgetWarning, News, Undelivered, fingerprint
from haltwire.runtime.notify.posting import post
from haltwire.runtime.notify.settings import SlackSettings
from haltwire.runtime.views import show_approval

MAX_REPLY_BYTES = 2**20
_TOO_LONG = ("invalid_blocks", "msg_blocks_too_long", "msg_too_long")


class _Reply(Struct):
    ok: bool
    error: str = ""
    channel: str = ""
    ts: str = ""


class _TooLong(Undelivered):
    """Slack has limits on a message that it does not publish."""


class Slack:
    name = "Slack"
    topics: Sequence[Topic] = tuple(Topic)
    at_once = 1

    def __init__(self, settings: SlackSettings) -> None:
        self.id = f"slack:{fingerprint(f'{settings.api_url} {settings.channel}')}"
        self._settings = settings

    async def send(self, news: News) -> str:
        place: Json = {
            "channel": self._settings.channel,
            "unfurl_links": False,
            "unfurl_media": False,
        }
        if news.approval is None:
            message = note_message("Budget warning", BudgetWarning.of(news.notice).sentence)
            await self._call("chat.postMessage", place | message)
        elif news.receipt:
            channel, _, ts = news.receipt.partition(" ")
            await self.update(channel, ts, news.approval)
        else:
            posted = await self._show("chat.postMessage", place, news.approval)
            return f"{posted.channel} {posted.ts}"
        return ""

    async def update(self, channel: str, ts: str, approval: Approval) -> None:
        await self._show("chat.update", {"channel": channel, "ts": ts}, approval)

    async def whisper(self, channel: str, user_id: str, sentence: str) -> None:
        message = note_message("Your click decided nothing", sentence)
        await self._call("chat.postEphemeral", {"channel": channel, "user": user_id} | message)

    async def _show(self, method: str, place: Json, approval: Approval) -> _Reply:
        shown = show_approval(approval)
        try:
            return await self._call(method, place | approval_message(shown))
        except _TooLong:
            return await self._call(method, place | approval_message(shown, brief=True))

    async def _call(self, method: str, body: Json) -> _Reply:
        url = f"{self._settings.api_url}/{method}"
        headers = {"Authorization": f"Bearer {self._settings.bot_token}"}
        answer = await post(url, json.encode(body), headers, MAX_REPLY_BYTES)
        try:
            reply = json.decode(answer, type=_Reply)
        except UNREADABLE:
            raise Undelivered(f"the answer to {method} is not Slack's") from None
        if not reply.ok:
            fault = _TooLong if reply.error in _TOO_LONG else Undelivered
            raise fault(f"{method} gave the error {reply.error[:100]!r}")
        return reply
