"""Judge a request's tool results and its prompt, and mask what policy says, before it leaves."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256

from msgspec import json
from msgspec.structs import replace

from haltwire.dialects.call import Call, model_of
from haltwire.dialects.gates import ToolCall, edit_results, mend, repeats, results_in
from haltwire.dialects.gates.mending import continued_by, needs_mending
from haltwire.dialects.gates.results import Returned
from haltwire.dialects.gates.retries import fingerprint
from haltwire.dialects.redacting import prompt_text
from haltwire.dialects.responses import Responses
from haltwire.kernel.checking import Checked
from haltwire.kernel.redaction import Redactor, redactor_for
from haltwire.kernel.registry import InForce
from haltwire.kernel.verdicts import Action, Effect, Stage, Verdict
from haltwire.loops import may_go_unawaited
from haltwire.runtime import refusals
from haltwire.runtime.guarding import stored
from haltwire.runtime.guarding.ahead import identity_of
from haltwire.runtime.guarding.asker import Asker
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.referee import Case

Objections = Mapping[str, tuple[Action, Verdict]]
"""Verdicts of `approve` or worse, by what an approval would be tied to."""


async def screened_for_counting(case: Case, dialect: type[Call], body: bytes) -> bytes:
    """Counting is free, but its text reaches the provider all the same."""
    rules = await case.rules()
    if not any(bundle.bears_on_models for bundle in rules.bundles):
        return body
    continued = await stored.recall(case, continued_by(body) if dialect is Responses else "")
    return await Screening(case, rules, dialect, model_of(body), None).of(body, continued)


class Screening:
    def __init__(
        self, case: Case, rules: InForce, dialect: type[Call], model: str, asker: Asker | None
    ) -> None:
        """Without an asker the request is only to be counted: nothing is recorded or waited for."""
        self._case = case
        self._rules = rules
        self._dialect = dialect
        self._model = model
        self._asker = asker
        self.recording: asyncio.Future[Checked] | None = None
        """The commit of what was masked. The body must not leave before this is awaited."""

    async def of(self, body: bytes, continued: stored.Kept) -> bytes:
        """The body that may leave, which is the same object if nothing had to change."""
        screened = await self.ahead_of_record(body, continued)
        if self.recording:
            await self.recording
        return screened

    async def ahead_of_record(self, body: bytes, continued: stored.Kept) -> bytes:
        """The same, for a caller that awaits `recording` itself."""
        bundles, count = self._rules.bundles, 0
        if self._asker and any(bundle.repeat_limit for bundle in bundles):
            count = await off_loop(len(body), repeats, self._dialect, body)
        if any(bundle.judges_results for bundle in bundles):
            body = await self._with_results_judged(body, [call for call, _ in continued])
        if self._dialect is Responses:
            blocked = [(call, why_not) for call, why_not in continued if why_not]
            if needs_mending(body, blocked):
                body = await off_loop(len(body), mend, body, blocked)
        if count or any(bundle.judges_prompts or bundle.redactions for bundle in bundles):
            body = await self._with_prompt_judged(body, count)
        return body

    async def _with_prompt_judged(self, body: bytes, repeat_count: int) -> bytes:
        dialect, prompt = self._dialect, ""
        if any(bundle.judges_prompts and bundle.reads_prompt for bundle in self._rules.bundles):
            prompt = await off_loop(len(body), prompt_text, dialect, body)
        action = Action(stage=Stage.PROMPT, model=self._model, prompt=prompt, repeats=repeat_count)
        (verdict,), _ = await self._case.weigh([action])
        screened, masked = body, Counter[str]()
        if verdict.redact and verdict.effect < Effect.BLOCK:
            masker, key = self._case.masker, self._case.visitor.caller.key
            screened, masked = await masker.masked(dialect, body, verdict.redact, key)
        if verdict.effect > Effect.REDACT:
            identity, is_asked = "", verdict.effect is Effect.APPROVE
            if is_asked and self._asker and self._asker.screening:
                identity = identity_of(self._asker.screening, verdict)
            elif is_asked:
                identity = (await off_loop(len(body), fingerprint, dialect, body)).hex()
            if why_not := (await self._object({identity: (action, verdict)}, masked))[identity]:
                raise refusals.unsent(why_not, was_asked=is_asked)
        elif self._asker:
            await self._start_recording(action, verdict, masked)
        return screened

    async def _start_recording(
        self, action: Action, verdict: Verdict, masked: Counter[str]
    ) -> None:
        """Left in the queue, the record shares the commit of the hold that is asked for next."""
        if not masked:
            await self._case.record(action, verdict, "")
            return
        self.recording = asyncio.ensure_future(self._case.record(action, verdict, "", masked))
        # Whatever refuses the record refuses the hold too, and then nobody awaits this.
        may_go_unawaited(self.recording)
        await asyncio.sleep(0)  # So that it is queued first.

    async def _with_results_judged(self, body: bytes, known_calls: Sequence[ToolCall]) -> bytes:
        """Every result is judged on every turn, so what was kept from the model stays kept."""
        results = await off_loop(len(body), results_in, self._dialect, body, known_calls)
        if not results:
            return body
        if unknown := [result.call.id for result in results if not result.call.name]:
            kept = {call.id: call for call in await stored.recall_each(self._case, unknown)}
            results = [
                r if r.call.name else r._replace(call=kept.get(r.call.id, r.call)) for r in results
            ]
        actions = [self._action(result) for result in results]
        verdicts, situation = await self._case.weigh(actions)
        doubted, objections, to_record = {}, {}, []
        for place, (result, verdict) in enumerate(zip(results, verdicts, strict=True)):
            if verdict.effect <= Effect.REDACT:
                if result.is_new or not situation.marks.issuperset(verdict.marks):
                    to_record.append(place)
                continue
            identity = _identity_of(result)
            # Set when a person lets the result through, for the turns that repeat it. Up to 0.3.0
            # the mark was the identity itself.
            mark = f"approved:{self._case.keyed(identity)}"
            if verdict.effect > Effect.APPROVE or situation.marks.isdisjoint((mark, identity)):
                doubted[place] = identity
                if result.is_new:
                    marked = replace(verdict, marks=(*verdict.marks, mark))
                    objections[identity] = actions[place], marked
        answers = await self._object(objections)
        edits: dict[int, str | Redactor] = {}
        everywhere = self._rules.redactions
        for place, verdict in enumerate(verdicts):
            is_cleared = (
                verdict.effect is Effect.APPROVE and answers.get(doubted.get(place, "")) == ""
            )
            if place in doubted and not is_cleared:
                # The rule's words and not the person's, which the next turn would not have.
                edits[place] = f"haltwire withheld this result: {verdict.reason}"
            elif own := verdict.redact - everywhere:
                edits[place] = redactor_for(own)
        masked: dict[int, Counter[str]] = {}
        if edits:
            body, masked = await off_loop(len(body), edit_results, self._dialect, body, edits)
        if self._asker:
            record = self._case.record
            await asyncio.gather(
                *(record(actions[p], verdicts[p], "", masked.get(p, {})) for p in to_record)
            )
        return body

    async def _object(
        self, objections: Objections, masked: Mapping[str, int] = {}
    ) -> Mapping[str, str]:
        """Record them, wait for any person that they ask for, and give why each stands, or ""."""
        if (asker := self._asker) is None:
            return {identity: verdict.reason for identity, (_, verdict) in objections.items()}
        new = [
            identity
            for identity, (_, verdict) in objections.items()
            if verdict.effect > Effect.APPROVE or identity not in asker.answers
        ]
        asked = await asyncio.gather(*(self._case.record(*objections[i], i, masked) for i in new))
        for identity, checked in zip(new, asked, strict=True):
            asker.answers[identity] = await self._case.clear(checked, asker.is_gone, asker.wait_s)
        return asker.answers

    def _action(self, result: Returned) -> Action:
        return Action(
            stage=Stage.RESULT,
            tool=result.call.title,
            arguments=result.call.arguments,
            model=self._model,
            result=result.text,
        )


def _identity_of(result: Returned) -> str:
    what = json.encode((result.call.title, result.call.arguments, result.text), order="sorted")
    return f"approved:{sha256(what).hexdigest()[:32]}"
