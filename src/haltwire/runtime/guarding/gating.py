"""Decide the tool calls in one reply, waiting for a person where policy asks for one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from msgspec import json

from haltwire.dialects.call import Call
from haltwire.dialects.gates import GATES, Allow, Block, Decision, ToolCall, mend
from haltwire.dialects.redacting import prompt_text
from haltwire.dialects.responses import Responses
from haltwire.kernel.approvals import State
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.gating import Release
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.registry import InForce
from haltwire.kernel.verdicts import Effect
from haltwire.runtime.access import Visitor
from haltwire.runtime.actions import Arguments
from haltwire.runtime.guarding import held, stored
from haltwire.runtime.guarding.held import Ruling, Transcript
from haltwire.runtime.guarding.screening import Screening
from haltwire.runtime.referee import Case, off_loop, why_denied
from haltwire.store.connection import StoreDown

MAX_ARGUMENT_BYTES = 2 * 2**20
UNREADABLE = "Its arguments are cut off or malformed, so it cannot be judged."


class Guard:
    """Policy's part in one model call. `gate` is None if no rule needs to see its reply."""

    def __init__(
        self,
        case: Case,
        rules: InForce,
        call: Call,
        identify: Callable[[], Awaitable[Visitor]],
        is_gone: Callable[[], bool],
    ) -> None:
        self._case = case
        self._rules = rules
        self._call = call
        self._identify = identify
        self._is_gone = is_gone
        self._follows_stored = False
        bundles = rules.bundles
        is_stored = call.keeps_replies and bool(call.is_stored or call.conversation)
        self._remembers = is_stored and any(b.judges_calls or b.judges_results for b in bundles)
        self._judges = any(bundle.judges_calls for bundle in bundles)
        self._enforces = any(bundle.judges_calls and not bundle.watching for bundle in bundles)
        self.may_hold = any(bundle.asks_about_calls for bundle in bundles)
        gate = GATES.get(type(call)) if self._judges or self._remembers else None
        self.gate = gate() if gate else None

    async def held_reply(self) -> Transcript | None:
        """The reply that an earlier, identical request left waiting."""
        return await held.find(self._case, self._call) if self.gate and self.may_hold else None

    async def screened(self) -> Call:
        """The request as it may leave."""
        call, kept = self._call, await stored.recall(self._case, self._call)
        self._follows_stored = bool(kept)
        screening = Screening(self._case, self._rules, type(call), call.model, self._is_gone)
        body = await screening.of(call.body, [each for each, _ in kept])
        if isinstance(call, Responses):
            body = mend(body, [(each, why_not) for each, why_not in kept if why_not])
        return call if body is call.body else type(call)(body)

    async def decide(
        self, calls: Sequence[ToolCall], transcript: Transcript, response_id: str
    ) -> list[Decision]:
        """A reply that had been held keeps its rulings. Raises `Refused` if the wait ends."""
        if not transcript.held_id:
            transcript.rulings = await self._rule_on(calls)
            if any(ruling.approval_id for ruling in transcript.rulings):
                await held.keep(self._case, self._call, transcript, self._case.latest_use_us())
        rulings = await self._settled(transcript) if transcript.held_id else transcript.rulings
        decisions = [_decision(call, ruling) for call, ruling in zip(calls, rulings, strict=True)]
        if self._remembers and (calls or self._follows_stored):
            await stored.remember(self._case, self._call, response_id, calls, decisions)
        return decisions

    async def _rule_on(self, calls: Sequence[ToolCall]) -> list[Ruling]:
        if not (calls and self._judges):
            return [Ruling()] * len(calls)
        body, prompt = self._call.body, ""
        if any(bundle.judges_calls and bundle.reads_prompt for bundle in self._rules.bundles):
            prompt = await off_loop(len(body), prompt_text, type(self._call), body)
        given = [await _arguments_of(call) for call in calls]
        try:
            rulings = await asyncio.gather(
                *(self._rule(c.title, a, prompt) for c, a in zip(calls, given, strict=True))
            )
        except StoreDown:
            raise
        except Refused as stop:  # The reply is paid for, so its text still goes to the client.
            rulings = [Ruling(stop.message)] * len(calls)
        return rulings if self._enforces else [Ruling()] * len(calls)

    async def _rule(self, tool: str, arguments: Arguments | str, prompt: str) -> Ruling:
        case, model = self._case, self._call.model
        while True:
            try:
                if isinstance(arguments, str):
                    if self._enforces:
                        await case.refuse_call(tool, arguments, model)
                    return Ruling(arguments)
                checked = await case.check_call(tool, arguments, model=model, prompt=prompt)
                break
            except Stale:
                case.visitor = await self._identify()
        verdict, approval = checked.verdict, checked.approval
        if approval and approval.state == State.PENDING:
            return Ruling(approval_id=approval.id, redact=verdict.redact)
        if approval:
            return Ruling(why_denied(approval), redact=verdict.redact)
        return Ruling(verdict.reason if verdict.effect >= Effect.BLOCK else "", "", verdict.redact)

    async def _settled(self, transcript: Transcript) -> list[Ruling]:
        case, rulings = self._case, transcript.rulings
        ids = [ruling.approval_id for ruling in rulings if ruling.approval_id]
        released = None
        while released is None:
            for id in ids:
                await case.await_decision(id, self._is_gone)
            case.visitor = await self._identify()  # Its key may have been revoked meanwhile.
            released = await case.store.submit(Release(case.run_id, transcript.held_id, ids))
        if released.why_not:
            return [Ruling(released.why_not)] * len(rulings)
        answers = iter(released.approvals)
        return [
            Ruling(why_denied(next(answers)), "", ruling.redact) if ruling.approval_id else ruling
            for ruling in rulings
        ]


async def _arguments_of(call: ToolCall) -> Arguments | str:
    """Or why there are none to judge by."""
    if call.unreadable:
        return UNREADABLE
    if len(text := json.encode(call.arguments)) > MAX_ARGUMENT_BYTES:
        return f"Its arguments are over {MAX_ARGUMENT_BYTES >> 20} MiB."
    try:
        return await off_loop(len(text), Arguments.read, text)
    except Refused as unreadable:
        return unreadable.message


def _decision(call: ToolCall, ruling: Ruling) -> Decision:
    if ruling.why_not:
        return Block(ruling.why_not)
    masked = redactor_for(ruling.redact).changed([call.arguments]) if ruling.redact else {}
    return Allow(masked.get(0))
