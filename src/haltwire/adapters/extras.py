"""What an adapter says when its framework is not installed, or is not as it must be."""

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


def needs_details(extra: str, owner: object, *names: str) -> None:
    """For what a framework offers in no public way, and could drop without notice."""
    if lost := [name for name in names if not hasattr(owner, name)]:
        kind = owner if isinstance(owner, type) else type(owner)
        raise TypeError(
            f"haltwire cannot govern this `{kind.__name__}`, which has no `{lost[0]}`. Use a class "
            f"and a version that the `{extra}` extra was made for, or the run's proxy alone."
        )
