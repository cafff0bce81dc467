"""A prompt, judged ahead of its call."""

from msgspec import json

from haltwire.sdk.errors import Unreachable
from haltwire.sdk.holds import encoded
from haltwire.sdk.session import Session
from haltwire.wire import gate as wire

_ANSWER = json.Decoder(wire.Screened | wire.Refusal)


async def screened(session: Session, prompt: str, model: str) -> wire.Screened:
    await session.ready()
    request = encoded(wire.Screen(prompt, model, session.wait_seconds))
    try:
        with session.latching():
            link = await session.link()
            return await link.converse(session.id, lambda ws: link.exchange(ws, request, _ANSWER))
    except Unreachable as outage:
        session.excuse(outage, f"Run {session.id}")
        return wire.Screened()
