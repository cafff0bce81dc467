"""RE2, whose every search takes time that is linear in the text."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import re2

Span = tuple[int, int]
Search = Callable[[bytes, int, int], list[Span]]
"""Looks between two offsets. The first span is the match, or (-1, -1) if there is none."""

_MEMORY_BYTES = 8 << 20


def compiled(pattern: str, memory_bytes: int = _MEMORY_BYTES) -> Any:
    """Raises ValueError with RE2's own reason."""
    try:
        return re2.compile(pattern.encode(), _options(memory_bytes))
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None


def search_for(pattern: str, memory_bytes: int = _MEMORY_BYTES) -> Search:
    """Calls the binding itself: the `re`-like layer over it triples the cost of a short search."""
    return partial(compiled(pattern, memory_bytes)._regexp.Match, re2._Anchor.UNANCHORED)


def sieve_for(patterns: Iterable[str]) -> Callable[[bytes], list[int] | None]:
    """Tells in one pass which of the patterns match anywhere in a text."""
    sieve = re2.Set.SearchSet(_options(_MEMORY_BYTES))
    try:
        for pattern in patterns:
            sieve.Add(pattern)
        sieve.Compile()
    except re2.error:
        raise ValueError("The patterns are too large together. Use fewer repeats.") from None
    return sieve.Match  # type: ignore[no-any-return]


def _options(memory_bytes: int) -> Any:
    options = re2.Options()
    options.max_mem = memory_bytes
    options.log_errors = False
    options.never_capture = True  # Groups would take RE2 off its fast path.
    return options
