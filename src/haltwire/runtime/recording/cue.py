"""One request's dealings with its run's tape: it is replayed, or else it goes live as a take."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

from haltwire.kernel.commands import Command
from haltwire.kernel.lifecycle import DAY_RUN_PREFIX
from haltwire.kernel.recording import Begin, End, GiveBack, Hear, Replay
from haltwire.kernel.tapes import Fate, Form, Take, Tape
from haltwire.loops import may_go_unawaited
from haltwire.runtime.access import Visitor
from haltwire.runtime.envelopes import Envelope
from haltwire.runtime.governor import Governor
from haltwire.runtime.offloading import off_loop
from haltwire.store import takes
from haltwire.store.connection import Connection, StoreDown

log = logging.getLogger(__name__)

Content = TypeVar("Content")

MAX_REPLY_BYTES = 32 * 2**20
LOOK_S = 0.1
STORING_S = 2
"""A reply is stored after its call is settled, and a busy daemon can take this long over it."""


async def tape_of(governor: Governor, visitor: Visitor, run_id: str) -> str:
    """The id of the tape that a run records on, or "". Only a run's first calls need a read."""
    if run_id.startswith(DAY_RUN_PREFIX):
        return ""
    family, caller = await governor.referee.family(run_id), visitor.caller
    return family[0].tape_id if family and (caller.scope or caller.owns(family[0])) else ""


class _Found(NamedTuple):
    tape: Tape
    ready: list[Take]
    others: list[Take]


class Cue:
    def __init__(
        self, governor: Governor, run_id: str, tape_id: str, fingerprint: bytes, *, as_stream: bool
    ) -> None:
        self.store = governor.store
        self.run_id = run_id
        self._governor = governor
        self._envelope = Envelope.of(fingerprint, "tape", tape_id)
        self._needs_stream = as_stream
        self._found = _Found(Tape(tape_id), [], [])
        self._claimed: Take | None = None
        self._take_id = ""
        self._cuts: asyncio.Future[bool] | None = None

    async def look(self, is_gone: Callable[[], bool]) -> bool:
        """Whether there is a reply to replay.

        A plain call outlives its client. If the last attempt left this one with the provider, it
        is paid for already, so its reply is waited for.
        """
        flying_s = time.monotonic()
        give_up = flying_s + self._governor.settings.wait_s
        while True:
            self._found = tape, ready, others = await self.store.read(self._read)
            late = [t for t in others if t.fate == Fate.OPEN and t.form == Form.PLAIN]
            if ready or not late or is_gone() or time.monotonic() >= give_up:
                return bool(ready)
            if await self.store.read(takes.has_calls_in_flight, late[0].holder, tape.id):
                flying_s = time.monotonic()
            if time.monotonic() - flying_s > STORING_S or self._governor.closing:
                return False
            await asyncio.sleep(LOOK_S)

    @property
    def in_doubt(self) -> Take | None:
        """An earlier attempt's take of this request, whose side effect may have taken place."""
        tape, _, others = self._found
        return next((t for t in others if t.is_in_doubt and t.attempt < tape.attempt), None)

    async def claim(
        self, kind: type[Content], visitor: Visitor, provider: str, model: str
    ) -> Content | None:
        """Take the reply that `look` found, unless identical requests have had them all."""
        while ids := [take.id for take in self._found.ready]:
            replay = Replay(self.run_id, visitor.registry.version, ids, provider, model)
            if claimed := await self.store.submit(replay):
                self._claimed, sealed = claimed[0], claimed[1].sealed
                content = await off_loop(len(sealed), self._envelope.open, sealed, kind)
                if content is None:
                    log.error("A recording of run %s is damaged. Its call goes live.", self.run_id)
                    await self.give_back()
                return content
            self._found = await self.store.read(self._read)
            if [take.id for take in self._found.ready] == ids:
                break
        return None

    async def give_back(self) -> None:
        if take := self._claimed:
            self._claimed = None
            await self._write(GiveBack(self.run_id, take))

    def begin(self, form: Form) -> "asyncio.Future[bool]":
        """The request goes live. Only a side effect need wait until that is on the tape."""
        tape, _, others = self._found
        self._take_id, request_hash = str(uuid4()), self._envelope.request_hash
        holder = self._governor.holder
        take = Take(self._take_id, tape.id, request_hash, form.value, holder, tape.attempt)
        self._cuts = self.store.submit(Begin(self.run_id, take, [each.id for each in others]))
        # If this fails so does `End`, which tells of it.
        may_go_unawaited(self._cuts)
        return self._cuts

    async def hear(self) -> None:
        """Call before the first byte of a live stream goes to the program."""
        with suppress(StoreDown):
            if self._cuts and self._found.tape.horizon and await self._cuts:
                await self.store.submit(Hear(self.run_id, self._take_id))

    async def keep(self, content: object, size_bytes: int) -> None:
        """Returns once it is durable."""
        sealed = ""
        if size_bytes <= MAX_REPLY_BYTES:
            sealed = await off_loop(size_bytes, self._envelope.seal, content)
        await self.end(Fate.KEPT, sealed)

    async def end(self, fate: Fate, sealed: str = "") -> None:
        """Only the first counts."""
        if take_id := self._take_id:
            self._take_id = ""
            await self._write(End(self.run_id, take_id, fate, sealed))

    async def _write(self, command: Command[Any]) -> None:
        try:
            await self.store.submit(command)
        except StoreDown as down:  # The reply is paid for, so its client still gets it.
            log.error("A reply in run %s could not be recorded: %s", self.run_id, down.cause)

    def _read(self, db: Connection) -> _Found:
        tape, request_hash = takes.tape(db, self._found.tape.id), self._envelope.request_hash
        # In this order, a take that ends between the two reads is not missed by both.
        others, kept = takes.unfinished(db, tape, request_hash), []
        if tape.horizon:
            kept = takes.kept(db, tape, request_hash, needs_stream=self._needs_stream)
        ready = [take for take in kept if not tape.has_overtaken(take)]
        return _Found(tape, ready, others + [take for take in kept if tape.has_overtaken(take)])
