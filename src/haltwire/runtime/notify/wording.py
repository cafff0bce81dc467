"""An approval in words, the same in a terminal and in Slack."""

from haltwire.kernel.spelling import exact
from haltwire.wire.approvals import Approval


def particulars(approval: Approval) -> dict[str, str]:
    """By label, all that is known of the call but its arguments."""
    values = {
        "Tool": approval.tool,
        "Side effect": approval.side_effect,
        "Run": approval.run_id,
        "Step": str(approval.step_index),
        "Key": approval.key,
        "Policy": approval.policy,
        "Rule": approval.rule,
        "Why": approval.why,
    }
    return {label: exact(value) for label, value in values.items() if value}


def standing(approval: Approval) -> str:
    if approval.status == "pending":
        return f"Pending until {approval.expires_at:%Y-%m-%d %H:%M} UTC"
    who = approval.decided_by + (f" ({approval.on_behalf_of})" if approval.on_behalf_of else "")
    reason = f": {approval.reason}" if approval.reason else ""
    return exact(f"{approval.status.capitalize()} by {who}{reason}")
