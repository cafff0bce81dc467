"""Options into the API's types, so that both are held to the same limits."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec

from haltwire.cli.terminal import plain
from haltwire.kernel.errors import Refused

Shape = TypeVar("Shape")


def checked(shape: type[Shape], **options: object) -> Shape:
    """`options` have the API's names. One that is None was not given."""
    given = {k: plain(v) if isinstance(v, str) else v for k, v in options.items() if v is not None}
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        cause, _, field = str(error).partition(" - at `$.")
        name = re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", field.rstrip("`"))
        if "matching regex" in cause:
            cause = "Use up to 64 letters, digits and _ . @ -, starting with a letter or digit"
        elif "enum" in cause and "dollars" in name:
            cause = 'Give an amount such as 2.50, 0 for no limit, or "default"'
        raise Refused("bad_request", f"The {name} is not valid. {cause}.") from None


@contextmanager
def naming_bundle(name: str) -> Iterator[None]:
    """Say what `--policy` takes, if that is what is refused. A file's path is often tried."""
    try:
        yield
    except Refused as refused:
        if not (
            name and refused.code == "unknown_policy" and f"{name!r} is not" in refused.message
        ):
            raise
        remedy = (
            "--policy takes the name of a bundle, not a file. The operator sees them with "
            "`haltwire policy list`, and names their file in HALTWIRE_POLICY_FILE."
        )
        raise Refused(refused.code, f"The policy {name!r} is not known. {remedy}") from None
