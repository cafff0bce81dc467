"""A model call's start, where its prompt is judged and masked, and its end, where it is charged."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.activities import activity_key
from haltwire.kernel.announcing import EndModel, RefuseModel, StartModel
from haltwire.kernel.books import Books
from haltwire.kernel.checking import Checked
from haltwire.kernel.commands import Rows
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.periods import day_id, utc_day
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.verdicts import Action, Effect, Stage
from haltwire.runtime.metering import charge_of
from haltwire.runtime.openbox import answers
from haltwire.runtime.openbox.reading import MODEL_CALL, Prompt, label, result_of
from haltwire.runtime.openbox.usage import report_in
from haltwire.runtime.openbox.visit import Visit
from haltwire.runtime.referee import Case, off_loop
from haltwire.store.connection import Connection, StoreDown
from haltwire.store.tables import ACTIVITIES
from haltwire.wire.openbox import Answer, Event, Guardrails

NOT_CALLED = ("unused", "skipped")


def is_ended_by(event: Event) -> bool:
    is_end = event.event_type == "ActivityCompleted" and not event.hook_trigger
    return is_end and event.activity_type == MODEL_CALL


async def signal(visit: Visit, event: Event, prompt: Prompt) -> Answer:
    """Only a no is given here. The prompt comes again, to be masked or approved, with its call."""

    async def judge(case: Case) -> Answer:
        (verdict,), _ = await case.weigh([action := _action(prompt)])
        if verdict.effect < Effect.BLOCK:
            return Answer("allow")
        return answers.to_check(await case.record(action, verdict, ""), event)

    return await visit.ask(judge)


async def start(visit: Visit, event: Event, prompt: Prompt) -> Answer:
    async def admit(case: Case) -> Answer:
        checked, masked = await _judge(case, prompt)
        answer = answers.to_check(checked, event)
        if answer.verdict == "block":
            return answer
        command = StartModel(
            **visit.about,
            screening_id=f"{event.run_id}-pre",
            period_id=day_id(utc_day(case.store.clock()), case.visitor.caller.key),
            model=prompt.model,
            approval_id=checked.approval.id if checked.approval else "",
        )
        if (held := await case.store.submit(command)) and not checked.approval:
            answer = answers.to_wait(held, event)
        if masked != prompt.text:
            answer.guardrails_result = Guardrails([{"prompt": masked}])
        return answer

    try:
        answer = await visit.ask(admit)
    except Refused as refused:
        if isinstance(refused, StoreDown) or refused.code in ("unauthorized", "forbidden"):
            raise
        answer = answers.to_refusal(refused)
    if answer.verdict == "block":
        await visit.submit(lambda: RefuseModel(**visit.about, why=label(answer.reason)))
    return answer


async def end(visit: Visit, event: Event, size: int) -> Answer:
    result = await off_loop(size, result_of, event)
    started = await visit.governor.store.read(_find_start, visit.run_id, visit.activity_id)
    visit.activity_id, model = started
    return answers.to_standing(await visit.submit(lambda: _ending(visit, event, result, model)))


def owe(visit: Visit, event: Event) -> None:
    """Keep a charge that the ledger could not take, for when it is back."""
    governor = visit.governor
    if is_ended_by(event) and len(governor.owed) < governor.settings.max_calls:
        governor.owed.append(_Owed(_ending(visit, event, result_of(event), "")))


class _Owed(Struct):
    """What is owed is tried until it raises nothing, and a refusal would never go away."""

    ending: EndModel

    def rows(self) -> Rows:
        return self.ending.rows()

    def apply(self, books: Books) -> None:
        try:
            self.ending.apply(books)
        except (Refused, Stale) as error:
            if isinstance(error, StoreDown):
                raise


def _ending(visit: Visit, event: Event, result: object, model: str) -> EndModel:
    report = report_in(event, result, activity_key(visit.run_id, visit.activity_id))
    status = event.status or (result.get("status") if isinstance(result, dict) else None)
    has_failed = bool(event.error) or status == "failed"
    charge = None
    if report:
        report = replace(report, requested_model=model)
        charge = charge_of(visit.governor, visit.visitor, visit.run_id, report)
    return EndModel(
        **visit.about,
        opening=visit.opening(event),
        was_made=bool(report) or not (result is None or has_failed or status in NOT_CALLED),
        has_failed=has_failed and status not in NOT_CALLED,
        charge=charge,
    )


def _find_start(db: Connection, run_id: str, ended_as: str) -> tuple[str, str]:
    """A call's id, and the model that it named. LangGraph's adapter can add "-c" at the end."""
    for id in dict.fromkeys((ended_as, ended_as.removesuffix("-c"))):
        if activity := ACTIVITIES.get(db, activity_key(run_id, id)):
            return id, activity.model
    return ended_as, ""


async def _judge(case: Case, prompt: Prompt) -> tuple[Checked, str]:
    (verdict,), _ = await case.weigh([action := _action(prompt)])
    masked, found = prompt.text, Counter[str]()
    if verdict.redact and verdict.effect < Effect.BLOCK:
        masked = await off_loop(len(masked), redactor_for(verdict.redact).text, masked, found)
    if found and not prompt.can_be_replaced:
        reason = f"The prompt may not hold: {', '.join(sorted(found))}."
        verdict, found = replace(verdict, effect=Effect.BLOCK, reason=reason), Counter()
    return await case.record(action, verdict, "", found), masked


def _action(prompt: Prompt) -> Action:
    return Action(stage=Stage.PROMPT, model=prompt.model, prompt=prompt.text)
