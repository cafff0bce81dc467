"""The Responses API's items, passed through a `Reading`, and its counts."""

from typing import Any

from agents.models.fake_id import FAKE_RESPONSES_ID

from haltwire.adapters.reading import Reading, Role
from haltwire.wire.gate import Used

_ROLES: dict[str, Role] = {"system": "system", "developer": "system", "assistant": "assistant"}


def read_input(system: str | None, items: Any, reading: Reading) -> tuple[str | None, Any]:
    system = system and reading.said(system, "system")
    if isinstance(items, str):
        return system, reading.said(items)
    return system, [_item(item, reading) for item in items]


def _item(given: Any, reading: Reading) -> Any:
    item = given if isinstance(given, dict) else given.model_dump(exclude_unset=True)
    kind = item.get("type", "message")
    if kind == "message" and "content" in item:
        read = reading.speech_of(_ROLES.get(item.get("role", ""), "user"))
        return {**item, "content": reading.content(item["content"], read)}
    if kind.endswith("_call_output") and "output" in item:
        read = reading.result_of(item.get("call_id"))
        return {**item, "output": reading.content(item["output"], read)}
    if kind == "function_call":
        reading.called(item.get("call_id"), item["name"], item.get("arguments"))
    else:
        # The provider fills these in from what it has stored.
        is_stored = kind == "reasoning" and not item.get("encrypted_content")
        reading.opaque |= is_stored or kind in ("item_reference", "compaction", "message")
        reading.extra.append(item)
    return given


def used_by(usage: Any, response_id: str | None) -> Used | None:
    """The framework gives zeros where a provider gave no counts."""
    if not (usage and usage.input_tokens):
        return None
    details = usage.input_tokens_details
    return Used(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=getattr(details, "cached_tokens", 0) or 0,
        cache_write_tokens=getattr(details, "cache_write_tokens", 0) or 0,
        response_id="" if response_id in (None, FAKE_RESPONSES_ID) else str(response_id),
    )
