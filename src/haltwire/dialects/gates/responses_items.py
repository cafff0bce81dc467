"""Responses: which items are calls for the client, and how one is read, edited and streamed."""

from collections.abc import Iterator

from xxhash import xxh3_64_hexdigest

from haltwire.dialects.gates.calls import Block, Decision, ToolCall, cut_off, free_form, read_call
from haltwire.dialects.gates.calls import notice as notice_text
from haltwire.dialects.gates.reading import Json, dump, object_of, text_of

NOTICE_ID = "msg_haltwire"
"""How the id of a message that stands for a blocked call begins."""

TEXT_EVENTS = {
    "function_call": "response.function_call_arguments",
    "custom_tool_call": "response.custom_tool_call_input",
}
"""The items whose payload is streamed as one text, and the events that carry it."""
PAYLOADS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "mcp_approval_request": "arguments",
    "tool_search_call": "arguments",
    "local_shell_call": "action",
    "shell_call": "action",
    "apply_patch_call": "operation",
}
"""The arguments of any other call are all its members but those of `_ENVELOPE`."""

_ENVELOPE = frozenset(
    {"type", "id", "call_id", "status", "caller", "created_by", "execution"}
    | {"pending_safety_checks"}
)
_NAMED = (*TEXT_EVENTS, "mcp_approval_request")
_HOSTED = (
    *("code_interpreter_call", "file_search_call", "image_generation_call"),
    *("mcp_call", "web_search_call"),
)


def is_call(item: Json) -> bool:
    kind = text_of(item.get("type"))
    if kind == "shell_call":
        return object_of(item.get("environment")).get("type") != "container_reference"
    is_hosted = kind in _HOSTED or item.get("execution") == "server"
    return kind in _NAMED or (kind.endswith("_call") and not is_hosted)


def payload_of(item: Json) -> object:
    if field := PAYLOADS.get(item["type"]):
        return item.get(field)
    return {key: value for key, value in item.items() if key not in _ENVELOPE}


def call_of(item: Json) -> ToolCall:
    kind, payload = item["type"], payload_of(item)
    call = read_call(
        item.get("call_id") or item.get("id"),
        item.get("name") if kind in _NAMED else kind.removesuffix("_call"),
        free_form(payload) if kind == "custom_tool_call" else payload,
        item.get("namespace") or item.get("server_label"),
        kind,
    )
    return cut_off(call) if item.get("status") == "incomplete" else call


def first_after_text(output: list[Json], decisions: list[Decision]) -> int:
    """The number of the first call that follows some text, be it the model's or a notice."""
    number = 0
    for item in output:
        if item.get("type") == "message" and item.get("content"):
            break
        number += is_call(item)
    else:
        number = len(decisions)
    blocked = (n for n, decision in enumerate(decisions) if isinstance(decision, Block))
    return min(number, next(blocked, number) + 1)


def decided(item: Json, decision: Decision, number: int, *, follows_text: bool) -> Json:
    """The item to send. A message takes a blocked call's place, so no other index moves."""
    if isinstance(decision, Block):
        call = call_of(item)
        # Clients join the texts of all messages with nothing between them.
        text = ("\n\n" if follows_text else "") + notice_text(call, decision.reason)
        return {
            "id": NOTICE_ID + xxh3_64_hexdigest(f"{number} {call.id}".encode()),
            "type": "message",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }
    if (arguments := decision.arguments) is None:
        return item
    kind = item["type"]
    if kind == "custom_tool_call":
        return item | {"input": arguments.get("input", "")}
    if kind in PAYLOADS:
        return item | {PAYLOADS[kind]: dump(arguments) if kind in _NAMED else arguments}
    return arguments | {key: value for key, value in item.items() if key in _ENVELOPE}


def events_of(item: Json, output_index: int | None) -> Iterator[Json]:
    """The events that stream a call or a notice, less their sequence numbers."""
    kind = item["type"]
    at = {} if output_index is None else {"output_index": output_index}
    inside = at | {"item_id": item.get("id")}
    begun = item | {"status": "in_progress"} if "status" in item else item
    added = {"type": "response.output_item.added", **at}
    if kind == "message":
        (part,) = item["content"]
        inside["content_index"] = 0
        yield added | {"item": begun | {"content": []}}
        yield {"type": "response.content_part.added", **inside, "part": part | {"text": ""}}
        for step, field in (("delta", "delta"), ("done", "text")):
            text = {field: part["text"], "logprobs": []}
            yield {"type": f"response.output_text.{step}", **inside, **text}
        yield {"type": "response.content_part.done", **inside, "part": part}
    elif kind in TEXT_EVENTS and isinstance(payload := payload_of(item), str):
        yield added | {"item": begun | {PAYLOADS[kind]: ""}}
        yield {"type": f"{TEXT_EVENTS[kind]}.delta", **inside, "delta": payload}
        yield {"type": f"{TEXT_EVENTS[kind]}.done", **inside, PAYLOADS[kind]: payload}
    else:
        yield added | {"item": begun}
    yield {"type": "response.output_item.done", **at, "item": item}
