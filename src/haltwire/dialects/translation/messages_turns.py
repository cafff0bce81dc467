"""Rewrite the turns of a messages request as chat's."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Raw, Struct, json

from haltwire.dialects.translation.blocks import Document, Image, Inline, Link, Text, Tool, ToolUse
from haltwire.dialects.translation.call_ids import unpacked
from haltwire.dialects.translation.fields import (
    EMPTY,
    NULL,
    Strict,
    Uncarried,
    is_text,
    joined,
    present,
    read,
    text,
)

Effort = Literal["low", "medium", "high", "xhigh", "max"]
Part = Raw | dict[str, Any]
"""Text, or one of chat's other parts."""

_FAILED = text("Error:")
_SEE_BELOW = text("The next message holds the files of this result.")
_REMINDER = text("<system-reminder>"), text("</system-reminder>")


class _Output(Strict):
    effort: Effort | None = None


class Message(Strict):
    role: Literal["user", "assistant", "system"]
    content: Raw = EMPTY
    output_config: _Output | None = None
    clear_at: Literal["never"] | None = None


class _Result(Strict, tag="tool_result"):
    tool_use_id: str
    content: Raw = EMPTY
    is_error: bool | None = None
    cache_control: Any = None


class _Found(Strict, tag="tool_reference"):
    tool_name: str
    cache_control: Any = None


class _Thinking(Struct, tag="thinking"):
    """Only the model that wrote it can read it."""


class _RedactedThinking(_Thinking, tag="redacted_thinking"): ...


class _Reference(Strict, tag="tool_reference"):
    name: str


class _Definition(Strict, tag="tool_definition"):
    definition: Tool


class _Addition(Strict, tag="tool_addition"):
    tool: _Reference | _Definition
    cache_control: Any = None


class _Removal(Strict, tag="tool_removal"):
    tool: _Reference
    cache_control: Any = None


_PROMPT = json.Decoder(list[Text])
_SYSTEM = json.Decoder(list[Text | _Addition | _Removal])
_USER = json.Decoder(list[Text | Image | Document | _Result])
_RESULT = json.Decoder(list[Text | Image | Document | _Found])
_ASSISTANT = json.Decoder(list[Text | ToolUse | _Thinking | _RedactedThinking])


class Transcriber:
    """Chat has no deferred tools, so one is offered from the turn that loads it. Many chat
    templates want turns to alternate after a single system prompt, so they are made to.
    """

    def __init__(self, tools: list[Tool], system: Raw, messages: list[Message]) -> None:
        self.messages: list[dict[str, Any]] = []
        self.effort: Effort | None = None
        self._tools = {tool.name: tool for tool in tools}
        self._loaded = {tool.name for tool in tools if not tool.defer_loading}
        self._unsent: list[Part] = []
        """The user's turn so far. It follows the results of tools, which must come first."""
        if prompt := _blocks(_PROMPT, system, "system"):
            self.messages.append({"role": "system", "content": joined(b.text for b in prompt)})
        turns = {"user": self._user, "assistant": self._assistant, "system": self._system}
        for index, message in enumerate(messages):
            turns[message.role](message.content, f"messages[{index}].content")
            self.effort = (message.output_config and message.output_config.effort) or self.effort
        self._end_users_turn()
        if messages and messages[-1].role == "assistant":
            raise Uncarried(f"messages[{len(messages) - 1}]", "chat cannot continue a begun reply")

    def offered(self) -> list[Tool]:
        return [tool for name, tool in self._tools.items() if name in self._loaded]

    def _user(self, content: Raw, at: str) -> None:
        for index, block in enumerate(_blocks(_USER, content, at)):
            if isinstance(block, _Result):
                self._result(block, f"{at}[{index}].content")
            else:
                self._unsent.append(_part(block))

    def _result(self, result: _Result, at: str) -> None:
        parts: list[Part] = [_FAILED] if result.is_error else []
        for block in _blocks(_RESULT, result.content, at):
            if isinstance(block, _Found):
                self._loaded.add(block.tool_name)
                parts.append(text(f"The tool {block.tool_name} can now be called."))
            else:
                parts.append(_part(block))
        texts = [part for part in parts if isinstance(part, Raw)]
        if files := [part for part in parts if not isinstance(part, Raw)]:
            texts.append(_SEE_BELOW)  # A tool's message holds only text.
            self._unsent += files
        id, _ = unpacked(result.tool_use_id)
        self.messages.append({"role": "tool", "tool_call_id": id, "content": joined(texts)})

    def _system(self, content: Raw, at: str) -> None:
        for block in _blocks(_SYSTEM, content, at):
            if isinstance(block, Text):
                self._unsent.append(joined((_REMINDER[0], block.text, _REMINDER[1]), rb"\n"))
            elif isinstance(block, _Removal):
                self._loaded.discard(block.tool.name)
            elif isinstance(block.tool, _Reference):
                self._loaded.add(block.tool.name)
            else:
                self._tools[block.tool.definition.name] = block.tool.definition
                self._loaded.add(block.tool.definition.name)

    def _assistant(self, content: Raw, at: str) -> None:
        blocks = _blocks(_ASSISTANT, content, at)
        said = joined(block.text for block in blocks if isinstance(block, Text))
        calls = [_call(block) for block in blocks if isinstance(block, ToolUse)]
        if calls or said != EMPTY:
            self._end_users_turn()
            message = {"role": "assistant", "content": NULL if said == EMPTY else said}
            self.messages.append(message | present(tool_calls=calls or None))

    def _end_users_turn(self) -> None:
        if parts := self._unsent:
            self.messages.append({"role": "user", "content": _content(parts)})
            self._unsent = []


def _blocks(decoder: "json.Decoder[list[Any]]", content: Raw, at: str) -> list[Any]:
    if content in (EMPTY, NULL):
        return []
    return [Text(content)] if is_text(content) else read(decoder, content, at)


def _content(parts: Iterable[Part]) -> object:
    """Every server takes a string, and only some take a list."""
    if all(isinstance(part, Raw) for part in parts):
        return joined(part for part in parts if isinstance(part, Raw))
    return [{"type": "text", "text": part} if isinstance(part, Raw) else part for part in parts]


def _part(block: Text | Image | Document) -> Part:
    if isinstance(block, Text):
        return block.text
    if isinstance(block, Image):
        url = block.source.url if isinstance(block.source, Link) else _data_url(block.source)
        return {"type": "image_url", "image_url": {"url": url}}
    if isinstance(block.source, Inline):
        file = {"filename": block.title or "document.pdf", "file_data": _data_url(block.source)}
        return {"type": "file", "file": file}
    return joined((text(block.title or ""), text(block.source.data)))


def _data_url(source: Inline) -> str:
    return f"data:{source.media_type};base64,{source.data}"


def _call(use: ToolUse) -> dict[str, Any]:
    id, extra = unpacked(use.id)
    function = {"name": use.name, "arguments": bytes(use.input).decode()}
    return present(id=id, type="function", function=function, extra_content=extra)
