"""Reads a YAML tree as any struct, each value by the type of its field.

So `no` is text where text is wanted, and `1e3` a number where a number is. Keys and choices are
read in any letter case. Every complaint names its line.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, TypeVar

import msgspec
from msgspec import inspect as types

from haltwire.runtime.policies.nodes import Flaw, Node

T = TypeVar("T")

_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Shaper:
    """Remembers the line of each path that it reads, such as `policies[0].budget`."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}

    def read(self, root: Node, kind: type[T]) -> T:
        """Raises `Flaw`."""
        try:
            return msgspec.convert(self._value(root, types.type_info(kind), ""), kind)
        except msgspec.ValidationError as error:
            cause, _, path = str(error).partition(" - at `$.")
            path = path.removesuffix("`")
            raise Flaw(self.line_of(path), f"In `{path}`: {cause}. Correct it.") from None

    def line_of(self, path: str) -> int:
        """Or of the nearest thing around it that was written."""
        around = (known for known in self.lines if path.startswith(known))
        return self.lines[max(around, key=len)]

    def _value(self, node: Node, kind: types.Type, path: str) -> object:
        self.lines.setdefault(path, node.line)
        options = _options(kind)
        fitting = [option for option in options if _written_as(option) == node.kind]
        if not fitting:
            wanted = _written_as(options[0])
            example = {"list": "`[a, b]`", "mapping": "`key: value`", "text": "one value"}[wanted]
            found = repr(node.value[:40]) if node.kind == "text" else f"a {node.kind}"
            raise _flaw(node, path, f"cannot be {found}. Write it as {example}")
        contents: Any = node.value
        match fitting[0]:
            case types.StructType() as struct:
                return self._struct(node, struct, path)
            case types.DictType(value_type=inner):
                return {
                    name: self._value(value, inner, f"{path}.{name}")
                    for name, (_, value) in _members(node, fold=False).items()
                }
            case types.CollectionType(item_type=inner):
                return [self._value(item, inner, f"{path}[{n}]") for n, item in enumerate(contents)]
            case scalar:
                try:
                    return _scalar(contents, scalar)
                except ValueError as error:
                    raise _flaw(node, path, str(error)) from None

    def _struct(self, node: Node, struct: types.StructType, path: str) -> dict[str, object]:
        fields = {field.encode_name: field for field in struct.fields}
        values = {}
        for key, value in _members(node, fold=True).values():
            try:
                field = fields[_choose(str(key.value), fields, "a key here")]
            except ValueError as error:
                raise Flaw(key.line, f"{error}.") from None
            where = f"{path}.{field.encode_name}".removeprefix(".")
            if value.is_null and not field.required:
                if not isinstance(_options(field.type)[0], types.StrType):
                    continue
                if value.value and _is_optional(field.type):
                    cause = f"could be empty or the text {value.value!r}. Remove it, or quote it"
                    raise _flaw(value, where, cause)
            self.lines[where] = key.line
            values[field.encode_name] = self._value(value, field.type, where)
        for name, field in fields.items():
            if field.required and name not in values:
                raise _flaw(node, path, f"has no `{name}`. Add it")
        return values


def _members(node: Node, *, fold: bool) -> dict[str, tuple[Node, Node]]:
    """With those that `<<` merges in, which the mapping's own keys override."""
    own: dict[str, tuple[Node, Node]] = {}
    pairs: Any = node.value
    for key, value in pairs:
        if key.kind != "text":
            raise Flaw(key.line, f"A key cannot be a {key.kind}. Put the value in single quotes.")
        if (name := key.value.lower() if fold else key.value) in own:
            cause = f"{key.value!r} is also on line {own[name][0].line}. Keep one of them."
            raise Flaw(key.line, cause)
        own[name] = key, value
    if "<<" not in own:
        return own
    key, merged = own.pop("<<")
    sources: Any = merged.value if merged.kind == "list" else [merged]
    for source in sources:
        if source.kind != "mapping":
            raise Flaw(key.line, "`<<` merges mappings only. Give it the alias of one.")
        for name, member in _members(source, fold=fold).items():
            own.setdefault(name, member)
    return own


def _scalar(text: str, kind: types.Type) -> object:
    """Raises `ValueError` with the rest of a sentence that starts with the field."""
    match kind:
        case types.IntType() | types.FloatType():
            return _number(text, kind)
        case types.BoolType():
            if text.lower() not in _TRUTHS:
                raise ValueError(f"cannot be {text[:40]!r}. Write true or false")
            return _TRUTHS[text.lower()]
        case types.LiteralType():
            return _choice(text, kind.values)
        case types.EnumType():
            return _choice(text, [member.value for member in kind.cls])
        case types.StrType():
            if kind.max_length is not None and len(text) > kind.max_length:
                raise ValueError(f"is over {kind.max_length:,} characters long. Shorten it")
            if kind.pattern and not re.search(kind.pattern, text):
                if not text.strip():
                    raise ValueError("is blank. Give it a value")
                raise ValueError(f"cannot be {text[:40]!r}. Make it match {kind.pattern}")
    return text


def _number(text: str, kind: types.IntType | types.FloatType) -> float:
    whole = isinstance(kind, types.IntType)
    if not _NUMBER.fullmatch(text):
        example = "1500" if whole else "1500 or 2.50"
        raise ValueError(f"cannot be {text[:40]!r}. Write a bare number, such as {example}")
    if re.fullmatch(r"[-+]?0[\d_]+", text):
        raise ValueError(f"is {text}, which some read as octal. Leave out the leading zero")
    number = float(text)
    if kind.ge is not None and number < kind.ge:
        raise ValueError(f"cannot be {text[:40]}. Write {kind.ge:,} or more")
    if kind.le is not None and number > kind.le:
        raise ValueError(f"cannot be {text[:40]}. Write {kind.le:,} or less")
    # In much of the world, 1.000 is a thousand.
    if whole and (not number.is_integer() or text.endswith(".000")):
        raise ValueError(f"cannot be {text[:40]}. Write a whole number, without a point")
    return int(number) if whole else number


def _choice(text: str, values: Iterable[object]) -> object:
    spelt = {str(value): value for value in values}
    try:
        return spelt[_choose(text, spelt, "known")]
    except ValueError as error:
        raise ValueError(f"is wrong: {error}") from None


def _choose(text: str, names: Iterable[str], what: str) -> str:
    spellings = {name.lower(): name for name in names}
    if text.lower() in spellings:
        return spellings[text.lower()]
    close = get_close_matches(text[:40].lower(), spellings, n=1)
    hint = f"Did you mean `{spellings[close[0]]}`? " if close else ""
    raise ValueError(f"{text[:40]!r} is not {what}. {hint}Use: {', '.join(spellings.values())}")


def _options(kind: types.Type) -> list[types.Type]:
    """What a field may hold, apart from None."""
    if isinstance(kind, types.Metadata):
        return _options(kind.type)
    if isinstance(kind, types.UnionType):
        return [option for member in kind.types for option in _options(member)]
    return [] if isinstance(kind, types.NoneType) else [kind]


def _is_optional(kind: types.Type) -> bool:
    return isinstance(kind, types.UnionType) and kind.includes_none


def _written_as(kind: types.Type) -> str:
    if isinstance(kind, types.StructType | types.DictType):
        return "mapping"
    return "list" if isinstance(kind, types.CollectionType) else "text"


def _flaw(node: Node, path: str, rest: str) -> Flaw:
    return Flaw(node.line, f"{f'`{path}`' if path else 'The file'} {rest}.")
