"""What was said before a request: in its thread, or in a direct conversation."""

from collections import deque

from haltwire.slack.state.records import Request, Said
from haltwire.slack.tasks import log
from haltwire.slack.text import decode
from haltwire.slack.web.calls import Json, Slack, SlackError

THREAD_MESSAGES = 50
DIRECT_MESSAGES = 20
MAX_CHARACTERS = 2000
PAGE = 200
PATIENCE_S = 2
"""Some apps may read history once a minute, and an answer is worth more than its context."""


async def earlier_than(slack: Slack, request: Request) -> list[Said] | None:
    """Oldest first. None if it cannot be read."""
    query: Json = {"channel": request.channel, "latest": request.said.ts, "patience_s": PATIENCE_S}
    found: deque[Json] = deque(maxlen=THREAD_MESSAGES)
    try:
        if request.thread_ts:
            replies = slack.replies(request.team, ts=request.thread_ts, limit=PAGE, **query)
            async for message in replies:
                if message["ts"] != request.said.ts:
                    found.append(message)
        elif request.is_direct:
            method = "conversations.history"
            page = await slack.call(request.team, method, limit=DIRECT_MESSAGES, **query)
            found.extend(reversed(page["messages"]))
    except SlackError as error:
        log.warning("%s", error)
        return None
    return [_said(message) for message in found]


def _said(message: Json) -> Said:
    author = message.get("user") or message.get("bot_id", "")
    return Said(author, message["ts"], decode(message.get("text", ""))[:MAX_CHARACTERS])
