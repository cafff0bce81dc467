"""A reply's counts, as OpenAI and Anthropic write them."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from haltwire.wire.gate import Used


def used_in(reply: Mapping[str, Any]) -> Used | None:
    usage = fields_of(reply.get("usage"))
    sent = usage.get("prompt_tokens", usage.get("input_tokens"))
    written = usage.get("completion_tokens", usage.get("output_tokens"))
    if not sent or written is None:
        return None
    details = fields_of(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    # Anthropic counts the cache beside the input, and OpenAI within it.
    read = usage.get("cache_read_input_tokens") or 0
    stored = usage.get("cache_creation_input_tokens") or 0
    sent += 0 if "prompt_tokens" in usage else read + stored
    return Used(
        input_tokens=sent,
        output_tokens=max(written, (usage.get("total_tokens") or 0) - sent),
        cache_read_tokens=details.get("cached_tokens") or read,
        cache_write_tokens=details.get("cache_write_tokens") or stored,
        model=reply.get("model") or "",
        response_id=reply.get("id") or "",
        service_tier=reply.get("service_tier") or "",
    )


def fields_of(raw: object) -> Mapping[str, Any]:
    return dict(raw) if isinstance(raw, Mapping | BaseModel) else {}
