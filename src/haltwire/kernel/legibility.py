"""What may be masked in a command that a person is asked to approve.

A model can dress any part of a command as a secret. Whatever could be syntax, a path, a host or
a program stays in view, even at the price of showing a real password.
"""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from haltwire.kernel.credentials import is_random, is_secret_value, is_words, names_a_secret
from haltwire.kernel.patterns import Span
from haltwire.kernel.shapes import Shape

_INERT = re.compile(rb"[\w.+/=@%!#^:~-]+")
_PLACE = re.compile(rb"\.\./|/\.\.|@[\w-]*[.:/]|\.[a-z]{2,6}(?:[:/]|\Z)|^\d+\.\d+\.\d+\.\d")
_LONGEST_RANDOM_PATH_BYTES = 20


def _hides_nothing(value: bytes) -> bool:
    if b"/" in value and (len(value) <= _LONGEST_RANDOM_PATH_BYTES or not is_random(value)):
        return False
    return bool(_INERT.fullmatch(value)) and not _PLACE.search(value)


def legible(shape: Shape) -> Shape:
    if shape.spans_lines:
        return shape  # A private key's check takes in nothing but its lines of base64.

    def check(text: bytes, start: int, end: int) -> Iterator[Span]:
        for first, last in shape.check(text, start, end):
            value = text[first:last]
            between_spaces = text[first - 1 : first] == text[last : last + 1] == b" "
            if _hides_nothing(value) and not (between_spaces and is_words(value)):
                yield first, last

    return replace(shape, check=check)


_OPENING = (
    r"\A(?:cd [\w./~-]+ && )?(?:export |env )?(?:\w+=(?:'[^'\s]*'|[\w./:-]*) +)*\w+='[^'\s]+'"
)
_QUOTED = re.compile(rb"(\w+)='([^']*)'")
_COMMAND_LIKE = re.compile(rb"[;|`/]|\$\(")


def _quoted(text: bytes, start: int, end: int) -> Iterator[Span]:
    if text.find(b"$", end) >= 0:
        return  # The rest of the command could expand a value, and run it.
    for found in _QUOTED.finditer(text, start, end):
        name, value = found.groups()
        if (
            names_a_secret(name)
            and is_secret_value(name, value)
            and not _COMMAND_LIKE.search(value)
        ):
            yield found.span(2)


QUOTED_ASSIGNMENTS = Shape(_OPENING, _quoted, hint="='", spans_lines=True, cue=b"='")
"""Those that open a command. Later on, a quote may close another, or `ssh` or `eval` strip it."""
