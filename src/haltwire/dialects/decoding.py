"""JSON in two tempers: a bad request is refused, and a bad reply is read as far as it can be."""

import json as tolerant_json
from typing import TypeVar

from msgspec import DecodeError, Raw, ValidationError, json

from haltwire.kernel.errors import Refused

Decoded = TypeVar("Decoded")

UNREADABLE = (DecodeError, UnicodeDecodeError, RecursionError)

_FIELDS = json.Decoder(dict[str, Raw])


def unreadable(error: Exception) -> Refused:
    if isinstance(error, ValidationError):
        return Refused("bad_request", f"The request is not valid: {error}.")
    if isinstance(error, RecursionError):
        return Refused("bad_request", "The body's JSON is nested too deeply. Flatten it.")
    return Refused(
        "bad_request",
        f"The body must be JSON in UTF-8, with no half of a surrogate pair in it: {error}.",
    )


def fields_of(body: bytes) -> dict[str, Raw]:
    """An object's members, each still as its bytes."""
    try:
        return _FIELDS.decode(body)
    except UNREADABLE as error:
        raise unreadable(error) from None


def decode_reply(decoder: "json.Decoder[Decoded]", data: bytes) -> Decoded:
    """Models write half emoji and infinite logprobs, and the usage beside them is still good."""
    try:
        return decoder.decode(data)
    except ValidationError:
        raise
    except (DecodeError, UnicodeDecodeError):
        value = tolerant_json.loads(data.decode(errors="replace"), parse_constant=lambda _: None)
        text = tolerant_json.dumps(value, ensure_ascii=False)
        return decoder.decode(text.encode(errors="replace"))
