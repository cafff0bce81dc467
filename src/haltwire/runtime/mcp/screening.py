"""What a client gets to see of each message that a server sends."""

from collections import Counter

from msgspec.structs import replace

from haltwire.dialects.mcp import contents
from haltwire.dialects.mcp.messages import Members, Message, members, raw_of
from haltwire.dialects.mcp.streams import Event
from haltwire.kernel.errors import Refused
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.registry import InForce
from haltwire.runtime.mcp.calls import Call
from haltwire.runtime.mcp.visit import Visit
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.referee import Case


async def screened(visit: Visit, call: Call | None, event: Event) -> Event:
    """`call` is the one whose answer is expected. Raises `Refused` for an answer to withhold."""
    rules = await visit.ask(Case.rules)
    is_strict = bool(rules.redactions) or any(bundle.judges_results for bundle in rules.bundles)
    if (message := event.message) is None:
        return replace(event, data=b"") if is_strict else event
    if not message.is_response:
        shown = replace(message, params=await _masked(message.params, rules))
    elif visit.message.method == "tasks/get":
        shown = await _task(call, message, rules)
    else:
        shown = await _answer(visit, call, message, rules)
    # Under such rules even a clean message is written anew, so that no repeated key goes along.
    if is_strict or shown.result is not message.result:
        return replace(event, data=shown.line(), message=shown)
    return event


async def _answer(visit: Visit, call: Call | None, message: Message, rules: InForce) -> Message:
    if (result := message.result) is None:
        if call and message.error is not None:
            return replace(message, error=await call.conclude(message.error, rules, is_error=True))
        return replace(message, error=await _masked(message.error, rules))
    if call:
        if (paused := await call.pause(result)) is None:
            return replace(message, result=await call.conclude(result, rules, is_error=False))
        result = paused
    elif contents.is_tool_result(result):
        _refuse_if_judged(rules)
        return replace(message, result=await _masked(result, rules, whole=True))
    elif "tools" in result and _has_allowlist(visit, rules):
        result = contents.offering(result, lambda tool: visit.server.lists(tool, rules))
    return replace(message, result=await _masked(result, rules))


async def _task(call: Call | None, message: Message, rules: InForce) -> Message:
    """A task's state, which without a handshake holds its result too."""
    task = message.result
    for name in ("result", "error"):
        if task and (answer := members(task.get(name))):
            if call:
                answer = await call.conclude(answer, rules, is_error=name == "error")
                task = task | {name: raw_of(answer)}
            else:
                _refuse_if_judged(rules)
    result, error = await _masked(task, rules), await _masked(message.error, rules)
    return replace(message, result=result, error=error)


async def _masked(part: Members | None, rules: InForce, *, whole: bool = False) -> Members | None:
    if not (part and rules.redactions):
        return part
    size, redactor = sum(map(len, part.values())), redactor_for(rules.redactions)
    return await off_loop(size, contents.masked, part, redactor, Counter(), whole=whole)


def _has_allowlist(visit: Visit, rules: InForce) -> bool:
    return bool(visit.server.allowlist) or any(bundle.allowlist for bundle in rules.bundles)


def _refuse_if_judged(rules: InForce) -> None:
    if any(bundle.judges_results and not bundle.watching for bundle in rules.bundles):
        problem = "This result is of no call that haltwire knows, so it cannot be judged."
        raise Refused("blocked_by_policy", f"{problem} Make the call anew.")
