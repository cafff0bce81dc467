"""LangChain's messages and bound options, passed through a `Reading`, and its counts."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage
from langchain_core.messages.ai import UsageMetadata, add_usage

from haltwire.adapters.reading import Reading, edited
from haltwire.wire.gate import Used

_LOCAL = ("function", "custom", "toolSpec", "bash_", "text_editor_", "memory_")
"""How the types of those tools start that the program itself runs. Some have only a key."""
_SCHEMAS = ("tools", "toolConfig", "functions", "response_format", "output_config", "text")


def read_messages(messages: list[BaseMessage], reading: Reading) -> list[BaseMessage]:
    return [_message(message, reading) for message in messages]


def _message(message: BaseMessage, reading: Reading) -> BaseMessage:
    if isinstance(message, ToolMessage):
        read = reading.result_of(message.tool_call_id, message.name or "")
    elif isinstance(message, AIMessage):
        read = reading.speech_of("assistant")
    else:
        read = reading.speech_of("system" if isinstance(message, SystemMessage) else "user")
    content = reading.content(message.content, read)
    if isinstance(message, AIMessage):
        for call in (*message.tool_calls, *message.invalid_tool_calls):
            reading.called(call["id"], call["name"] or "unknown", call["args"])
    reading.extra += filter(None, message.additional_kwargs.values())
    return edited(message, "content", content)


def read_options(options: Mapping[str, Any], reading: Reading) -> list[str]:
    """Gives the tools that the provider would run."""
    reading.shapes(*map(options.get, _SCHEMAS))
    tools = [tool for tool in options.get("tools") or () if isinstance(tool, Mapping)]
    reading.long_cache |= any("1h" in str(tool.get("cache_control")) for tool in tools)
    kinds = [tool.get("type") or ("function" if "name" in tool else min(tool)) for tool in tools]
    return [kind for kind in kinds if not kind.startswith(_LOCAL)]


class Tally:
    """The counts of a reply, whole or in chunks."""

    def __init__(self) -> None:
        self._usage: UsageMetadata | None = None
        self._about: dict[str, Any] = {}

    def add(self, message: AIMessage) -> None:
        self._about |= message.response_metadata
        if usage := message.usage_metadata:
            self._usage = add_usage(self._usage, usage) if self._usage else usage

    def used(self) -> Used | None:
        usage, about = self._usage, self._about
        if not (usage and usage["input_tokens"]):
            return None
        if usage.get("total_cost") == 0:  # So LangChain marks a reply from its cache.
            return Used(input_tokens=0, output_tokens=0)
        details: Mapping[str, Any] = usage.get("input_token_details", {})

        def total(*endings: str) -> int:
            """A service tier is put before these names."""
            return sum(count or 0 for name, count in details.items() if name.endswith(endings))

        return Used(
            input_tokens=usage["input_tokens"],
            output_tokens=usage["output_tokens"],
            cache_read_tokens=total("cache_read"),
            cache_write_tokens=total("cache_creation", "_5m_input_tokens", "_1h_input_tokens"),
            model=about.get("model_name") or "",
            response_id=about.get("id") or "",
            service_tier=about.get("service_tier") or "",
        )
