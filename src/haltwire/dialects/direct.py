"""A call that its client sends to the provider by itself, and describes to haltwire.

The description is written out as a chat request, so that it is bounded, judged and masked by the
same code as a call through the proxy.
"""

from itertools import groupby
from typing import Any

from msgspec import json

from haltwire.dialects.chat import Chat
from haltwire.dialects.meter import Meter
from haltwire.kernel.admission import USEFUL_LIMIT
from haltwire.kernel.pricing import Caching
from haltwire.wire.gate import Hold, Returned, Settle

_IMAGE = {"type": "image_url", "image_url": {"url": ""}}
_FILE = {"type": "file"}


def as_request(hold: Hold) -> bytes:
    messages: list[dict[str, Any]] = []
    for are_results, group in groupby(enumerate(hold.parts), lambda p: type(p[1]) is Returned):
        calls: list[object] = []
        if are_results:
            messages.append({"role": "assistant", "tool_calls": calls})
        for place, part in group:
            if isinstance(part, Returned):
                function = {"name": part.tool, "arguments": json.encode(part.arguments).decode()}
                calls.append(
                    {"id": (id := f"call_{place}"), "type": "function", "function": function}
                )
                messages.append({"role": "tool", "tool_call_id": id, "content": part.text})
            else:
                messages.append({"role": part.role, "content": part.text})
    if media := [_IMAGE] * hold.images + [_FILE] * hold.opaque:
        messages.append({"role": "user", "content": media})
    more = {
        "tools": hold.extra and [hold.extra],
        "max_tokens": hold.limit,
        "service_tier": hold.service_tier,
    }
    fields = {name: value for name, value in more.items() if value}
    return json.encode({"model": hold.model, "messages": messages, "n": hold.copies, **fields})


def edits_in(screened: bytes, hold: Hold) -> dict[int, str]:
    """The parts that policy has changed in what `as_request` gave."""
    contents = (m["content"] for m in json.decode(screened)["messages"] if "content" in m)
    pairs = enumerate(zip(hold.parts, contents, strict=False))
    return {place: text for place, (part, text) in pairs if text != part.text}


def as_call(body: bytes, hold: Hold, model: str) -> Chat:
    call = Chat(body).renamed(model)
    call.pin = {}  # The request is not ours to edit.
    call.floor = USEFUL_LIMIT + hold.thinking_tokens
    if hold.long_cache:
        call.prompt.caching = Caching.LONG
    return call


def read_report(meter: Meter, settle: Settle, hold: Hold) -> None:
    meter.output_bytes = settle.streamed_bytes or 0
    if used := settle.used:
        details = {
            "cached_tokens": used.cache_read_tokens,
            "cache_write_tokens": used.cache_write_tokens,
            "cache_write_tokens_details": {
                "ttl_12h_tokens": used.cache_write_tokens if hold.long_cache else 0
            },
        }
        usage = {
            "prompt_tokens": used.input_tokens,
            "completion_tokens": used.output_tokens,
            "prompt_tokens_details": details,
        }
        about = {"id": used.response_id, "model": used.model, "service_tier": used.service_tier}
        meter.read(json.encode({"usage": usage, **about}))
