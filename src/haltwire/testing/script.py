"""What a scripted provider is told to say, and what it notes of each request."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any
from urllib.parse import unquote

Prices = Mapping[str, Mapping[str, float]]

PRICES: Prices = {
    "test-chat": {"inputPerM": 2, "cacheReadPerM": 0.5, "outputPerM": 10},
    "test-msg": {"inputPerM": 3, "cacheReadPerM": 0.3, "cacheWritePerM": 3.75, "outputPerM": 15},
    "test-embed": {"inputPerM": 0.1, "outputPerM": 0},
}
"""The default models, in the form of haltwire's price file."""

BYTES_PER_TOKEN = 4
IMAGE_TOKENS = 1000

_IMAGE = re.compile(
    r'"data:image/[^"]*"|"media_type": "image/\w+", "data": "[^"]*"|"bytes": "[^"]*"'
)
_PROMPT_FIELDS = ("messages", "input", "system", "instructions", "tools", "toolConfig")
_LIMIT_FIELDS = ("max_completion_tokens", "max_tokens", "max_output_tokens", "maxTokens")
_CONVERSE = re.compile(r"/model/([^/]+)(/converse|/converse-stream)")


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Reply:
    """An answer in whichever format was asked for. Each word is one token."""

    text: str = "ok"
    output_tokens: int | None = None
    """Write this many tokens instead of `text`, or as many as the request's limit allows."""
    input_tokens: int | None = None
    """All of the input, cached or not. By default, a token for each four bytes of prompt."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    tool_call: ToolCall | Sequence[ToolCall] | None = None
    """One call or several, made after the text. They are not billed."""
    delay_s: float = 0
    """Before the reply starts."""
    gap_s: float = 0
    """Between the tokens of a stream."""
    break_after: int | None = None
    """End a stream after this many tokens, with no closing event."""
    hangs_up: bool = False
    """Bill a reply that is not streamed, and close the connection in its stead."""

    @property
    def tool_calls(self) -> Sequence[ToolCall]:
        return [self.tool_call] if isinstance(self.tool_call, ToolCall) else self.tool_call or []

    def tokens(self) -> list[str]:
        if self.output_tokens is not None:
            return ["word "] * self.output_tokens
        return re.findall(r"\s*\S+\s*", self.text)


@dataclass(frozen=True)
class RawReply:
    """Exact bytes, for errors and oddities. It is never billed."""

    body: bytes | Sequence[bytes] = b""
    """A sequence is sent as an event stream, one item at a time."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    gap_s: float = 0


@dataclass
class Received:
    path: str
    query: str
    headers: Mapping[str, str]
    body: bytes
    dollars: Decimal = Decimal(0)
    """What it has been billed so far."""
    is_open: bool = True
    raw_path: str = ""
    """With its percent signs."""

    @cached_property
    def json(self) -> dict[str, Any]:
        return dict(json.loads(self.body))

    @property
    def route(self) -> str:
        """The path, less the model that Bedrock takes in it."""
        found = _CONVERSE.fullmatch(self.raw_path)
        return found[2] if found else self.path

    @property
    def model(self) -> str:
        found = _CONVERSE.fullmatch(self.raw_path)
        return unquote(found[1]) if found else str(self.json["model"])

    @property
    def output_limit(self) -> int | None:
        fields = self.json.get("inferenceConfig", self.json)
        return next((fields[f] for f in _LIMIT_FIELDS if fields.get(f) is not None), None)

    @property
    def input_tokens(self) -> int:
        prompt = json.dumps([self.json[f] for f in _PROMPT_FIELDS if f in self.json])
        text, images = _IMAGE.subn("", prompt)
        return len(text) // BYTES_PER_TOKEN + images * IMAGE_TOKENS
