"""Judge a request's tool results and its prompt, and mask what policy says, before it leaves."""

from collections import Counter
from collections.abc import Callable, Sequence
from hashlib import sha256

from msgspec import json
from msgspec.structs import replace

from haltwire.dialects.call import Call
from haltwire.dialects.gates import ToolCall, edit_results, repeats, results_in
from haltwire.dialects.gates.results import Returned
from haltwire.dialects.redacting import prompt_text, redact_request
from haltwire.kernel.errors import Refused
from haltwire.kernel.redaction import Redactor, redactor_for
from haltwire.kernel.registry import InForce
from haltwire.kernel.verdicts import Action, Effect, Stage, Verdict
from haltwire.runtime.guarding.held import fingerprint
from haltwire.runtime.referee import Case, off_loop


class Screening:
    def __init__(
        self,
        case: Case,
        rules: InForce,
        dialect: type[Call],
        model: str,
        is_gone: Callable[[], bool] | None,
    ) -> None:
        """Without `is_gone` the request is only to be counted, so nothing is recorded."""
        self._case = case
        self._rules = rules
        self._dialect = dialect
        self._model = model
        self._is_gone = is_gone

    async def of(self, body: bytes, known_calls: Sequence[ToolCall] = ()) -> bytes:
        """The body that may leave, which is the same object if nothing had to change."""
        bundles, count = self._rules.bundles, 0
        if self._is_gone and any(bundle.repeat_limit for bundle in bundles):
            count = repeats(self._dialect, body)
        if any(bundle.judges_results for bundle in bundles):
            body = await self._with_results_judged(body, known_calls)
        return await self._with_prompt_judged(body, count)

    async def _with_prompt_judged(self, body: bytes, repeat_count: int) -> bytes:
        bundles, prompt = self._rules.bundles, ""
        if any(bundle.judges_prompts and bundle.reads_prompt for bundle in bundles):
            prompt = await off_loop(len(body), prompt_text, self._dialect, body)
        action = Action(stage=Stage.PROMPT, model=self._model, prompt=prompt, repeats=repeat_count)
        (verdict,), _ = await self._case.weigh([action])
        screened, masked = body, Counter[str]()
        if verdict.redact and verdict.effect < Effect.BLOCK:
            redactor = redactor_for(verdict.redact)
            screened, masked = await off_loop(
                len(body), redact_request, self._dialect, body, redactor
            )
        why_not = verdict.reason if verdict.effect > Effect.REDACT else ""
        if self._is_gone:
            identity = ""
            if verdict.effect is Effect.APPROVE:
                identity = (await off_loop(len(body), fingerprint, self._dialect, body)).hex()
            checked = await self._case.record(action, verdict, identity, masked)
            why_not = await self._case.clear(checked, self._is_gone)
        if why_not:
            raise Refused("blocked_by_policy", f"haltwire did not send this request. {why_not}")
        return screened

    async def _with_results_judged(self, body: bytes, known_calls: Sequence[ToolCall]) -> bytes:
        """Every result is judged on every turn, so what was kept from the model stays kept."""
        results = await off_loop(len(body), results_in, self._dialect, body, known_calls)
        if not results:
            return body
        actions = [self._action(result) for result in results]
        verdicts, situation = await self._case.weigh(actions)
        edits: dict[int, str | Redactor] = {}
        to_record = []
        for place, (result, verdict) in enumerate(zip(results, verdicts, strict=True)):
            why_not = verdict.reason if verdict.effect > Effect.REDACT else ""
            if verdict.effect is Effect.APPROVE and _mark_of(result) in situation.marks:
                why_not = ""
            elif why_not and result.is_new and self._is_gone:
                why_not = await self._object(actions[place], verdict, result, self._is_gone)
            elif not why_not and (result.is_new or not situation.marks.issuperset(verdict.marks)):
                to_record.append(place)
            if why_not:
                # The rule's words and not the person's, which the next turn would not have.
                edits[place] = f"haltwire withheld this result: {verdict.reason}"
            elif own := verdict.redact - self._rules.redactions:
                edits[place] = redactor_for(own)
        masked: dict[int, Counter[str]] = {}
        if edits:
            body, masked = await off_loop(len(body), edit_results, self._dialect, body, edits)
        for place in to_record if self._is_gone else ():
            await self._case.record(actions[place], verdicts[place], "", masked.get(place, {}))
        return body

    async def _object(
        self, action: Action, verdict: Verdict, result: Returned, is_gone: Callable[[], bool]
    ) -> str:
        """Record a verdict against a new result, and give why it may still not be read."""
        mark = _mark_of(result)
        marked = replace(verdict, marks=(*verdict.marks, mark))
        return await self._case.clear(await self._case.record(action, marked, mark), is_gone)

    def _action(self, result: Returned) -> Action:
        return Action(
            stage=Stage.RESULT,
            tool=result.call.title,
            arguments=result.call.arguments,
            model=self._model,
            result=result.text,
        )


def _mark_of(result: Returned) -> str:
    """Set on the run when a person lets this result through, for the turns that repeat it."""
    return f"approved:{sha256(json.encode((result.call.title, result.text))).hexdigest()[:32]}"
