"""Gemini signs its tool calls in `extra_content`, and refuses a history that lacks the signature.

A messages client sends back nothing of a call but its id, name and input, so it rides in the id.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any

from msgspec import DecodeError, json

_MARK = "--extra--"


def packed(id: str, extra: dict[str, Any] | None) -> str:
    return id + _MARK + urlsafe_b64encode(json.encode(extra)).decode().rstrip("=") if extra else id


def unpacked(id: str) -> tuple[str, dict[str, Any] | None]:
    own, mark, rest = id.partition(_MARK)
    if not mark:
        return id, None
    try:
        return own, json.decode(urlsafe_b64decode(rest + "=="), type=dict[str, Any])
    except (DecodeError, ValueError):
        return id, None
