"""Verdicts, approvals and refusals in the words of OpenBox's protocol."""

from msgspec.structs import replace

from haltwire.kernel.accounts import Halt
from haltwire.kernel.approvals import BY_HALTWIRE, Approval, State
from haltwire.kernel.checking import Checked
from haltwire.kernel.errors import Refused
from haltwire.kernel.standing import Obstacle
from haltwire.kernel.verdicts import Effect
from haltwire.runtime.refusals import why_denied
from haltwire.runtime.views import moment
from haltwire.wire.openbox import Answer, Event


def to_refusal(refused: Refused) -> Answer:
    return Answer("halt" if refused.halted else "block", refused.message)


def to_standing(obstacle: Obstacle | None) -> Answer:
    """For an event that starts nothing, and so may come after its run has finished."""
    if obstacle and obstacle.reason != Halt.FINISHED:
        return to_refusal(obstacle.refusal())
    return Answer("allow")


def to_check(checked: Checked, event: Event) -> Answer:
    verdict = checked.verdict
    if checked.approval:
        answer = to_wait(checked.approval, event)
    elif verdict.effect >= Effect.BLOCK:
        answer = Answer("block", verdict.reason)
    else:
        answer = Answer("allow")
    source = "/".join(filter(None, (verdict.policy, verdict.rule)))
    return replace(answer, policy_id=source or None, governance_event_id=checked.call_id or None)


def to_wait(approval: Approval, event: Event) -> Answer:
    return Answer(
        "require_approval",
        approval.call.reason,
        approval_id=approval.id,
        approval_expiration_time=moment(approval.expires_us),
        workflow_id=event.workflow_id,
        run_id=event.run_id,
        activity_id=event.activity_id,
    )


def to_poll(approval: Approval | None) -> Answer:
    """It names no time of expiry, which a client would hold against its own clock."""
    if approval is None:
        return Answer("block", "No approval was asked for under these ids.")
    if approval.state == State.PENDING:
        return Answer("require_approval", approval.call.reason, approval_id=approval.id)
    if approval.state == State.APPROVED:
        return Answer("allow", approval.reason or None, approval_id=approval.id)
    has_expired = approval.decided_by == BY_HALTWIRE and approval.reason.endswith("expired")
    return Answer("block", why_denied(approval), approval_id=approval.id, expired=has_expired)
