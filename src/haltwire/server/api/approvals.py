"""Asking whether a tool call may run, and deciding."""

import time
from collections.abc import AsyncIterator

from haltwire.kernel.approvals import Approval, Decide, State
from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.errors import Refused
from haltwire.kernel.verdicts import Door
from haltwire.runtime import reports
from haltwire.runtime.access import AGENTS, ANY_ROLE, APPROVERS
from haltwire.runtime.actions import Arguments
from haltwire.runtime.approvals import ANY, visible_approval
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.views import show_approval
from haltwire.server.api.routing import Routes, Visit
from haltwire.store import listings
from haltwire.wire import approvals as wire
from haltwire.wire.runs import Run

routes = Routes()


@routes(
    "POST /v1/runs/{id}/approvals",
    AGENTS,
    status=201,
    also={200: wire.NotRequired},
    hot=True,
    run_first=True,
)
async def request_approval(
    visit: Visit, id: str, body: wire.NewApproval
) -> wire.Approval | wire.NotRequired:
    """Ask whether a tool call may run. It may only if the answer's `status` is `approved`.

    Follow a `pending` answer by its `id`. A call that policy blocks is `denied` at once.
    """
    case = visit.governor.referee.case(visit.visitor, id, Door.API)
    arguments = await off_loop(len(body.arguments), Arguments.read, body.arguments)
    checked = await case.check_call(body.tool, arguments, body.side_effect, step=body.step_index)
    if checked.approval:
        return show_approval(checked.approval)
    visit.status = 200
    return wire.NotRequired("approved", required=False)


@routes("POST /v1/runs/{id}/approve", APPROVERS)
async def decide(visit: Visit, id: str, body: wire.Decision) -> Run:
    """Approve or deny one of a run's approvals: that with `approvalId`, or its only pending one."""
    approval = await _meant(visit, id, body.approval_id)
    approve = body.decision == "approve"
    by = visit.caller.name
    await visit.submit(Decide(id, approval.id, approve, by, body.reason, body.decided_by))
    return await visit.read(reports.report_run, OPERATOR, id, visit.now_us)


@routes("GET /v1/approvals", ANY_ROLE)
async def list_approvals(
    visit: Visit, query: wire.ApprovalSearch
) -> AsyncIterator[list[wire.Approval]]:
    """Approvals, newest first. With `wait`, an empty list is held back for that many seconds."""
    approvals, give_up = visit.governor.approvals, time.monotonic() + query.wait
    search = visit.caller, query.status, query.run_id
    await approvals.lapse_due()
    while True:
        with approvals.listening(ANY) as news:
            page = await visit.read(listings.approvals, *search, id_prefix=query.id_prefix)
            if page or not await approvals.wait(news, give_up, visit.is_gone):
                break
    while page:
        yield [show_approval(approval) for approval in page]
        page = await visit.read(listings.approvals, *search, page[-1], id_prefix=query.id_prefix)


@routes("GET /v1/approvals/{id}", ANY_ROLE)
async def get_approval(visit: Visit, id: str, query: wire.Wait) -> wire.Approval:
    """One approval. With `wait`, a pending one is held back for up to that many seconds.

    An agent that is told `approved` here has used the approval up.
    """
    answer = await visit.governor.approvals.answer(visit.caller, id, query.wait, visit.is_gone)
    return show_approval(answer)


async def _meant(visit: Visit, run_id: str, approval_id: str) -> Approval:
    if approval_id:
        approval, _ = await visit.read(visible_approval, visit.caller, approval_id)
        if approval.run_id != run_id:
            problem = f"That `approvalId` is of run {approval.run_id}. Decide it there."
            raise Refused("bad_request", problem)
        return approval
    await visit.governor.approvals.lapse_due()
    pending = await visit.read(listings.approvals, visit.caller, State.PENDING, run_id, limit=2)
    if not pending:
        raise Refused("no_pending_approval", f"Run {run_id} has no approval pending.")
    if len(pending) > 1:
        problem = f"Run {run_id} has several approvals pending. Name one by `approvalId`."
        raise Refused("ambiguous_approval", problem)
    return pending[0]
