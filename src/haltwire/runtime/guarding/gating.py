"""Decide the tool calls in one reply, waiting for a person where policy asks for one."""

import asyncio
from collections.abc import Sequence

from msgspec import json

from haltwire.dialects.call import Call
from haltwire.dialects.gates import Allow, Block, Decision, ToolCall
from haltwire.dialects.redacting import prompt_text
from haltwire.kernel.approvals import State
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.gating import Release
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.registry import InForce
from haltwire.kernel.verdicts import Effect
from haltwire.runtime.actions import Arguments
from haltwire.runtime.guarding.asker import Asker
from haltwire.runtime.guarding.held import Ruling, Transcript
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.referee import Case
from haltwire.runtime.refusals import why_denied
from haltwire.store.connection import StoreDown

MAX_ARGUMENT_BYTES = 2 * 2**20
UNREADABLE = "Its arguments are cut off or malformed, so it cannot be judged."


class Gating:
    def __init__(self, case: Case, rules: InForce, call: Call, asker: Asker) -> None:
        self._case = case
        self._rules = rules
        self._call = call
        self._asker = asker
        self.enforces = _enforces(rules)
        self.was_stopped = False
        """Whether calls were taken out of the reply because the run had stopped."""

    async def rule_on(self, calls: Sequence[ToolCall]) -> list[Ruling]:
        """Judge and record each call, in the reply's order."""
        try:
            rulings = await self._rulings(calls)
        except StoreDown:
            raise
        except Refused as stop:  # The reply is paid for, so its text still goes to the client.
            rulings, self.was_stopped = [Ruling(stop.message)] * len(calls), self.enforces
        return rulings if self.enforces else [Ruling()] * len(calls)

    async def settled(self, transcript: Transcript) -> list[Ruling]:
        """A held reply's rulings, once people have had the last word on each."""
        case, rulings = self._case, transcript.rulings
        ids = [ruling.approval_id for ruling in rulings if ruling.approval_id]
        released = None
        while released is None:
            for id in ids:
                await case.approvals.await_decision(id, self._asker.is_gone)
            await self._asker.identify()  # Its key may have been revoked meanwhile.
            released = await case.store.submit(Release(case.run_id, transcript.held_id, ids))
        if released.why_not:
            self.was_stopped = True
            return [Ruling(released.why_not)] * len(rulings)
        answers = iter(released.approvals)
        return [
            Ruling(why_denied(next(answers)), "", ruling.redact) if ruling.approval_id else ruling
            for ruling in rulings
        ]

    async def _rulings(self, calls: Sequence[ToolCall]) -> list[Ruling]:
        given = [await _arguments_of(call) for call in calls]
        rulings: dict[int, Ruling] = {}
        while True:
            prompt = await self._prompt()
            # Submitted together, they share a commit and each sees what those before it did.
            places = [place for place in range(len(calls)) if place not in rulings]
            found = await asyncio.gather(*(self._rule(calls[p], given[p], prompt) for p in places))
            rulings |= {place: each for place, each in zip(places, found, strict=True) if each}
            if len(rulings) == len(calls):
                return [rulings[place] for place in range(len(calls))]
            self._case.visitor = await self._asker.identify()
            self._rules = await self._case.rules()
            if _enforces(self._rules) and not self.enforces:
                return []  # The client has the calls already, so a verdict now would be untrue.

    async def _prompt(self) -> str:
        if not any(bundle.judges_calls and bundle.reads_prompt for bundle in self._rules.bundles):
            return ""
        return await off_loop(len(self._call.body), prompt_text, type(self._call), self._call.body)

    async def _rule(self, call: ToolCall, given: Arguments | str, prompt: str) -> Ruling | None:
        """None if keys or policies have changed since the request was let in."""
        try:
            ruling = given if isinstance(given, str) else await self._judge(call, given, prompt)
            if not isinstance(ruling, str):
                return ruling
            if self.enforces:
                await self._case.refuse_call(call.title, ruling, self._call.model)
            return Ruling(ruling)
        except Stale:
            return None

    async def _judge(self, call: ToolCall, arguments: Arguments, prompt: str) -> Ruling | str:
        """Or why there can be no ruling."""
        model = self._call.model
        try:
            checked = await self._case.check_call(call.title, arguments, model=model, prompt=prompt)
        except Refused as refused:
            if refused.code != "too_many_approvals":
                raise
            return refused.message
        verdict, approval = checked.verdict, checked.approval
        if approval and approval.state == State.PENDING:
            return Ruling(approval_id=approval.id, redact=verdict.redact)
        if approval:
            return Ruling(why_denied(approval), redact=verdict.redact)
        return Ruling(verdict.reason if verdict.effect >= Effect.BLOCK else "", "", verdict.redact)


async def decision_on(call: ToolCall, ruling: Ruling) -> Decision:
    if ruling.why_not:
        return Block(ruling.why_not)
    if not ruling.redact:
        return Allow()
    size = len(json.encode(call.arguments))
    masked = await off_loop(size, redactor_for(ruling.redact).changed, [call.arguments])
    return Allow(masked[0][0]) if masked else Allow()


def _enforces(rules: InForce) -> bool:
    return any(bundle.judges_calls and not bundle.watching for bundle in rules.bundles)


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
