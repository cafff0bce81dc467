"""Pydantic AI's messages, passed through a `Reading`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters

from haltwire.adapters.reading import Reading, edited


def read_request(
    messages: list[ai.ModelMessage], parameters: ModelRequestParameters, reading: Reading
) -> tuple[list[ai.ModelMessage], ModelRequestParameters]:
    system = reading.speech_of("system")
    if parts := parameters.instruction_parts:
        parts = [edited(part, "content", system(part.content)) for part in parts]
        parameters = replace(parameters, instruction_parts=parts)
    # Every request keeps the instructions of its time, and only the last are sent.
    instructed = [m for m in messages if isinstance(m, ai.ModelRequest) and m.instructions]
    last = instructed[-1] if instructed and not parts else None
    read = []
    for message in messages:
        if message is last:
            message = edited(message, "instructions", system(last.instructions or ""))
        read.append(edited(message, "parts", [_part(part, reading) for part in message.parts]))
    for tool in (*parameters.function_tools, *parameters.output_tools):
        reading.extra.append((tool.name, tool.description, tool.parameters_json_schema))
    reading.extra += filter(None, [parameters.output_object, parameters.prompted_output_template])
    return read, parameters


def _part(part: Any, reading: Reading) -> Any:
    match part:
        case ai.SystemPromptPart():
            return edited(part, "content", reading.said(part.content, "system"))
        case ai.TextPart():
            return edited(part, "content", reading.said(part.content, "assistant"))
        case ai.UserPromptPart():
            return edited(part, "content", _content(part.content, reading.said, reading))
        case ai.ToolCallPart():
            reading.called(part.tool_call_id, part.tool_name, part.args)
        case ai.ToolReturnPart():
            read = reading.result_of(part.tool_call_id, part.tool_name)
            files = _content(part.files, read, reading)
            text = part.model_response_str(wrap_if_error=False)
            if (masked := read(text)) != text:
                return edited(part, "content", [masked, *files] if files else masked)
        case ai.FilePart():
            _content(part.content, reading.said, reading)
        case ai.SpeechPart() | ai.CompactionPart():
            reading.opaque = True
        case _ if isinstance(getattr(part, "content", None), str) and not _is_signed(part):
            return edited(part, "content", reading.said(part.content))
        case _:
            reading.extra.append(part)
    return part


def _is_signed(part: object) -> bool:
    """The provider would refuse it changed."""
    return isinstance(part, ai.ThinkingPart | ai.NativeToolReturnPart)


def _content(content: Any, read: Callable[[str], str], reading: Reading) -> Any:
    match content:
        case str():
            return read(content)
        case list() | tuple():
            return [_content(item, read, reading) for item in content]
        case ai.TextContent():
            text = read(content.content)
            return content if text == content.content else ai.TextContent(text)
        case ai.CachePoint():
            reading.long_cache |= content.ttl == "1h"
        case ai.ImageUrl() | ai.BinaryContent(is_image=True):
            reading.images += 1
        case _:
            reading.opaque = True
    return content
