"""What an adapter says when its framework is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from haltwire.extras import lacking


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an adapter's imports of its framework."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f"{error}. This adapter {lacking(extra)}") from error
