"""For a program that acts by itself: a ruling before a tool runs, and a report after."""

from msgspec import UNSET

from haltwire.kernel.commands import IfCurrent
from haltwire.kernel.conduct import Report
from haltwire.kernel.keeping import AddNote
from haltwire.kernel.policy import past_repeat_limit
from haltwire.kernel.verdicts import Action, Door, Stage
from haltwire.runtime import reports
from haltwire.runtime.access import AGENTS
from haltwire.runtime.actions import Arguments
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.views import show_approval
from haltwire.server.api.routing import Routes, Visit
from haltwire.wire import gate as wire

routes = Routes()


@routes("POST /v1/runs/{id}/tool-calls", AGENTS, hot=True)
async def check_tool_call(visit: Visit, id: str, body: wire.NewToolCall) -> wire.Ruling:
    """Have a tool call judged. One that the proxy let through is counted and approved once."""
    case = visit.governor.referee.case(visit.visitor, id, Door.API)
    arguments = await off_loop(len(body.arguments), Arguments.read, body.arguments)
    twins = []
    if visit.visitor.registry.bears_on_models:
        forms = arguments, await off_loop(len(body.arguments), arguments.without, body.defaults)
        twins = [form.digest(id, Door.PROXY, body.tool, "") for form in forms]
    checked = await case.check_call(
        body.tool, arguments, body.side_effect, twins=twins, always_asks=body.always
    )
    approval = show_approval(checked.approval) if checked.approval else UNSET
    counts_repeats = any(b and b.repeat_limit for b in visit.visitor.registry.bundles.values())
    return wire.Ruling(checked.call_id, counts_repeats, approval)


@routes("POST /v1/runs/{id}/tool-results", AGENTS, hot=True)
async def report_tool_result(visit: Visit, id: str, body: wire.ToolResult) -> wire.Noted:
    """Say how a tool call ended. A 402 means that `repeatLimit` has halted the run."""
    if visit.caller.scope != id:
        await visit.governor.store.read(reports.find_run, visit.caller, id)
    case = visit.governor.referee.case(visit.visitor, id, Door.API)
    report = Report(id, body.id, body.outcome, body.millis, body.digest and case.keyed(body.digest))
    store, command = visit.governor.store, IfCurrent(visit.visitor.registry.version, (report,))
    # Only one with a digest can halt the run, so no other is waited for.
    if repeats := await (store.submit if body.digest else store.submit_unhurried)(command):
        action = Action(stage=Stage.RESULT, tool=body.tool, repeats=repeats)
        for bundle in (await case.rules()).bundles:
            if not bundle.watching and (verdict := past_repeat_limit(action, bundle)):
                await case.record(action, verdict, "")
    return wire.Noted(ok=True)


@routes("POST /v1/runs/{id}/notes", AGENTS)
async def add_note(visit: Visit, id: str, body: wire.NewNote) -> wire.Noted:
    """Put something on a run's record, such as who asked for it. Secrets are masked."""
    detail = await off_loop(len(body.detail), Arguments.read, body.detail)
    await visit.submit(AddNote(id, visit.caller, body.name, detail.shown))
    return wire.Noted(ok=True)
