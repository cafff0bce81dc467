"""What reading any request for translation shares: refusing by name, and text as its bytes."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from msgspec import Raw, Struct, ValidationError, json

from haltwire.dialects.decoding import fields_of, unreadable
from haltwire.kernel.errors import Refused

Decoded = TypeVar("Decoded")

NULL = Raw(b"null")
EMPTY = Raw(b'""')
HINT = object()
"""In place of a field's default: no value of it can change the answer."""

_UNKNOWN_FIELD = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)


class Target(Struct, frozen=True):
    provider: str
    format: str
    model: str
    """As the provider names it."""
    limit_field: str = ""
    max_output_tokens: int | None = None

    def limit(self, asked: int | None) -> int | None:
        """A client of another format cannot know the most that this model accepts."""
        return asked and min(asked, self.max_output_tokens or asked)


class Strict(Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """Whatever a subclass does not declare is refused."""


class Uncarried(ValidationError):
    def __init__(self, field: str, why: str = "") -> None:
        self.field, self.why = field, why


def refusal(error: Exception, target: Target) -> Refused:
    if not isinstance(error, Uncarried):
        return unreadable(error)
    return Refused(
        "untranslatable",
        f"haltwire did not send this call, because `{error.field[:200]}` cannot be translated for "
        f"{target.provider}{error.why and f' ({error.why[:200]})'}. Send it again without that.",
    )


def read(decoder: "json.Decoder[Decoded]", value: Raw | bytes, at: str = "") -> Decoded:
    """Decode what lies `at` a place in the request. Raises `Uncarried`."""
    try:
        return decoder.decode(value)
    except ValidationError as error:
        why, _, path = str(error).partition(" - at `$")
        field = at + path.removesuffix("`")
        if unknown := _UNKNOWN_FIELD.fullmatch(why):
            field, why = f"{field}.{unknown[1]}", ""
        why = "" if why.startswith("Expected `null`") else why[:1].lower() + why[1:]
        raise Uncarried(field.lstrip("."), why) from None


def read_request(
    decoder: "json.Decoder[Decoded]", body: bytes, left_behind: Mapping[str, object]
) -> Decoded:
    """Pass over any field that is null, a hint, or at the default that `left_behind` gives it."""

    def says_something(name: str, value: Raw) -> bool:
        if name in left_behind:
            return left_behind[name] is not HINT and json.decode(value) != left_behind[name]
        return True

    fields = {k: v for k, v in fields_of(body).items() if v != NULL and says_something(k, v)}
    return read(decoder, json.encode(fields))


def present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def is_text(value: Raw) -> bool:
    return memoryview(value)[0] == ord('"')


def text(value: str) -> Raw:
    return Raw(json.encode(value))


def joined(texts: Iterable[Raw], between: bytes = rb"\n\n") -> Raw:
    """JSON strings as one, without decoding them."""
    insides = [memoryview(each)[1:-1] for each in texts if each != EMPTY]
    return Raw(b'"%b"' % between.join(insides))
