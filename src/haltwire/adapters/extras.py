"""What an adapter says when its framework is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an adapter's imports of its framework."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This adapter needs the `{extra}` extra ({error}). In haltwire's checkout, run: "
            f"pip install '.[{extra}]'"
        ) from error
