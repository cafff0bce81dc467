"""The texts in Agent-RT's messages, and new messages with other texts. Nothing is mutated."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from agent_rt import PROVIDER_STATE_MIME, ContentPart, ModelMessage, ModelProvider, ModelRequest

from haltwire.adapters.reading import Reading

UNMASKABLE = (
    "Policy masked this run's prompt, and the masking cannot be applied to the request, so it was "
    "not sent. Give the model the prompt that the run was opened with, as a user's text."
)


def text_of(message: ModelMessage) -> str:
    """Joined as Agent-RT's providers join them."""
    return "".join(part.text or "" for part in message.content if part.type == "text")


def user_texts(messages: Sequence[ModelMessage]) -> list[str]:
    return [text_of(each) for each in messages if each.role == "user"]


def prompt_in(messages: Sequence[ModelMessage]) -> str:
    """The text of the latest user message."""
    return next((text_of(each) for each in reversed(messages) if each.role == "user"), "")


def has_prompt(request: ModelRequest, prompt: str) -> bool:
    return prompt in user_texts(request.messages)


def model_of(provider: ModelProvider, request: ModelRequest) -> str:
    return str(request.model or setting_of(provider, "default_model") or "")


def setting_of(provider: ModelProvider, name: str) -> str | None:
    """Agent-RT's own providers have `settings`."""
    return getattr(getattr(provider, "settings", None), name, None)


def with_prompts(request: ModelRequest, masked: Mapping[str, str]) -> ModelRequest:
    """Each user message whose text is in `masked` gets the other, where its first text was."""

    def rewritten(message: ModelMessage) -> ModelMessage:
        if message.role != "user" or (text := masked.get(text_of(message))) is None:
            return message
        first = next(place for place, part in enumerate(message.content) if part.type == "text")
        others = [part for part in message.content if part.type != "text"]
        content = (*others[:first], ContentPart("text", text), *others[first:])
        return replace(message, content=content)

    return replace(request, messages=tuple(map(rewritten, request.messages))) if masked else request


def read(request: ModelRequest, reading: Reading) -> ModelRequest:
    """Pass every text of a request through `reading`, and note what else is billed."""
    reading.extra += [(tool.name, tool.description, tool.input_schema) for tool in request.tools]
    if request.structured_output:
        reading.extra.append(request.structured_output.schema)
    return replace(request, messages=tuple(_message(each, reading) for each in request.messages))


def _message(message: ModelMessage, reading: Reading) -> ModelMessage:
    for call in message.tool_calls:
        reading.called(call.id, call.name, call.arguments)
    if message.role == "tool":
        read_text = reading.result_of(message.tool_call_id)
    else:
        read_text = reading.speech_of(message.role)
    content = tuple(_part(part, reading, read_text) for part in message.content)
    return replace(message, content=content)


def _part(part: ContentPart, reading: Reading, read_text: Callable[[str], str]) -> ContentPart:
    if part.mime_type == PROVIDER_STATE_MIME:
        reading.extra.append(part.data)
    elif part.type == "image":
        reading.images += 1
    elif part.type not in ("text", "json"):
        reading.opaque = True
    else:
        text = part.text
        if text is None:
            text = json.dumps(part.data, ensure_ascii=False, default=str)
        if (allowed := read_text(text)) != text:
            return ContentPart("text", allowed)
    return part
