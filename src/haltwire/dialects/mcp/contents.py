"""What a message holds that policy bears on: text to mask, tools to hide, a call to be resumed.

These go by a message's shape, since a resumed stream does not say what it answers.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec import json

from haltwire.dialects.mcp.messages import Members, is_true, items, members, raw_of, scalar
from haltwire.dialects.redacting import redact_mcp_result
from haltwire.kernel.redaction import Redactor

_TEXTUAL = frozenset(
    {
        *("content", "structuredContent", "toolResult", "contents", "messages", "completion"),
        *("message", "data", "systemPrompt", "inputRequests", "task", "statusMessage", "error"),
    }
)
"""Listings are not among these: a client needs their names and addresses as they are."""


def is_tool_result(result: Members) -> bool:
    return "content" in result or "structuredContent" in result or "toolResult" in result


def needs_input(result: Members) -> bool:
    return scalar(result.get("resultType")) == "input_required"


def task_started(result: Members) -> str:
    """The id of the task that a call was answered with, if it was."""
    task = result if scalar(result.get("resultType")) == "task" else members(result.get("task"))
    return "" if is_tool_result(result) else str(scalar(task.get("taskId")) or "")


def masked(part: Members, redactor: Redactor, counts: Counter[str], *, whole: bool) -> Members:
    """A message's `params`, `result` or `error`. Raises `Refused` if it cannot be read."""
    part = dict(part)
    chosen = {k: v for k, v in part.items() if k in _TEXTUAL or (whole and k != "_meta")}
    if chosen:
        text, found = redact_mcp_result(given := json.encode(chosen), redactor)
        if text is not given:
            counts += found
            part = {k: v for k, v in part.items() if k not in chosen} | members(text)
    if not whole and (inner := members(part.get("result"))):
        part["result"] = raw_of(masked(inner, redactor, counts, whole=True))
    if tasks := items(part.get("tasks")):
        part["tasks"] = raw_of([masked(members(t), redactor, counts, whole=False) for t in tasks])
    return part


def offering(listing: Members, is_allowed: Callable[[str], bool]) -> Members:
    """A page of `tools/list` with only the allowed tools."""
    tools = items(listing["tools"])
    kept = [tool for tool in tools if is_allowed(str(scalar(members(tool).get("name"))))]
    # It now depends on who asks, and on rules that can change at any time.
    hints = {"cacheScope": raw_of("private"), "ttlMs": raw_of(0)}
    return listing | {k: v for k, v in hints.items() if k in listing} | {"tools": raw_of(kept)}


def hinted_read_only(listing: Members) -> Iterator[str]:
    for tool in map(members, items(listing.get("tools"))):
        if is_true(members(tool.get("annotations")).get("readOnlyHint")):
            yield str(scalar(tool.get("name")))


def replacements(before: object, after: object) -> Iterator[tuple[str, str]]:
    """Each text that masking changed in some arguments, with what it became."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before.keys() & after.keys():
            yield from replacements(before[key], after[key])
    elif isinstance(before, str) and isinstance(after, str) and before != after:
        yield before, after
