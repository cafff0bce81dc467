"""Policy's part in one model call, which is no more than the rules in force need."""

from collections.abc import Awaitable, Sequence

from haltwire.dialects.call import Call
from haltwire.dialects.gates import GATES, Block, Decision, ToolCall
from haltwire.kernel.registry import InForce
from haltwire.runtime.guarding import held, stored
from haltwire.runtime.guarding.asker import Asker
from haltwire.runtime.guarding.gating import Gating, decision_on
from haltwire.runtime.guarding.held import Ruling, Transcript
from haltwire.runtime.guarding.screening import Screening
from haltwire.runtime.referee import Case


class Guard:
    def __init__(self, case: Case, rules: InForce, call: Call, asker: Asker) -> None:
        self._case = case
        self._rules = rules
        self._call = call
        self._asker = asker
        self._gating = Gating(case, rules, call, asker)
        self._judges_calls = any(bundle.judges_calls for bundle in rules.bundles)
        self._judges_results = any(bundle.judges_results for bundle in rules.bundles)
        self._is_stored = call.keeps_replies and bool(call.is_stored or call.conversation)
        self._continued: stored.Kept = []
        self._recording: Awaitable[object] | None = None
        self.enforces = self._gating.enforces
        """If not, the reply's calls are only noted, and no byte of it may change."""
        self.may_hold = any(bundle.asks_about_calls for bundle in rules.bundles)
        reads_reply = self._judges_calls or (self._judges_results and self._is_stored)
        self.gate_type = GATES.get(type(call)) if reads_reply else None

    @property
    def was_stopped(self) -> bool:
        return self._gating.was_stopped

    def expect_replay(self) -> None:
        self._case.is_replay = True

    async def held_reply(self) -> Transcript | None:
        """The reply that an earlier, identical request left waiting."""
        transcript = await held.find(self._case, self._call) if self.may_hold else None
        if transcript:
            await self._asker.identify()  # No hold is placed, which is what checks a key.
        return transcript

    async def screened(self) -> Call:
        """The request as it may leave, once it is `recorded`."""
        call = self._call
        if self._judges_calls or self._judges_results:
            self._continued = await stored.recall(self._case, call.conversation or call.continues)
        screening = Screening(self._case, self._rules, type(call), call.model, self._asker)
        body = await screening.ahead_of_record(call.body, self._continued)
        self._recording = screening.recording
        return call if body is call.body else type(call)(body)

    async def recorded(self) -> None:
        """Raises `Refused` or `Stale` if what was masked could not be put on record."""
        if self._recording:
            await self._recording

    async def decide(self, calls: Sequence[ToolCall], transcript: Transcript) -> list[Decision]:
        """A reply that had been held keeps its rulings. Raises `Refused` if the wait ends."""
        if transcript.held_id:
            rulings = await self._gating.settled(transcript)
        elif calls and self._judges_calls:
            rulings = transcript.rulings = await self._gating.rule_on(calls)
            if any(ruling.approval_id for ruling in rulings):
                await held.keep(self._case, self._call, transcript)
                rulings = await self._gating.settled(transcript)
        else:
            rulings = [Ruling()] * len(calls)
        decisions = [await decision_on(*pair) for pair in zip(calls, rulings, strict=True)]
        if self._is_stored and self._matters_later(decisions, transcript):
            await stored.remember(self._case, self._call, transcript.response_id, calls, decisions)
        return decisions

    def _matters_later(self, decisions: list[Decision], transcript: Transcript) -> bool:
        # A conversation has one record, so what an earlier reply left there must be replaced.
        if self._call.conversation and (self._continued or transcript.held_id):
            return True
        return any(self._judges_results or isinstance(each, Block) for each in decisions)
