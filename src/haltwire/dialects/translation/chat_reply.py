"""Write a chat reply, whole or event by event, out of any provider's."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, json

from haltwire.dialects.chat import Chat
from haltwire.dialects.meter import Meter
from haltwire.dialects.translation.fields import is_text
from haltwire.dialects.translation.translator import Translator, garbled
from haltwire.kernel.pricing import Usage

KEEPALIVE = b": ping\n\n"


class ChatWriter(Translator):
    """A subclass reads the provider's format. `created` is 0, since no provider's reply has it."""

    finish_reason = "stop"

    def __init__(self, asked: Chat, meter: Meter) -> None:
        super().__init__(asked, meter)
        self._shows_usage = not asked.adds_usage
        self._head = b""
        self._calls: dict[int, int] = {}
        """From the provider's index of a block to the client's index of its call."""
        self._without_arguments: set[int] = set()

    def completion(self, text: str, calls: Sequence[tuple[str, str, str]]) -> dict[str, Any]:
        """Each call is its id, name and arguments."""
        message: dict[str, Any] = {"role": "assistant", "content": text, "refusal": None}
        if calls:
            message |= {"content": text or None, "tool_calls": [_call(*call) for call in calls]}
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason}
        choices = [choice | {"logprobs": None}]
        return self._envelope("chat.completion") | {"choices": choices, "usage": self._usage()}

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def text(self, piece: str | Raw) -> bytes:
        if isinstance(piece, Raw) and not is_text(piece):
            raise garbled("its text is not a string")
        return self._chunk({"content": piece})

    def call(self, block: int, id: str, name: str) -> bytes:
        index = self._calls[block] = len(self._calls)
        self._without_arguments.add(block)
        return self._chunk({"tool_calls": [{"index": index, **_call(id, name, "")}]})

    def arguments(self, block: int, piece: str) -> bytes:
        if not piece or block not in self._calls:
            return b""
        self._without_arguments.discard(block)
        call = {"index": self._calls[block], "function": {"arguments": piece}}
        return self._chunk({"tool_calls": [call]})

    def end_of_block(self, block: int) -> bytes:
        """Clients parse a call's arguments, so one that has none needs an empty object."""
        return self.arguments(block, "{}") if block in self._without_arguments else b""

    def _ending(self) -> bytes:
        last = self._chunk({}, self.finish_reason)
        if self._shows_usage:
            last += b'%b,"choices":[],"usage":%b}\n\n' % (self._head, json.encode(self._usage()))
        return last + b"data: [DONE]\n\n"

    def _chunk(self, delta: dict[str, Any], finish_reason: str | None = None) -> bytes:
        if not self._head:
            self._head = b"data: " + json.encode(self._envelope("chat.completion.chunk"))[:-1]
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return b'%b,"choices":[%b]}\n\n' % (self._head, json.encode(choice))

    def _envelope(self, kind: str) -> dict[str, Any]:
        model = self._meter.model or self.asked.model
        return {"id": self._meter.response_id, "object": kind, "created": 0, "model": model}

    def _usage(self) -> dict[str, Any]:
        usage = self._meter.usage or Usage()
        return {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
            "prompt_tokens_details": {
                "cached_tokens": usage.cache_read,
                "cache_write_tokens": usage.cache_write + usage.cache_write_long,
            },
        }


def _call(id: str, name: str, arguments: str) -> dict[str, Any]:
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
