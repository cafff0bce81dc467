"""A tool call's start, which is judged, and its end, which is recorded and its result judged."""

import re
from collections import Counter

from msgspec import Raw, Struct, json
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from haltwire.kernel.activities import Await, EndTool, StartTool, activity_key
from haltwire.kernel.approvals import Approval
from haltwire.kernel.checking import Checked
from haltwire.kernel.conduct import Report
from haltwire.kernel.conversations import ExpectResult, NoteResult
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.registry import InForce
from haltwire.kernel.verdicts import Action, Effect, Stage, Verdict
from haltwire.runtime.actions import Arguments
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.openbox import answers, reading
from haltwire.runtime.openbox.visit import Visit
from haltwire.runtime.referee import Case
from haltwire.wire.openbox import Answer, Event

_OWN_IDS = re.compile(r" (?:tool_call_)?id='[^']{0,256}'")
"""In a LangChain message as Python prints it. They would make every result a new one."""


class _Started(Struct):
    call_id: str = ""
    digest: str = ""
    side_effect: str = ""
    arguments: Raw = Raw(b"{}")
    """With secrets masked, and only if some rule judges results."""
    is_expected: bool = False
    """Whether model calls are refused until its result has been judged."""


def is_screened(rules: InForce, tool: str) -> bool:
    """Whether policy could keep a result of this tool from a model."""
    enforced = (bundle for bundle in rules.bundles if not bundle.watching)
    return any(each.redactions or any(each.rules[Stage.RESULT].about(tool)) for each in enforced)


async def start(visit: Visit, event: Event, call: reading.ToolStart) -> Answer:
    tool, (arguments, side_effect) = event.activity_type or "", call
    checked = await visit.ask(lambda case: case.check_call(tool, arguments, side_effect))
    if checked.verdict.effect < Effect.BLOCK:
        started = _Started(checked.call_id, visit.case().digest_of(arguments, tool), side_effect)
        rules = await visit.ask(Case.rules)
        if any(bundle.judges_results for bundle in rules.bundles):
            started.arguments = arguments.shown
        started.is_expected = visit.habits.ignores_results and is_screened(rules, tool)
        call_json = json.encode(started).decode()
        await visit.submit(lambda: StartTool(**visit.about, call_json=call_json))
        if started.is_expected:
            await visit.governor.store.submit(ExpectResult(visit.run_id, _key(visit)))
    if checked.approval:
        await wait_for(visit, checked.approval)
    return answers.to_check(checked, event)


async def wait_for(visit: Visit, approval: Approval) -> None:
    await visit.submit(lambda: Await(**visit.about, approval_id=approval.id))


async def end(visit: Visit, event: Event, size: int) -> Answer:
    activity, had_leave, obstacle = await visit.submit(lambda: EndTool(**visit.about))
    started = json.decode(activity.call_json or "{}", type=_Started)
    result = await off_loop(size, reading.tool_result_of, event, had_leave)
    text, repeats = await off_loop(size, reading.text_of, result), 0
    if started.call_id and not activity.ended_us:
        repeats = await _report(visit, event, started, activity.started_us, text)
    if obstacle:
        return answers.to_standing(obstacle)
    checked = Checked("", Verdict())
    if result is not None or not event.error or repeats:
        arguments = await off_loop(len(started.arguments), Arguments.read, started.arguments)
        action = Action(
            stage=Stage.RESULT,
            tool=event.activity_type or "",
            arguments=arguments.value,
            side_effect=started.side_effect,
            result=text,
            repeats=repeats,
        )
        checked = await visit.ask(lambda case: _judge(case, action, result))
    note = NoteResult(visit.run_id, _key(visit), checked.approval.id if checked.approval else "")
    if checked.verdict.effect is Effect.BLOCK:
        note.why_barred = checked.verdict.reason
    if started.is_expected or note.approval_id or note.why_barred:
        await visit.governor.store.submit(note)
    if checked.approval:
        await wait_for(visit, checked.approval)
    return answers.to_check(checked, event)


async def _report(visit: Visit, event: Event, started: _Started, started_us: int, text: str) -> int:
    """Gives how many times running the call has ended like this, if a bundle counts that."""
    store, digest = visit.governor.store, ""
    if any(bundle.repeat_limit for bundle in (await visit.ask(Case.rules)).bundles):
        same = await off_loop(len(text), _OWN_IDS.sub, "", text)
        ended = json.encode((started.digest, same, event.error))
        digest = visit.case().keyed(xxh3_128_hexdigest(ended))
    millis = (store.clock() - started_us) // 1000
    outcome = "error" if event.error or event.status == "failed" else "ok"
    return await store.submit(Report(visit.run_id, started.call_id, outcome, millis, digest))


def _key(visit: Visit) -> str:
    return activity_key(visit.run_id, visit.activity_id)


async def _judge(case: Case, action: Action, result: object) -> Checked:
    """No client masks a result, so what would be masked blocks."""
    (verdict,), _ = await case.weigh([action])
    if verdict.redact and verdict.effect < Effect.BLOCK:
        found: Counter[str] = Counter()
        await off_loop(len(action.result), redactor_for(verdict.redact).value, result, found)
        if found:
            reason = f"The result may not hold: {', '.join(sorted(found))}."
            verdict = replace(verdict, effect=Effect.BLOCK, reason=reason)
    return await case.record(action, verdict, "")
