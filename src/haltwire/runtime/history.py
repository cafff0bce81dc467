"""What this process has learnt from earlier replies, which makes later holds tighter and truer.

It is bounded, and forgetting only ever makes a hold larger. Other processes, and this one after a
restart, have only the run's `Bookmark` to go by.
"""

from typing import NamedTuple

from haltwire.dialects.call import Call
from haltwire.dialects.outline import Key, Outline, Pieces, size_of, take_apart
from haltwire.dialects.prompt import ModelLimits
from haltwire.kernel.accounts import Bookmark
from haltwire.kernel.errors import Refused
from haltwire.recent import Recent

SMALL_INPUT_TOKENS = 512
"""Below this a bound is not worth tightening."""
THREADS_PER_RUN = 32
"""Requests kept for a run and model, since subagents hold separate conversations."""
MAX_REQUEST_BYTES = 32 * 2**20
MAX_BYTES_PER_RUN = 8 * 2**20
MAX_WHOLE_BODY_BYTES = 3 * 2**20
BYTES_PER_PIECE = 200
MAX_FACTS = 2000


class Counted:
    """A request and its reported input.

    Taking a request apart costs more than reading it did, so its body is kept in place of its
    outline until money is tight.
    """

    def __init__(self, call: Call, outline: Outline | None, input_tokens: int) -> None:
        self.input_tokens = input_tokens
        self.size_class = len(call.body).bit_length()
        self.body = b"" if outline else call.body
        self._outline = outline
        self._field = call.conversation_field
        if len(self.body) > MAX_WHOLE_BODY_BYTES:
            self.outline()

    @property
    def weight(self) -> int:
        return BYTES_PER_PIECE * len(self._outline.keys) if self._outline else len(self.body)

    def outline(self) -> Outline:
        if self._outline is None:
            try:
                self._outline = Outline(take_apart(self.body, self._field))
            except Refused:
                self._outline = Outline(())
            self.body = b""
        return self._outline


class Comparison(NamedTuple):
    outline: Outline
    digest: str
    input_tokens: int
    continued: Counted | None
    """The earlier request that this one carries on from, and so replaces."""


class History:
    def __init__(self) -> None:
        self._requests: Recent[list[Counted]] = Recent(MAX_REQUEST_BYTES)
        self.reply_tokens: Recent[int] = Recent(MAX_FACTS)
        """By reply id: its input and output, which a request that continues it pays again."""
        self.served_as: Recent[tuple[str, str]] = Recent(MAX_FACTS)
        """The model and variant that a provider account answers a requested one with."""

    def compare(
        self, run_id: str, call: Call, limits: ModelLimits, bookmark: Bookmark
    ) -> Comparison:
        """Bound the input by that of the most alike earlier request, plus what is new."""
        pieces = Pieces(call)
        options: list[tuple[int, dict[Key, int], Counted | None]] = [
            (counted.input_tokens, new, counted)
            for counted in self._requests.get((run_id, call.path, call.model)) or ()
            if (new := pieces.beyond(counted.outline())) is not None
        ]
        if (new := pieces.after(bookmark.digest)) is not None:
            options.append((bookmark.input_tokens, new, None))
        if not options:
            return Comparison(pieces.outline, pieces.digest(), limits.context_tokens, None)
        known, new, alike = min(options, key=lambda option: option[0] + size_of(option[1]))
        if alike:
            shared = size_of(pieces.outline.keys) - size_of(new)
            alike = alike if shared >= 0.9 * size_of(alike.outline().keys) else None
        bound = known + pieces.prompt_of(new).bound(limits)
        return Comparison(pieces.outline, pieces.digest(), bound, alike)

    def remember(
        self, run_id: str, call: Call, compared: Comparison | None, input_tokens: int
    ) -> None:
        """For a call that `is_comparable`."""
        key = run_id, call.path, call.model
        earlier = self._requests.get(key) or []
        newest = Counted(call, compared.outline if compared else None, input_tokens)
        if compared:
            outdated = [compared.continued] if compared.continued else []
        else:  # Size is all that tells threads apart: small calls must not push out a long one.
            outdated = [c for c in earlier if c.body and c.size_class == newest.size_class][:-1]
        kept = [*(c for c in earlier if c not in outdated), newest][-THREADS_PER_RUN:]
        while sum(counted.weight for counted in kept) > MAX_BYTES_PER_RUN:
            del kept[0]  # One run must not push out all the others.
        self._requests.put(key, kept, sum(counted.weight for counted in kept))


def is_comparable(call: Call) -> bool:
    prompt = call.prompt
    large = prompt.text_tokens > SMALL_INPUT_TOKENS or prompt.opaque or prompt.images > 0
    return large and not (call.batched or call.continues or prompt.changeable or prompt.compacted)
