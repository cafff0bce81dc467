"""Tools that the provider runs itself. They have no true worst case, only an allowance."""

from msgspec import Struct

DEFAULT_USES = 8
"""The use limit put on a request that sets none."""
SEARCH_TOKENS = 24_000
FETCH_TOKENS = 64_000
ROUND_OUTPUT_TOKENS = 2048


class Hosted(Struct, gc=False):
    """The allowance for one use of each hosted tool in a request."""

    uses: int
    result_tokens: int = 0
    web_searches: int = 0
    file_searches: int = 0
    rounds: int = 0
    """Further passes of the model, each of which reads the whole input again."""
