"""Options into the API's types, so that both are held to the same limits."""

import re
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
