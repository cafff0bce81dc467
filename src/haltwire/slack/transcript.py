"""A conversation with a model, in a form that belongs to no framework.

This is the only history that is kept, so a session outlives an upgrade or a change of back end.
Each `Reply` is followed by one `Result` for each of its calls, in their order.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct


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
