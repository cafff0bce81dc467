"""Answer a model call with no provider: from its run's tape, or with a reply that was held."""

from contextlib import aclosing

from aiohttp import web
from multidict import CIMultiDict

from haltwire.dialects.call import Call
from haltwire.dialects.gates import Gate
from haltwire.dialects.gates.assembling import assemble_message
from haltwire.dialects.messages import Messages
from haltwire.runtime.access import Visitor
from haltwire.runtime.guarding.guard import Guard
from haltwire.runtime.guarding.held import Transcript
from haltwire.runtime.recording.cue import Cue
from haltwire.runtime.recording.replies import Reel
from haltwire.server.gated import REPLAYED, Gated, replay
from haltwire.server.guard import RUN_HEADERS
from haltwire.server.streams import is_connected


async def from_tape(
    request: web.Request, visitor: Visitor, call: Call, cue: Cue, guard: Guard | None
) -> web.StreamResponse | None:
    """None if the call is to go live."""
    if not await cue.look(lambda: not is_connected(request)):
        return None
    if (transcript := await cue.claim(Transcript, visitor, call.format, call.model)) is None:
        return None
    transcript.headers += [
        *((name, cue.run_id) for name in RUN_HEADERS),
        ("X-RiskKernel-Cost-Usd", "0.000000"),
        ("X-RiskKernel-Tokens", "0"),
    ]
    is_given = False
    try:
        if guard:
            guard.expect_replay()
            await guard.screened()
            await guard.recorded()
        if guard and guard.gate_type:
            # The program will run the reply's tool calls again, so they are judged again.
            held = await guard.held_reply()
            if held and held.chunks == transcript.chunks:
                transcript = held
            gated = Gated(guard, guard.gate_type(), transcript)
            response = await replay(request, call, gated)
            is_given = gated.is_released
            return response
        response = _as_recorded(call, transcript)
        is_given = is_connected(request)
        return response
    finally:
        if not is_given:
            await cue.give_back()


async def from_hold(
    request: web.Request, call: Call, guard: Guard, gate: Gate, held: Transcript, cue: Cue | None
) -> web.StreamResponse:
    """The program gets this reply for the first time, so to a tape it is a live one."""
    if cue is None:
        return await replay(request, call, Gated(guard, gate, held))
    async with aclosing(Reel(cue, call)) as reel:
        await reel.start(CIMultiDict(held.headers), is_stream=held.is_stream)
        return await replay(request, call, Gated(guard, gate, held, reel))


def _as_recorded(call: Call, transcript: Transcript) -> web.Response:
    headers, content = CIMultiDict([*transcript.headers, REPLAYED]), b"".join(transcript.chunks)
    if transcript.is_stream and isinstance(call, Messages) and not call.stream:
        headers["Content-Type"], content = "application/json", assemble_message(content)
    return web.Response(headers=headers, body=content)
