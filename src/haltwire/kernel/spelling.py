"""Text from an agent, made fit for a person: nothing in it acts, reorders or hides."""

import re

from msgspec import Raw, json

# Python counts these as printable, yet they show as nothing: fillers and variation selectors.
_UNSEEN = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\U000e0100-\U000e01ef]"
)


def plain(text: str) -> str:
    """The text with each control character spelled out."""
    return "".join(c if c.isprintable() else _spelled(c) for c in text)


def exact(text: str) -> str:
    """For what is to be approved: characters that take no room are spelled out too."""
    return _UNSEEN.sub(lambda unseen: _spelled(unseen[0]), plain(text))


def exact_json(value: Raw) -> str:
    return "\n".join(map(exact, json.format(value).decode().split("\n")))


def _spelled(character: str) -> str:
    return character.encode("unicode_escape").decode()
