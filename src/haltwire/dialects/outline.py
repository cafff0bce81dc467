"""Tell what is new in a request, compared with an earlier one whose input was reported.

A request is taken apart into pieces: each message, and each other top-level field. Matching by
piece rather than by prefix survives clients that move cache markers or drop old turns.
"""

from collections import Counter
from collections.abc import Iterable

from msgspec import Raw, ValidationError, json
from xxhash import xxh3_128_intdigest

from haltwire.dialects.call import Call
from haltwire.dialects.prompt import TEMPLATE_TOKENS, Prompt

Key = tuple[str, int, int]
"""A piece's field, size and hash."""

_ITEMS = json.Decoder(list[Raw])
_RENDERING_FIELDS = frozenset(
    {"context_management", "reasoning", "thinking", "tool_choice", "truncation"}
)
"""These decide how much of the rest the model is shown."""


class Outline:
    """The hashes of a request's pieces. It keeps none of the text."""

    def __init__(self, keys: Iterable[Key]) -> None:
        self.keys = Counter(keys)
        self.rendering = {key for key in self.keys if key[0] in _RENDERING_FIELDS}


class Pieces:
    def __init__(self, call: Call) -> None:
        self._call = call
        fields = call.fields()
        pieces = [(field, raw) for field, raw in fields.items() if field != call.conversation_field]
        if conversation := fields.get(call.conversation_field):
            try:
                items = _ITEMS.decode(conversation)
            except ValidationError:
                items = [conversation]
            pieces += [(call.conversation_field, item) for item in items]
        keys = [(field, len(raw), xxh3_128_intdigest(raw)) for field, raw in pieces]
        self._text = {key: raw for key, (_, raw) in zip(keys, pieces, strict=True)}
        self._tool_bytes = len(fields.get("tools", b""))
        self.outline = Outline(keys)

    def beyond(self, earlier: Outline) -> dict[Key, int] | None:
        """The pieces that `earlier` lacks; None if its count is no guide to this request's."""
        if earlier.rendering != self.outline.rendering:
            return None
        had = earlier.keys.get
        return {key: new for key, n in self.outline.keys.items() if (new := n - had(key, 0)) > 0}

    def prompt_of(self, new: dict[Key, int]) -> Prompt:
        prompt = Prompt(size_of(new) + TEMPLATE_TOKENS)
        for key, copies in new.items():
            if key[0] == self._call.conversation_field:
                for _ in range(copies):
                    prompt.descend(self._text[key])
        if prompt.inline_tools or any(key[0] != self._call.conversation_field for key in new):
            prompt.text_tokens += self._call.tool_tokens
        if prompt.loads_tools:  # A deferred tool was in the earlier body but not in its count.
            prompt.text_tokens += self._tool_bytes
        return prompt


def size_of(pieces: dict[Key, int]) -> int:
    return sum(size * copies for (_, size, _), copies in pieces.items())
