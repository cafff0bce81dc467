"""Read a verdict out of the event that records it."""

from msgspec import Struct, json

from haltwire.kernel.conduct import ToolCall
from haltwire.kernel.events import Event, Kind
from haltwire.kernel.verdicts import Effect


class _Asked(Struct):
    call: ToolCall


def judged_in(event: Event) -> ToolCall:
    """For a `tool_call`, a `verdict` or an `approval_asked`."""
    if event.kind == Kind.APPROVAL_ASKED:
        return json.decode(event.detail_json, type=_Asked).call
    return json.decode(event.detail_json, type=ToolCall)


def needed_a_person(call: ToolCall) -> bool:
    return call.verdict == Effect.APPROVE.name.lower()
