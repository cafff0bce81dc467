"""A model call's start, where its prompt is judged and masked, and its end, where it is charged."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.activities import Activity, activity_key
from haltwire.kernel.announcing import CheckLeave, EndModel, RefuseModel, StartModel
from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.periods import day_id, utc_day
from haltwire.kernel.verdicts import Effect
from haltwire.runtime.metering import charge_of
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.openbox import answers, prompts, tools
from haltwire.runtime.openbox.reading import MODEL_CALL, Prompt, label, result_of
from haltwire.runtime.openbox.usage import report_in
from haltwire.runtime.openbox.visit import Visit
from haltwire.runtime.referee import Case
from haltwire.store.connection import Connection, StoreDown
from haltwire.store.tables import ACTIVITIES
from haltwire.wire.openbox import Answer, Event, Guardrails

NOT_CALLED = ("unused", "skipped")
WITHHELD = "[haltwire withheld this message. Say so, and do nothing else.]"


def is_ended_by(event: Event) -> bool:
    is_end = event.event_type == "ActivityCompleted" and not event.hook_trigger
    return is_end and event.activity_type == MODEL_CALL


def starts_regardless(visit: Visit, event: Event) -> bool:
    """Whether this is the start of a call that its client will make, whatever it is told."""
    is_start = event.event_type == "ActivityStarted" and not event.hook_trigger
    is_later = event.activity_type == MODEL_CALL and event.activity_id != _screening_id(event)
    return is_start and is_later and visit.habits.ignores_later_prompts


async def start(visit: Visit, event: Event, prompt: Prompt) -> Answer:
    judged: prompts.Judged | None = None

    async def admit(case: Case) -> Answer:
        nonlocal judged
        is_first = event.activity_id == _screening_id(event)
        judged = await prompts.judge(visit, case, prompt, is_first=is_first)
        return await _admit(visit, case, event, judged)

    try:
        await visit.open_run(event)
        answer = await visit.ask(admit)
    except Refused as refused:
        if refused.code in ("unauthorized", "forbidden"):
            raise
        answer = answers.to_refusal(refused)
    if answer.verdict == "block":
        with suppress(StoreDown):
            await visit.submit(lambda: RefuseModel(**visit.about, why=label(answer.reason)))
    if starts_regardless(visit, event) and not (judged and judged.verdict.effect < Effect.APPROVE):
        answer.guardrails_result = Guardrails([{"prompt": WITHHELD}])
    elif judged and judged.found:
        answer.guardrails_result = Guardrails([{"prompt": judged.masked}])
    return answer


async def check_leave(visit: Visit, event: Event) -> None:
    """A client that calls its model against a refusal still obeys one of that call's request."""
    if event.activity_type == MODEL_CALL and visit.habits.ignores_later_prompts:
        await visit.submit(lambda: CheckLeave(**visit.about))


async def _admit(visit: Visit, case: Case, event: Event, judged: prompts.Judged) -> Answer:
    if judged.found:
        await prompts.note_newest(visit, judged.newest, judged.masked)
    rules = await case.rules()
    checked = await case.record(judged.action, judged.verdict, "", judged.found)
    if (answer := answers.to_check(checked, event)).verdict == "block":
        return answer
    command = StartModel(
        **visit.about,
        screening_id=_screening_id(event),
        period_id=day_id(utc_day(case.store.clock()), case.visitor.caller.key),
        model=judged.action.model,
        approval_id=checked.approval.id if checked.approval else "",
        replaces_screening=judged.has_earlier_turns and visit.habits.screens_one_turn,
        carries_unjudged=any(tools.is_screened(rules, tool) for tool in event.unjudged_tools or ()),
    )
    held = await case.store.submit(command)
    return answers.to_wait(held, event) if held and not checked.approval else answer


async def end(visit: Visit, event: Event, size: int) -> Answer:
    found = await visit.governor.store.read(_find_start, visit.run_id, visit.activity_id)
    visit.activity_id, started = found
    if started and started.call_json:  # A tool that has the name of a model call.
        return await tools.end(visit, event, size)
    result, model = await off_loop(size, result_of, event), started.model if started else ""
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


def _find_start(db: Connection, run_id: str, ended_as: str) -> tuple[str, Activity | None]:
    """With the id that it started under. LangGraph's adapter can add "-c" at the end."""
    for id in dict.fromkeys((ended_as, ended_as.removesuffix("-c"))):
        if activity := ACTIVITIES.get(db, activity_key(run_id, id)):
            return id, activity
    return ended_as, None


def _screening_id(event: Event) -> str:
    return f"{event.run_id}-pre"
