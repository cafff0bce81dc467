"""Steps that a program does once."""

from msgspec import Raw

from haltwire.kernel.once import BeginOnce, FinishOnce, ForgetOnce, OnceStep
from haltwire.runtime import once
from haltwire.runtime.access import AGENTS
from haltwire.server.api.routing import Routes, Visit
from haltwire.wire import gate as wire

routes = Routes()


@routes("GET /v1/runs/{id}/once", AGENTS)
async def get_step(visit: Visit, id: str, query: wire.StepName) -> wire.OnceStep:
    """How far a step has come."""
    return _show(await visit.read(once.find_step, visit.caller, id, query.name))


@routes("POST /v1/runs/{id}/once", AGENTS)
async def begin_once(visit: Visit, id: str, body: wire.NewStep) -> wire.OnceStep:
    """Begin a step. Do its work only if the answer is `new`."""
    return _show(await visit.submit(BeginOnce(id, visit.caller, body.name, body.repeatable)))


@routes("PUT /v1/runs/{id}/once", AGENTS)
async def finish_once(visit: Visit, id: str, body: wire.StepResult) -> wire.OnceStep:
    """Store a step's result, unless haltwire cut a reply short while the step ran."""
    if await visit.read(once.was_cut_short, visit.caller, id, body.name):
        return wire.OnceStep("cut_short")
    result_json = bytes(body.result).decode()
    return _show(await visit.submit(FinishOnce(id, visit.caller, body.name, result_json)))


@routes("DELETE /v1/runs/{id}/once", AGENTS)
async def forget_once(visit: Visit, id: str, query: wire.StepName) -> wire.OnceStep:
    """Forget a step, finished or not, so that it can be done again."""
    await visit.submit(ForgetOnce(id, visit.caller, query.name))
    return _show(None)


def _show(step: OnceStep | None) -> wire.OnceStep:
    if step and step.result_json:
        return wire.OnceStep("finished", Raw(step.result_json))
    return wire.OnceStep("unfinished" if step else "new")
