"""A tool call as rules see it, and what can be decided about one."""

import json
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from haltwire.dialects.gates.reading import Json, parse


class ToolCall(Struct, frozen=True):
    id: str
    """What its result must quote. A legacy `function_call` has none."""
    name: str
    arguments: dict[str, Any]
    """Free-form input is `{"input": text}`."""
    unreadable: bool = False
    """It is cut off, malformed or open to two readings. `arguments` is then empty."""
    namespace: str = ""
    """The namespace, toolset or MCP server that the tool is part of."""
    kind: str = ""
    """In Responses, the type of its item."""

    @property
    def title(self) -> str:
        """What rules know it by."""
        return f"{self.namespace}.{self.name}" if self.namespace else self.name


class Allow(Struct, frozen=True):
    arguments: dict[str, Any] | None = None
    """To send in place of the model's."""


class Block(Struct, frozen=True):
    reason: str


Decision = Allow | Block
AS_IT_IS = Allow()


def notice(call: ToolCall, reason: str) -> str:
    return f"haltwire blocked the call to `{call.name}`: {reason}"


def all_blocked(decisions: list[Decision]) -> bool:
    return bool(decisions) and all(isinstance(decision, Block) for decision in decisions)


def read_call(
    id: object, name: object, arguments: object, namespace: object = None, kind: str = ""
) -> ToolCall:
    """`arguments` is an object or the JSON text of one."""
    readable = _read_arguments(arguments)
    call = ToolCall(_label(id), _label(name), readable or {}, False, _label(namespace), kind)
    return call if readable is not None and call.name else cut_off(call)


def free_form(text: object) -> Json | bool:
    """The arguments of a custom tool, or a value that `read_call` finds unreadable."""
    return isinstance(text, str | None) and {"input": text or ""}


def cut_off(call: ToolCall) -> ToolCall:
    return replace(call, arguments={}, unreadable=True)


def _label(value: object) -> str:
    return value if isinstance(value, str) and value.isprintable() else ""


def _read_arguments(value: object) -> Json | None:
    try:
        if value is None or isinstance(value, str):
            value = parse((value or "").strip(" \t\r\n") or "{}")
        # This fails on a repeated key at any depth, on NaN and on half a surrogate pair.
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, TypeError, RecursionError):
        return None
    # Go matches a struct's fields in any letter case, so there `Path` overwrites `path`.
    if isinstance(value, dict) and len({key.casefold() for key in value}) == len(value):
        return value
    return None
