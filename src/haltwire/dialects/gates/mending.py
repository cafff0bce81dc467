"""Make a Responses request acceptable to a provider that knows of a call the client never saw."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Raw, Struct, json

from haltwire.dialects.decoding import UNREADABLE, fields_of, unreadable
from haltwire.dialects.gates.calls import ToolCall, notice
from haltwire.dialects.gates.reading import Json
from haltwire.dialects.gates.responses_items import NOTICE_ID, TEXT_EVENTS

_BLANK_SCREEN = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
_INPUT = json.Decoder(list[dict[str, Any]] | str | None)
_NULL = Raw(b"null")


class _Conversation(Struct):
    id: str = ""


class _Continuing(Struct):
    previous_response_id: str | None = None
    conversation: str | _Conversation | None = None


def continued_by(body: bytes) -> str:
    """The stored conversation or reply that a request continues, if it is too bare for a `Call`."""
    try:
        request = json.decode(body, type=_Continuing)
    except UNREADABLE as error:
        raise unreadable(error) from None
    named = request.conversation
    name = named.id if isinstance(named, _Conversation) else named
    return name or request.previous_response_id or ""


def needs_mending(body: bytes, blocked: Sequence[tuple[ToolCall, str]]) -> bool:
    return bool(blocked) or NOTICE_ID.encode() in body


def mend(body: bytes, blocked: Sequence[tuple[ToolCall, str]] = ()) -> bytes:
    """The request to send, which is `body` itself if it needs nothing.

    `blocked` is the calls, with reasons, that were kept from the reply which this request
    continues by `previous_response_id` or `conversation`. The provider demands their outputs.
    A request that carries its own history needs none, but may quote notices.
    """
    if not needs_mending(body, blocked):
        return body
    fields = fields_of(body)
    try:
        given = _INPUT.decode(fields.get("input", _NULL)) or []
    except UNREADABLE as error:
        raise unreadable(error) from None
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    mended = list(_unlinked(items))
    if any(fields.get(key, _NULL) != _NULL for key in ("previous_response_id", "conversation")):
        answered = [item.get("call_id") or item.get("approval_request_id") for item in items]
        mended[:0] = [output_for(c, notice(c, why)) for c, why in blocked if c.id not in answered]
    return body if mended == items else json.encode({**fields, "input": mended})


def _unlinked(items: list[Json]) -> Iterator[Json]:
    """The items, less the ids by which the provider would miss a blocked call.

    It refuses reasoning without the item that followed it, and an item whose id says that it
    followed reasoning without that reasoning.
    """
    is_orphan = False
    for item, following in zip(items, [*items[1:], {}], strict=False):
        if item.get("type") == "reasoning" or str(item.get("id")).startswith("rs_"):
            if not (is_orphan := _is_notice(following)):
                yield item
        elif _is_notice(item) and "content" not in item:  # A reference to what was never stored.
            yield {"role": "assistant", "content": "haltwire blocked a tool call."}
        elif _is_notice(item) or (is_orphan and item.get("type") in ("message", *TEXT_EVENTS)):
            yield {key: value for key, value in item.items() if key != "id"}
        else:
            is_orphan = False
            yield item


def _is_notice(item: Json) -> bool:
    return str(item.get("id")).startswith(NOTICE_ID)


def output_for(call: ToolCall, text: str) -> Json:
    """The item that answers a call of any kind with this text, or as nearly as that kind can."""
    output: Json = {"type": f"{call.kind or 'function_call'}_output", "call_id": call.id}
    match call.kind:
        case "mcp_approval_request":
            answer = {"approval_request_id": call.id, "approve": False, "reason": text}
            return {"type": "mcp_approval_response", **answer}
        case "tool_search_call":
            return output | {"type": "tool_search_output", "execution": "client", "tools": []}
        case "shell_call":
            outcome = {"type": "exit", "exit_code": 1}
            return output | {"output": [{"stdout": "", "stderr": text, "outcome": outcome}]}
        case "computer_call":
            return output | {"output": {"type": "computer_screenshot", "image_url": _BLANK_SCREEN}}
        case "apply_patch_call":
            output["status"] = "failed"
        case "local_shell_call":
            output["id"] = call.id
    return output | {"output": text}
