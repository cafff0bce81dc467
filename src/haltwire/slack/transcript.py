"""A conversation with a model, in a form that belongs to no framework.

This is the only history that is kept, so a session outlives an upgrade or a change of back end.
Each `Reply` is followed by one `Result` for each of its calls, in their order.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

LEFT_OUT = "[Left out to save room.]"
KEPT_CHARACTERS = 300


class Prompt(Struct, tag=True):
    """What people said, with the core's own notes to the model."""

    text: str


class Call(Struct):
    id: str
    tool: str
    arguments: dict[str, Any]
    """As the model wrote them, unchecked. Empty if they were no JSON object."""


class Reply(Struct, tag=True, omit_defaults=True):
    text: str = ""
    calls: Sequence[Call] = ()
    native: str = ""
    """The reply in its framework's own JSON, for what the fields above lack, such as thinking.

    A back end is only given what it wrote itself, and uses the fields if it can no longer read it.
    """


class Result(Struct, tag=True):
    call_id: str
    tool: str
    text: str


Entry = Prompt | Reply | Result


def open_calls(transcript: Sequence[Entry]) -> Sequence[Call]:
    """Those of the last reply that have no result yet."""
    for answered, entry in enumerate(reversed(transcript)):
        if not isinstance(entry, Result):
            return entry.calls[answered:] if isinstance(entry, Reply) else ()
    return ()


def too_old(transcript: Sequence[Entry], limit: int) -> int:
    """How many of the first entries to shorten, so that the rest fit in `limit` characters.

    It moves by half the limit at a time, since each move costs the provider's prompt cache.
    """
    sizes = [len(json.encode(entry)) for entry in transcript]
    stride = limit // 2
    excess = -((limit - sum(sizes)) // stride) * stride
    last_reply = max((n for n, e in enumerate(transcript) if isinstance(e, Reply)), default=0)
    count = 0
    while excess > 0 and count < last_reply:
        excess -= sizes[count]
        count += 1
    return count


def shortened(entry: Entry) -> Entry:
    """What was said stays. What a tool can give again goes."""

    def short(value: Any) -> Any:
        return LEFT_OUT if isinstance(value, str) and len(value) > KEPT_CHARACTERS else value

    match entry:
        case Result():
            return replace(entry, text=short(entry.text))
        case Reply():
            calls = [
                replace(call, arguments={k: short(v) for k, v in call.arguments.items()})
                for call in entry.calls
            ]
            return Reply(entry.text, calls)
    return entry
