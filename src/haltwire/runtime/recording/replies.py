"""A model call on a tape: its cue, and its reply on its way to be kept."""

from collections.abc import Mapping

from msgspec import Struct, json

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE
from haltwire.dialects.gates.retries import lasting_fingerprint
from haltwire.dialects.messages import Messages
from haltwire.kernel.tapes import Fate, Form
from haltwire.runtime.governor import Governor
from haltwire.runtime.guarding.held import Transcript
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.recording.cue import MAX_REPLY_BYTES, Cue


async def cue_for(governor: Governor, run_id: str, tape_id: str, call: Call) -> Cue:
    fingerprint = await off_loop(len(call.body), lasting_fingerprint, type(call), call.body)
    # Only a message can be made from its stream, so only its two forms share a fingerprint.
    as_stream = call.stream and isinstance(call, Messages)
    return Cue(governor, run_id, tape_id, fingerprint, as_stream=as_stream)


class Reel:
    """Takes a live reply as its client is given it, and holds its end back until it is stored."""

    def __init__(self, cue: Cue, call: Call) -> None:
        cue.begin(Form.STREAM if call.stream else Form.PLAIN)
        self._cue = cue
        self._transcript = Transcript([], call.stream)
        self._size_bytes = 0
        self._tail: list[bytes] = []
        self._fate = Fate.FAILED
        self.is_ending = False
        """The model has finished, so a client could take what follows for the end."""
        self.is_whole = False
        """It is no error, and was neither cut off nor cut short by haltwire."""
        self._is_finished = False

    async def start(self, headers: Mapping[str, str], *, is_stream: bool) -> None:
        """The provider has begun an answer."""
        kind = headers.get("Content-Type", "text/event-stream" if is_stream else "application/json")
        self._transcript = Transcript([("Content-Type", kind)], is_stream)
        self._fate = Fate.UNKEPT
        if is_stream:
            await self._cue.hear()

    def feed(self, events: bytes) -> bytes:
        """What may go to the client now."""
        if self._is_finished:
            return events
        self._size_bytes += len(events)
        if self._size_bytes <= MAX_REPLY_BYTES:
            self._transcript.chunks.append(events)
            if self.is_ending:
                self._tail.append(events)
                return b""
        return self.unheld() + events

    async def finish(self, rest: bytes = b"") -> bytes:
        """Store the reply that ends so. Gives all of it that the client has yet to get."""
        rest, transcript = self.feed(rest), self._transcript
        if not self._is_finished:
            self._is_finished = True
            transcript.chunks = [content := b"".join(transcript.chunks)]
            is_large = self._size_bytes > MAX_REPLY_BYTES
            if self.is_whole and (transcript.is_stream or is_large or _is_answer(content)):
                await self._cue.keep(transcript, self._size_bytes)
            await self.aclose()
        return self.unheld() + rest

    def unheld(self) -> bytes:
        tail, self._tail = self._tail, []
        return b"".join(tail)

    async def aclose(self) -> None:
        """Call however the request ends."""
        await self._cue.end(self._fate)


class _Plain(Struct):
    error: object = None


def _is_answer(body: bytes) -> bool:
    """Some gateways send an error with the status 200."""
    try:
        return not json.decode(body, type=_Plain).error
    except UNREADABLE:
        return False
