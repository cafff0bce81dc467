"""The kinds of value that many objects share, with their limits."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

MAX_DOLLARS = 10**9
"""In nanos, this leaves a 64-bit column room to spare."""
MAX_TOKENS = 10**15
MAX_COUNT = 2**31 - 1

Text = Annotated[str, Meta(max_length=1024, pattern=r"^[^\x00]*$")]
Label = Annotated[str, Meta(max_length=256, pattern=r"^[^\x00]*[^\x00\s][^\x00]*$")]
"""Short, and not blank."""
HANDLE = r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$(?!\n)"
Handle = Annotated[str, Meta(pattern=HANDLE)]
"""The name of a key, a team or an MCP server."""
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Dollars = Annotated[float, Meta(ge=0, le=MAX_DOLLARS)]
JsonObject = Annotated[Raw, Meta(extra_json_schema={"type": "object"})]
"""Any object, kept as the text that it came in, so that no number loses a digit."""


def empty_object() -> Raw:
    return Raw(b"{}")


class Budget(Struct, forbid_unknown_fields=True):
    """A misspelt limit would be no limit, so unknown fields are refused."""

    tokens: Annotated[int, Meta(ge=0, le=MAX_TOKENS)] = 0
    dollars: Dollars = 0
    loops: Count = 0
    seconds: Count = 0
