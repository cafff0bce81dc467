"""What this process has learnt from earlier replies, which makes later holds tighter and truer.

None of it is stored, and all of it is bounded. Forgetting only ever makes a hold larger.
"""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

from haltwire.dialects.call import Call
from haltwire.dialects.outline import Outline, Pieces, size_of
from haltwire.dialects.prompt import ModelLimits

Value = TypeVar("Value")

SMALL_INPUT_TOKENS = 512
"""Below this a bound is not worth tightening."""
THREADS_PER_RUN = 8
"""Requests kept for a run and model, since subagents hold separate conversations."""
MAX_REQUEST_BYTES = 16 * 2**20
BYTES_PER_PIECE = 256
MAX_FACTS = 2000


class Recent(Generic[Value]):
    """A map that forgets its oldest entries beyond a total weight."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()

    def get(self, key: Hashable) -> Value | None:
        entry = self._entries.get(key)
        return entry[0] if entry else None

    def put(self, key: Hashable, value: Value, weight: int = 1) -> None:
        if replaced := self._entries.pop(key, None):
            self._room += replaced[1]
        self._entries[key] = value, weight
        self._room -= weight
        while self._room < 0:
            self._room += self._entries.popitem(last=False)[1][1]


class _Counted:
    """A request and its reported input. It is taken apart only once money is tight."""

    def __init__(self, request: Call | Outline, input_tokens: int) -> None:
        self._request = request
        self.input_tokens = input_tokens
        if isinstance(request, Call):
            self.weight = 2 * len(request.body)  # The body, and what was decoded of it.
        else:
            self.weight = BYTES_PER_PIECE * len(request.keys)

    def outline(self) -> Outline:
        if isinstance(self._request, Call):
            self._request = Pieces(self._request).outline
        return self._request


class History:
    def __init__(self) -> None:
        self._requests: Recent[list[_Counted]] = Recent(MAX_REQUEST_BYTES)
        self.reply_tokens: Recent[int] = Recent(MAX_FACTS)
        """By reply id: its input and output, which a request that continues it pays again."""
        self.served_as: Recent[tuple[str, str]] = Recent(MAX_FACTS)
        """The model and variant that a provider account answers a requested one with."""

    def remember(self, run_id: str, call: Call, outline: Outline | None, input_tokens: int) -> None:
        if _is_comparable(call):
            key = run_id, call.path, call.model
            earlier = (self._requests.get(key) or [])[1 - THREADS_PER_RUN :]
            kept = [*earlier, _Counted(outline or call, input_tokens)]
            while len(kept) > 1 and sum(c.weight for c in kept) > MAX_REQUEST_BYTES // 4:
                del kept[0]
            self._requests.put(key, kept, sum(counted.weight for counted in kept))

    def knows(self, run_id: str, call: Call) -> bool:
        return _is_comparable(call) and bool(self._requests.get((run_id, call.path, call.model)))

    def bound(self, run_id: str, call: Call, pieces: Pieces, limits: ModelLimits) -> int:
        """The reported input of the most alike earlier request, plus a bound on what is new."""
        options = [
            (counted.input_tokens, new)
            for counted in self._requests.get((run_id, call.path, call.model)) or ()
            if (new := pieces.beyond(counted.outline())) is not None
        ]
        if not options:
            return limits.context_tokens
        known, new = min(options, key=lambda option: option[0] + size_of(option[1]))
        return known + pieces.prompt_of(new).bound(limits)


def _is_comparable(call: Call) -> bool:
    prompt = call.prompt
    large = prompt.text_tokens > SMALL_INPUT_TOKENS or prompt.opaque or prompt.images > 0
    return large and not (call.batched or call.continues or prompt.changeable)
