"""Requests into their types. Field names match in any letter case, and empty is as if left out."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from msgspec import Raw, ValidationError, inspect, json

from haltwire.dialects.decoding import UNREADABLE, unreadable
from haltwire.kernel.errors import Refused

Shape = TypeVar("Shape")

_MEMBERS = json.Decoder(dict[str, Raw])
_ITEMS = json.Decoder(list[Raw])
_NULL = Raw(b"null")


class Parser(Generic[Shape]):
    def __init__(self, shape: type[Shape]) -> None:
        self._info = inspect.type_info(shape)
        self._strict = json.Decoder(shape)
        self._lax = json.Decoder(shape, strict=False)

    def body(self, body: bytes) -> Shape:
        try:
            return self._strict.decode(json.encode(_tidied(Raw(body), self._info)))
        except UNREADABLE as error:
            raise unreadable(error) from None

    def query(self, query: Mapping[str, str]) -> Shape:
        try:
            given = json.encode({name: value for name, value in query.items() if value})
            return self._lax.decode(json.encode(_tidied(Raw(given), self._info)))
        except UnicodeEncodeError:
            raise Refused("bad_request", "The query must be UTF-8, escaped with %.") from None
        except UNREADABLE as error:
            raise unreadable(error) from None


def _tidied(value: Raw, shape: inspect.Type) -> object:
    """Whatever does not have the expected shape is left for the decoder to name."""
    try:
        match shape:
            case inspect.StructType():
                return _tidied_members(_MEMBERS.decode(value), shape)
            case inspect.ListType():
                return [_tidied(item, shape.item_type) for item in _ITEMS.decode(value)]
            case inspect.Metadata():
                return _tidied(value, shape.type)
            case inspect.UnionType():
                for option in shape.types:
                    if isinstance(option, inspect.StructType):
                        return _tidied(value, option)
    except ValidationError:
        pass
    return value


def _tidied_members(members: dict[str, Raw], shape: inspect.StructType) -> dict[str, object]:
    fields = {field.encode_name.lower(): field for field in shape.fields}
    tidied: dict[str, object] = {}
    for name, value in members.items():
        if value == _NULL:
            continue
        if field := fields.get(name.lower()):
            member = _tidied(value, field.type)
            if member != {} or field.required:  # So `"budget": {}` is not "no limits".
                tidied[field.encode_name] = member
        else:
            tidied[name] = value
    return tidied
