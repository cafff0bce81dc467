"""The parts of a conversation, which every direction shares. They are spelt as Anthropic does."""

from typing import Any, Literal

from msgspec import Raw

from haltwire.dialects.prompt import NO_VALUE
from haltwire.dialects.translation.fields import Strict, is_text


class Text(Strict, tag="text"):
    text: Raw
    cache_control: Any = None
    citations: tuple[()] | None = None
    parsed_output: Any = None
    """Anthropic's client adds this copy of the text, and sends it back."""

    def __post_init__(self) -> None:
        # Unchecked, parts that policy has not read could be passed off as text.
        if not is_text(self.text):
            raise ValueError("its `text` is not a string")


class Inline(Strict, tag="base64"):
    media_type: str
    data: str


class Link(Strict, tag="url"):
    url: str


class Plain(Strict, tag="text"):
    media_type: str
    data: str


class Image(Strict, tag="image"):
    source: Inline | Link
    cache_control: Any = None


class Document(Strict, tag="document"):
    source: Inline | Plain
    title: str | None = None
    cache_control: Any = None


class _Direct(Strict):
    type: Literal["direct"]


class ToolUse(Strict, tag="tool_use"):
    id: str
    name: str
    input: Raw
    cache_control: Any = None
    caller: _Direct | None = None
    toolset_name: None = None


class Tool(Strict):
    name: str
    input_schema: Raw
    description: Raw = NO_VALUE
    strict: bool | None = None
    cache_control: Any = None
    type: Literal["custom"] | None = None
    defer_loading: bool | None = None
    eager_input_streaming: Any = None
