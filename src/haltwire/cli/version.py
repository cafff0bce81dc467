"""`haltwire version`."""

from haltwire import __version__


def version() -> None:
    """Print the version."""
    print(f"haltwire {__version__}")
