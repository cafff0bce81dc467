"""The answer to each kind of event, and to a poll. A refusal is raised, for the door to word."""

from functools import partial

from haltwire.kernel.activities import Hear
from haltwire.kernel.errors import Refused
from haltwire.kernel.lifecycle import Finish
from haltwire.kernel.verdicts import Io
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.openbox import answers, models, prompts, reading, tools
from haltwire.runtime.openbox.spans import io_in
from haltwire.runtime.openbox.visit import Visit
from haltwire.runtime.referee import Case
from haltwire.wire.openbox import Answer, Event


async def evaluate(visit: Visit, event: Event, size: int) -> Answer:
    """`size` is that of the event's body."""
    kind = event.event_type
    if event.hook_trigger:
        return await _hook(visit, event, size)
    if models.is_ended_by(event):
        return await models.end(visit, event, size)
    if kind == "ActivityStarted":
        start = await off_loop(size, reading.start_of, event)
        if isinstance(start, reading.Prompt):
            return await models.start(visit, event, start)
        await visit.open_run(event)
        return await tools.start(visit, event, start)
    if kind == "ActivityCompleted":
        await visit.open_run(event)
        return await tools.end(visit, event, size)
    if kind == "Handoff":  # It names no run, and the work that follows is judged in its own.
        await visit.governor.access.working_key(visit.visitor.caller.key)
        return Answer("allow")
    obstacle = await visit.attend(event)
    if kind in ("WorkflowCompleted", "WorkflowFailed"):
        ending, reason = await off_loop(size, reading.ending_of, event)
        await visit.submit(lambda: Finish(visit.run_id, visit.visitor.caller, ending, reason))
    elif obstacle:
        raise obstacle.refusal()
    elif kind == "SignalReceived" and event.signal_name == "user_prompt":
        prompt = await off_loop(size, reading.signalled_prompt, event)
        return await prompts.signal(visit, event, prompt)
    return answers.to_standing(obstacle)


async def poll(visit: Visit) -> Answer:
    try:
        return answers.to_poll(await visit.submit(lambda: Hear(**visit.about)))
    except Refused as refused:
        if refused.code != "not_found":
            raise
        return answers.to_poll(None)


async def _hook(visit: Visit, event: Event, size: int) -> Answer:
    """A hook bears the ids of the activity that it is in, and starts no new one."""

    def read() -> list[Io]:
        started = (span for span in reading.spans_of(event) if span.stage == "started")
        return [io for span in started for io in io_in(span)]

    if not (intended := await off_loop(size, read)):
        return answers.to_standing(await visit.attend(event))
    await visit.open_run(event)
    await models.check_leave(visit, event)
    answer = Answer("allow")
    for io in intended:
        checked = await visit.ask(partial(Case.check_io, tool=event.activity_type or "", io=io))
        if checked.approval:
            await tools.wait_for(visit, checked.approval)
        if (given := answers.to_check(checked, event)).verdict == "block":
            return given
        if answer.verdict == "allow":
            answer = given
    return answer
