"""An upper bound on a request's input tokens, without a tokenizer.

No tokenizer makes more than one token of a byte, so text is bounded by its size. What breaks that
rule is found by walking the conversation: images, audio, documents, and references to what the
provider has stored. The formats give these parts different type names, so one walk serves all.
"""

from collections.abc import Iterable
from typing import Any

from msgspec import Raw, Struct, ValidationError, json

from haltwire.kernel.pricing import Caching

TEMPLATE_TOKENS = 128
"""What a chat template adds to any request."""
AUDIO_BYTES_PER_TOKEN = 16
"""Speech is at most some 32 tokens a second, and no codec gets a second into 512 bytes."""
MAX_DEPTH = 6
"""Parts nested deeper than any format allows are not walked, and count as a document."""

NO_VALUE = Raw()


class Part(Struct, gc=False):
    """A message, content block, input item or source. No field can fail to decode."""

    type: Any = None
    content: Raw = NO_VALUE
    output: Raw = NO_VALUE
    source: Raw = NO_VALUE
    image_url: Raw = NO_VALUE
    input_audio: Raw = NO_VALUE
    file_url: Any = None
    id: Raw = NO_VALUE
    role: Raw = NO_VALUE
    encrypted_content: Raw = NO_VALUE
    audio: Any = None
    tools: Raw = NO_VALUE
    cache_control: Any = None
    prompt_cache_breakpoint: Any = None


class ModelLimits(Struct, frozen=True):
    context_tokens: int
    output_tokens: int
    image_tokens: int


_PARTS = json.Decoder(list[Part | str | None] | Part)
_PLAIN_TYPES = frozenset(
    {
        *("text", "input_text", "output_text", "message", "thinking"),
        *("tool_use", "tool_result", "function_call", "function_call_output"),
    }
)
"""The commonest parts. Their bytes bound them, apart from any parts that they contain."""
_IMAGE_TYPES = frozenset({"image", "image_url", "input_image", "computer_screenshot"})
_FILE_TYPES = frozenset(
    {"file", "input_file", "container_upload", "item_reference", "image_generation_call"}
)
_NESTED = b"[{"


class Prompt(Struct, gc=False):
    text_tokens: int
    """Starts as the size of the request, and is adjusted part by part."""
    images: int = 0
    stored_replies: int = 0
    """Parts that stand for an earlier reply, each at most the model's longest."""
    audio: bool = False
    opaque: bool = False
    """Something is billed by what it expands to, which only the context window bounds."""
    changeable: bool = False
    """That something can change unseen, so an earlier count of it says nothing."""
    compacted: bool = False
    """A summary hides what precedes it, so the count leaves out some of the text."""
    caching: Caching = Caching.NONE
    loads_tools: bool = False
    inline_tools: list[Raw] = []

    def bound(self, limits: ModelLimits) -> int:
        if self.opaque:
            return limits.context_tokens
        media = self.images * limits.image_tokens + self.stored_replies * limits.output_tokens
        return min(self.text_tokens + media, limits.context_tokens)

    def walk(self, parts: Iterable[Part | str | None], depth: int = 0) -> None:
        for part in parts:
            if not isinstance(part, Part):
                continue
            if part.cache_control or part.prompt_cache_breakpoint:
                self.mark_cache(part.cache_control or part.prompt_cache_breakpoint)
            if isinstance(part.type, str):
                if part.type not in _PLAIN_TYPES:
                    self._weigh(part, depth)
            elif part.audio:
                self.audio = True
                self.stored_replies += 1
            elif part.id and not part.role:  # A bare id is a reference to a stored item.
                self.opaque = True
            if (inner := part.content or part.output) and memoryview(inner)[0] in _NESTED:
                self.descend(inner, depth)

    def descend(self, value: Raw, depth: int = 0) -> None:
        if not value or memoryview(value)[0] not in _NESTED:
            return
        if depth >= MAX_DEPTH:
            self.opaque = True
            return
        try:
            parts = _PARTS.decode(value)
        except ValidationError:
            return  # A list of something other than parts is plain data, which its bytes bound.
        self.walk(parts if isinstance(parts, list) else [parts], depth + 1)

    def mark_cache(self, marker: object) -> None:
        long = isinstance(marker, dict) and marker.get("ttl") not in (None, "5m", "30m")
        self.caching = max(self.caching, Caching.LONG if long else Caching.SHORT)

    def refer(self) -> None:
        """Note a reference to state that the provider keeps."""
        self.opaque = self.changeable = True

    def _weigh(self, part: Part, depth: int) -> None:
        kind: str = part.type
        if kind in _IMAGE_TYPES:
            self.images += 1
            self.text_tokens -= len(part.source) + len(part.image_url)
        elif kind == "input_audio":
            self.audio = True
            size = len(part.input_audio)
            self.text_tokens -= size - size // AUDIO_BYTES_PER_TOKEN
        elif kind == "document":
            self.descend(part.source, depth)
        elif kind == "url" or part.file_url or "video" in kind:
            self.refer()
        elif kind == "base64" or kind in _FILE_TYPES:
            self.opaque = True
        elif kind == "reasoning" and len(part.encrypted_content) <= len("null"):
            self.stored_replies += 1
        elif kind == "compaction":
            self.compacted = True
        elif kind in ("tool_reference", "tool_addition"):
            self.loads_tools = True
        elif part.tools and kind != "mcp_list_tools":
            self.inline_tools.append(part.tools)
