"""Requests that look nothing like a coding agent's. Each is made to about a number of bytes."""

from collections.abc import Callable
from dataclasses import replace

from bench.traffic.conversation import SERIAL, Conversation, Json, Tool, Turn, short_question


def repeated(unit: str, size_bytes: int) -> Conversation:
    return Conversation(system="Hi.", question=unit * (size_bytes // len(unit.encode())) + SERIAL)


def _turns(count: int, arguments: Json) -> Conversation:
    turns = (Turn("Next.", f"call_{number}", "step", arguments, "Done.") for number in range(count))
    return replace(short_question(), task="Go on.", turns=tuple(turns))


def _tools(size_bytes: int) -> Conversation:
    schema: Json = {"type": "object", "properties": {"id": {"type": "string"}}}
    tools = (Tool(f"tool_{number}", "Does it.", schema) for number in range(size_bytes // 145))
    return replace(short_question(), tools=tuple(tools))


def _nested(depth: int) -> Json:
    return {"a": [_nested(depth - 1)]} if depth else {}


SHAPES: dict[str, Callable[[int], Conversation]] = {
    "One long message": lambda size: repeated("All work and no play. ", size),
    "Nothing but emoji": lambda size: repeated("🚀", size),
    "Nothing but escapes": lambda size: repeated('"\\\n', size // 2),
    "Thousands of short turns": lambda size: _turns(size // 200, {}),
    "Thousands of tools": _tools,
    "Arguments nested 80 deep": lambda size: _turns(size // 600, _nested(40)),
    "One call with a huge table": lambda size: _turns(1, {"rows": [[1, 2.5]] * (size // 8)}),
}
