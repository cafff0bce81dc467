"""A tool call's start, which is judged, and its end, which is recorded and its result judged."""

import re
from collections import Counter

from msgspec import Raw, Struct, json
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from haltwire.kernel.activities import Await, EndTool, HoldResult, StartTool
from haltwire.kernel.approvals import Approval
from haltwire.kernel.checking import Checked
from haltwire.kernel.conduct import Report
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.verdicts import Action, Effect, Stage
from haltwire.runtime.actions import Arguments
from haltwire.runtime.openbox import answers, reading
from haltwire.runtime.openbox.visit import Visit
from haltwire.runtime.referee import Case, off_loop
from haltwire.wire.openbox import Answer, Event

_OWN_IDS = re.compile(r" (?:tool_call_)?id='[^']{0,256}'")
"""In a LangChain message as Python prints it. They would make every result a new one."""


class _Started(Struct):
    call_id: str = ""
    digest: str = ""
    side_effect: str = ""
    arguments: Raw = Raw(b"{}")
    """With secrets masked, and only if some rule judges results."""


async def start(visit: Visit, event: Event, call: reading.ToolStart) -> Answer:
    tool, (arguments, side_effect) = event.activity_type or "", call
    checked = await visit.ask(lambda case: case.check_call(tool, arguments, side_effect))
    if checked.verdict.effect < Effect.BLOCK:
        started = _Started(checked.call_id, arguments.digest(tool), side_effect)
        if any(bundle.judges_results for bundle in (await visit.ask(Case.rules)).bundles):
            started.arguments = arguments.shown
        call_json = json.encode(started).decode()
        await visit.submit(lambda: StartTool(**visit.about, call_json=call_json))
    if checked.approval:
        await wait_for(visit, checked.approval)
    return answers.to_check(checked, event)


async def wait_for(visit: Visit, approval: Approval) -> None:
    await visit.submit(lambda: Await(**visit.about, approval_id=approval.id))


async def end(visit: Visit, event: Event, size: int) -> Answer:
    activity, obstacle = await visit.submit(lambda: EndTool(**visit.about))
    started = json.decode(activity.call_json or "{}", type=_Started)
    rules, store = await visit.ask(Case.rules), visit.governor.store
    result = await off_loop(size, reading.result_of, event)
    text, repeats = await off_loop(size, reading.text_of, result), 0
    if started.call_id and not activity.ended_us:
        digest = ""
        if any(bundle.repeat_limit for bundle in rules.bundles):
            same = await off_loop(size, _OWN_IDS.sub, "", text)
            digest = xxh3_128_hexdigest(json.encode((started.digest, same, event.error)))
        millis = (store.clock() - activity.started_us) // 1000
        outcome = "error" if event.error or event.status == "failed" else "ok"
        repeats = await store.submit(Report(visit.run_id, started.call_id, outcome, millis, digest))
    is_judged = result is not None or not event.error
    if obstacle or not (is_judged or repeats):
        return answers.to_standing(obstacle)
    action = Action(
        stage=Stage.RESULT,
        tool=event.activity_type or "",
        arguments=(await off_loop(len(started.arguments), Arguments.read, started.arguments)).value,
        side_effect=started.side_effect,
        result=text,
        repeats=repeats,
    )
    checked = await visit.ask(lambda case: _judge(case, action, result))
    if approval := checked.approval:
        await store.submit(HoldResult(visit.run_id, approval.id))
        await wait_for(visit, approval)
    elif checked.verdict.effect is Effect.BLOCK:
        await store.submit(HoldResult(visit.run_id, why_barred=checked.verdict.reason))
    return answers.to_check(checked, event)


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
