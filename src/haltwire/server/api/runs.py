"""Opening, finding, stepping and stopping runs."""

from uuid import uuid4

from msgspec import UNSET, json

from haltwire.kernel.accounts import Ending
from haltwire.kernel.callers import Role
from haltwire.kernel.configuring import SetStop
from haltwire.kernel.errors import Refused
from haltwire.kernel.lifecycle import Cancel, Finish, OpenRun, Step
from haltwire.kernel.limits import Extend
from haltwire.runtime import reports
from haltwire.runtime.access import AGENTS, OPERATORS
from haltwire.runtime.lowering import lowering
from haltwire.runtime.recording.keeping import erasures, resumption
from haltwire.runtime.runs import chosen_id
from haltwire.runtime.views import moment, read_budget
from haltwire.server.api.routing import Routes, Visit
from haltwire.store import queries
from haltwire.wire import runs as wire
from haltwire.wire.fields import Budget
from haltwire.wire.gate import Noted
from haltwire.wire.keys import GlobalStop

routes = Routes()


@routes("POST /v1/runs", AGENTS, status=201, also={200: wire.Run})
async def create_run(visit: Visit, body: wire.NewRun) -> wire.Run:
    """Open a run. Under a run's token, it is a child of that run."""
    command = await _opening(visit, body, body.run_id)
    if not await visit.submit(command):
        visit.status = 200
        return await resume_run(visit, command.run_id)
    return await get_run(visit, command.run_id)


@routes("GET /v1/runs", AGENTS)
async def list_runs(visit: Visit, query: wire.RunSearch) -> list[wire.Run]:
    """A page of runs, newest first."""
    return await visit.read(reports.list_runs, visit.caller, query, visit.now_us)


@routes("GET /v1/runs/{id}", AGENTS)
async def get_run(visit: Visit, id: str) -> wire.Run:
    """One run, with its newest pending approval."""
    return await visit.read(reports.report_run, visit.caller, id, visit.now_us)


@routes("POST /v1/runs/{id}/steps", AGENTS)
async def begin_step(visit: Visit, id: str) -> wire.Step:
    """Take a loop, or learn by a 402 that the run has stopped."""
    return wire.Step(await visit.submit(Step(id, visit.caller)))


@routes("POST /v1/runs/{id}/tokens", AGENTS, status=201)
async def issue_token(visit: Visit, id: str) -> wire.RunToken:
    """Make a token that is good for this run and those below it, and for no other."""
    run = await visit.read(reports.find_run, visit.caller, id)
    return _with_providers(
        visit, id, await visit.governor.access.issue_run_token(visit.caller, run)
    )


@routes("POST /v1/runs/{id}/open", AGENTS, status=201, hot=True)
async def open_with_token(visit: Visit, id: str, body: wire.NewRun) -> wire.RunToken:
    """Open a run under a new id and make its token, in one step. It resumes nothing."""
    opening = await _opening(visit, body, id)
    if visit.caller.role is Role.OPERATOR and (body.key or body.parent_id):  # Another key's, maybe.
        await visit.submit_if_current(opening)
        return await issue_token(visit, id)
    token, family = await visit.governor.access.open_with_token(opening)
    visit.governor.referee.remember(family)
    return _with_providers(visit, id, token)


@routes("POST /v1/runs/{id}/cancel", AGENTS, urgent=True)
async def cancel_run(visit: Visit, id: str, body: wire.Reason) -> wire.Run:
    """Stop a run and those below it for good, and end their calls in flight."""
    await visit.submit(Cancel(id, visit.caller, body.reason))
    return await get_run(visit, id)


@routes("POST /v1/runs/{id}/finish", AGENTS, hot=True, empty_body=b"{}")
async def finish_run(visit: Visit, id: str, body: wire.RunEnding) -> wire.Run:
    """Say that a run is over. One that had stopped keeps its status."""
    await close_run(visit, id, body)
    return await get_run(visit, id)


@routes("POST /v1/runs/{id}/close", AGENTS, hot=True)
async def close_run(visit: Visit, id: str, body: wire.RunEnding) -> Noted:
    """Finish a run without reading it back."""
    await visit.submit_if_current(Finish(id, visit.caller, Ending(body.status), body.reason))
    return Noted(ok=True)


@routes("POST /v1/runs/{id}/resume", AGENTS)
async def resume_run(visit: Visit, id: str) -> wire.Run:
    """Open a finished run again, with what it has left, and replay what it has recorded.

    One that had stopped keeps its status.
    """
    await visit.submit(await visit.read(resumption, visit.caller, id))
    return await get_run(visit, id)


@routes("DELETE /v1/runs/{id}/recordings", AGENTS)
async def forget_recordings(visit: Visit, id: str) -> wire.Forgotten:
    """Delete the recorded replies of a run and of those below it."""
    erased = [await visit.submit(each) for each in await visit.read(erasures, visit.caller, id)]
    return wire.Forgotten(sum(erased), await visit.read(lambda db: db.scrub()))


@routes("POST /v1/runs/{id}/extend", OPERATORS)
async def extend_run(visit: Visit, id: str, body: wire.Extension) -> wire.Run:
    """Add to a run's limits, and resume it if it had halted or finished."""
    await visit.submit(Extend(id, visit.caller, read_budget(body), body.reason))
    return await get_run(visit, id)


@routes("POST /v1/runs/{id}/lower", AGENTS)
async def lower_run(visit: Visit, id: str, body: Budget) -> wire.Run:
    """Lower a run's limits to these. One that an operator has extended stays as it is."""
    while not await visit.submit(await visit.read(lowering, visit.caller, id, read_budget(body))):
        pass
    return await get_run(visit, id)


@routes("GET /v1/stop", OPERATORS)
async def get_stop(visit: Visit) -> GlobalStop:
    """Whether every run is stopped."""
    return _stop((await visit.read(queries.control)).stopped_us)


@routes("POST /v1/stop", OPERATORS, urgent=True)
async def stop(visit: Visit, body: wire.Reason) -> GlobalStop:
    """Stop every run, and end every call in flight, until the stop is lifted."""
    return _stop(await visit.submit(SetStop(visit.caller, True, body.reason)))


@routes("DELETE /v1/stop", OPERATORS)
async def unstop(visit: Visit) -> GlobalStop:
    """Lift the global stop."""
    return _stop(await visit.submit(SetStop(visit.caller, False)))


def _stop(since_us: int) -> GlobalStop:
    return GlobalStop(bool(since_us), moment(since_us) if since_us else UNSET)


async def _opening(visit: Visit, body: wire.NewRun, id: str) -> OpenRun:
    if body.key and body.key != visit.caller.key:
        if visit.caller.role is not Role.OPERATOR:
            raise Refused("forbidden", "Only the operator can open a run for another `key`.")
        await visit.governor.access.working_key(body.key)
    return OpenRun(
        chosen_id(id) if id else str(uuid4()),
        visit.caller,
        visit.visitor.registry,
        budget=read_budget(body.budget) if body.budget else None,
        name=body.name,
        metadata_json=json.encode(body.metadata).decode(),
        policy=body.policy_ref,
        parent_id=body.parent_id,
        key=body.key,
        record=body.record,
        is_pool=body.pool,
        follows=body.follows,
    )


def _with_providers(visit: Visit, id: str, token: str) -> wire.RunToken:
    providers = visit.governor.providers.directory.providers
    return wire.RunToken(id, token, [name for name in providers if providers[name].api_key])
