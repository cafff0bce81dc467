"""A client of chat completions, and AWS Bedrock's Converse: the request."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import json
from xxhash import xxh3_128_hexdigest

from haltwire.dialects.converse import Converse, ConverseStream
from haltwire.dialects.translation.blocks import Document, Image, Inline, Text, ToolUse
from haltwire.dialects.translation.chat_request import (
    Block,
    Conversation,
    NamedChoice,
    ToolResult,
    read_chat,
)
from haltwire.dialects.translation.fields import EMPTY, Target, Uncarried, present

Json = dict[str, Any]

MAX_ID_CHARACTERS = 64
MAX_NAME_CHARACTERS = 180
"""Of a document's name. Converse takes 200, which leaves room to number it."""

_IMAGE_FORMATS = {f"image/{name}": name for name in ("png", "jpeg", "gif", "webp")}
_OFFICE = "application/vnd.openxmlformats-officedocument"
_DOCUMENT_FORMATS = {
    "application/pdf": "pdf",
    "text/csv": "csv",
    "text/html": "html",
    "text/plain": "txt",
    "text/markdown": "md",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    f"{_OFFICE}.wordprocessingml.document": "docx",
    f"{_OFFICE}.spreadsheetml.sheet": "xlsx",
}
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9\[\]-]+")


def chat_to_converse(body: bytes, target: Target) -> Converse:
    chat, content = read_chat(body), _Content()
    options, effort = chat.options, chat.options.reasoning_effort
    if (options.temperature or 0) > 1:
        raise Uncarried("temperature", "it takes at most 1")
    if effort == "none" and "anthropic." not in target.model:
        raise Uncarried("reasoning_effort", "only Claude can be told not to reason")
    inference = present(
        maxTokens=target.limit(options.limit),
        temperature=options.temperature,
        topP=options.top_p,
        stopSequences=[stop for stop in options.stops if stop] or None,
    )
    output = present(
        effort=None if effort == "none" else effort,
        textFormat=_text_format(options.output_schema),
    )
    no_thinking = {"thinking": {"type": "disabled"}}
    request = present(
        system=content.of(chat.system) or None,
        toolConfig=_tool_config(chat),
        messages=[{"role": turn.role, "content": content.of(turn.content)} for turn in chat.turns],
        inferenceConfig=inference or None,
        outputConfig=output or None,
        additionalModelRequestFields=no_thinking if effort == "none" else None,
    )
    return (ConverseStream if options.stream else Converse)(json.encode(request), target.model)


class _Content:
    """The blocks of one request, in which no two documents may share a name."""

    def __init__(self) -> None:
        self._names: Counter[str] = Counter()

    def of(self, blocks: Iterable[Block]) -> list[Json]:
        written = []
        for block in blocks:
            written.append(self._block(block))
            # A cache point cannot go inside a result, so it follows it.
            parts = block.content if isinstance(block, ToolResult) else (block,)
            if marks := [part.cache_control for part in parts if part.cache_control]:
                written.append(_cache_point(marks[-1]))
        return written

    def _block(self, block: Block) -> Json:
        match block:
            case Text():
                return {"text": block.text}
            case ToolUse():
                use = {"toolUseId": _id(block.id), "name": block.name, "input": block.input}
                return {"toolUse": use}
            case ToolResult():
                content = [self._block(part) for part in block.content]
                return {"toolResult": {"toolUseId": _id(block.tool_use_id), "content": content}}
            case Image():
                return {"image": _media(block.source, _IMAGE_FORMATS, "image_url.url")}
            case Document():
                media = _media(block.source, _DOCUMENT_FORMATS, "file.file_data")
                return {"document": {"name": self._name(block.title or ""), **media}}

    def _name(self, title: str) -> str:
        name = _NOT_IN_A_NAME.sub(" ", title)[:MAX_NAME_CHARACTERS].strip() or "document"
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name} ({self._names[name]})"


def _media(source: object, formats: dict[str, str], field: str) -> Json:
    if not isinstance(source, Inline):
        raise Uncarried(field, "it takes only a base64 data URL")
    if not (format := formats.get(source.media_type.lower())):
        raise Uncarried(field, f"it takes {', '.join(formats.values())}, not {source.media_type}")
    return {"format": format, "source": {"bytes": source.data}}


def _cache_point(mark: object) -> Json:
    for ttl in (None, "5m", "1h"):
        if mark == present(type="ephemeral", ttl=ttl):
            return {"cachePoint": present(type="default", ttl=ttl)}
    raise Uncarried("cache_control", "it takes the type ephemeral, and a ttl of 5m or 1h")


def _id(id: str) -> str:
    return id if len(id) <= MAX_ID_CHARACTERS else xxh3_128_hexdigest(id.encode())


def _tool_config(chat: Conversation) -> Json | None:
    choice = chat.options.tool_choice
    if choice == "none" or not chat.tools:
        if choice not in ("auto", "none"):
            raise Uncarried("tool_choice", "there are no `tools`")
        if any(isinstance(block, ToolUse) for turn in chat.turns for block in turn.content):
            field = "tool_choice" if chat.tools else "tool_calls"
            raise Uncarried(field, "once a tool has been called, `tools` must stay on offer")
        return None
    if not chat.options.parallel_tool_calls:
        raise Uncarried("parallel_tool_calls")
    config: Json = {"tools": list(_tools(chat))}
    if isinstance(choice, NamedChoice):
        config["toolChoice"] = {"tool": {"name": choice.function.name}}
    elif choice == "required":
        config["toolChoice"] = {"any": {}}
    return config


def _tools(chat: Conversation) -> Iterator[Json]:
    for tool in chat.tools:
        spec = present(
            name=tool.name,
            description=tool.description if len(tool.description) > len(EMPTY) else None,
            inputSchema={"json": tool.input_schema},
            strict=tool.strict,
        )
        yield {"toolSpec": spec}
        if tool.cache_control:
            yield _cache_point(tool.cache_control)


def _text_format(schema: Json | None) -> Json | None:
    if schema is None:
        return None
    definition = {"name": "output", "schema": json.encode(schema).decode()}
    return {"type": "json_schema", "structure": {"jsonSchema": definition}}
