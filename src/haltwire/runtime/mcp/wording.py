"""How a client is told that its request went no further."""

from haltwire.dialects.mcp import messages
from haltwire.dialects.mcp.messages import CALL, Message
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Outcome
from haltwire.runtime import refusals
from haltwire.runtime.mcp.servers import Server

_CODES = {
    "denied": messages.DENIED,
    **dict.fromkeys(
        ("approval_pending", "too_many_approvals", "store_unavailable"), messages.UNDECIDED
    ),
    **dict.fromkeys(("provider_error", "shutting_down", "overloaded"), messages.INTERNAL_ERROR),
}


def unreachable(how: str) -> Refused:
    return Refused("provider_error", f"The MCP server {how}.")


def interrupted(run_id: str, outcome: Outcome) -> Refused:
    if outcome is Outcome.TIMED_OUT:
        return unreachable("fell silent, so haltwire ended the request")
    return refusals.interrupted(run_id, outcome, waiting=False)


def refusal(server: Server, asked: Message, refused: Refused, *, was_sent: bool) -> Message:
    """`asked` is the request to answer."""
    code, text = _CODES.get(refused.code, messages.BLOCKED), refused.message
    is_call = asked.method == CALL
    if was_sent and refused.code == "approval_pending":
        text += " That gets this result, and does not run the tool again."
    if not server.name:
        if is_call and code != messages.INTERNAL_ERROR:
            text = f"{text.removesuffix('.')}: {asked.param('name')}"
        id = None if refused.code == "provider_error" and not was_sent else asked.id
        return messages.error_reply(id, code, text, source="riskkernel")
    # A client that asked for a task takes no result in its place.
    if not is_call or "task" in (asked.params or {}):
        return messages.error_reply(asked.id, code, text, source="haltwire")
    fate = "The call was sent, but its result is not available." if was_sent else ""
    if not (fate or refused.code == "provider_error"):
        fate = "haltwire did not run this call."
    return messages.failed_call(asked.id, f"{fate} {text}".lstrip())
