"""Tell what is new in a request, compared with an earlier one whose input was reported.

A request is taken apart into pieces: each message, and each other top-level field. Matching by
piece rather than by prefix survives clients that move cache markers or drop old turns.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec import Raw, json
from xxhash import xxh3_128_hexdigest, xxh3_128_intdigest

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import UNREADABLE, fields_of, unreadable
from haltwire.dialects.prompt import TEMPLATE_TOKENS, Prompt

Key = tuple[str, int, int]
"""A piece's field, size and hash."""

_ITEMS = json.Decoder(list[Raw])
_RENDERING_FIELDS = frozenset(
    {"context_management", "reasoning", "thinking", "tool_choice", "truncation"}
)
"""These decide how much of the rest the model is shown."""
_FRAME_FIELDS = _RENDERING_FIELDS | {"functions", "instructions", "system", "tools", "toolConfig"}


class Outline:
    """The hashes of a request's pieces. It keeps none of the text."""

    def __init__(self, pieces: Iterable[tuple[Key, Raw]]) -> None:
        self.keys = Counter(key for key, _ in pieces)
        self.rendering = {key for key in self.keys if key[0] in _RENDERING_FIELDS}


def take_apart(body: bytes, conversation_field: str) -> list[tuple[Key, Raw]]:
    fields = fields_of(body)
    conversation = fields.pop(conversation_field, None)
    pieces = list(fields.items())
    if conversation:
        try:
            items = _ITEMS.decode(conversation)
        except UNREADABLE:  # A plain string is one piece.
            items = [conversation]
        pieces += [(conversation_field, item) for item in items]
    return [((field, len(raw), xxh3_128_intdigest(raw)), raw) for field, raw in pieces]


class Pieces:
    def __init__(self, call: Call) -> None:
        self._call = call
        pieces = take_apart(call.body, call.conversation_field)
        self._text = dict(pieces)
        self.outline = Outline(pieces)
        self._turns = [key for key, _ in pieces if key[0] == call.conversation_field]
        self._frame = sorted(key for key, _ in pieces if key[0] in _FRAME_FIELDS)

    def digest(self, turns: int | None = None) -> str:
        """A short stand-in for the outline, which matches only requests that append to it."""
        covered = self._turns[:turns]
        what = self._call.path, self._call.model, self._frame, covered
        return f"{len(covered)}:{xxh3_128_hexdigest(json.encode(what))}"

    def after(self, digest: str) -> dict[Key, int] | None:
        """The pieces that `digest` does not cover; None if this request does not append to it."""
        turns = int(digest.partition(":")[0] or 0)
        if digest != self.digest(turns):
            return None
        return self._less(Counter(self._frame + self._turns[:turns]))

    def beyond(self, earlier: Outline) -> dict[Key, int] | None:
        """The pieces that `earlier` lacks; None if its count is no guide to this request's."""
        if earlier.rendering != self.outline.rendering:
            return None
        return self._less(earlier.keys)

    def _less(self, known: Mapping[Key, int]) -> dict[Key, int]:
        had = known.get
        return {key: new for key, n in self.outline.keys.items() if (new := n - had(key, 0)) > 0}

    def prompt_of(self, new: dict[Key, int]) -> Prompt:
        prompt = Prompt(size_of(new) + TEMPLATE_TOKENS)
        try:
            for key in Counter(new).elements():
                if key[0] == self._call.conversation_field:
                    self._call.weigh_turn(prompt, self._text[key])
        except UNREADABLE as error:
            raise unreadable(error) from None
        if prompt.inline_tools or any(key[0] != self._call.conversation_field for key in new):
            prompt.text_tokens += self._call.tool_tokens
        if prompt.loads_tools:  # A deferred tool was in the earlier body but not in its count.
            prompt.text_tokens += sum(size for field, size, _ in self._text if field == "tools")
        return prompt


def size_of(pieces: Mapping[Key, int]) -> int:
    return sum(size * copies for (_, size, _), copies in pieces.items())
