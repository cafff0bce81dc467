"""A client of Anthropic messages, and a provider of chat completions: the reply."""

from collections import deque
from typing import Any

from msgspec import DecodeError, Raw, Struct, json
from xxhash import xxh3_64_hexdigest

from haltwire.dialects.call import Call
from haltwire.dialects.decoding import decode_reply
from haltwire.dialects.meter import Meter
from haltwire.dialects.translation.call_ids import packed
from haltwire.dialects.translation.translator import Translator, garbled
from haltwire.kernel.errors import Refused
from haltwire.kernel.pricing import Usage

_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


class _Function(Struct, gc=False):
    name: str | None = None
    arguments: str | None = None


class _Call(Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: dict[str, Any] | None = None


class _Said(Struct, gc=False):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct, gc=False):
    message: _Said | None = None
    delta: _Said | None = None
    finish_reason: str | None = None


class _Reply(Struct, gc=False):
    choices: list[_Choice] | None = None
    error: Any = None


class _Block(Struct):
    """Text, if it has no `id`."""

    id: str = ""
    name: str = ""
    pieces: list[str] = []

    def start(self) -> dict[str, Any]:
        if self.id:
            return {"type": "tool_use", "id": self.id, "name": self.name, "input": {}}
        return {"type": "text", "text": ""}

    def is_complete(self) -> bool:
        return not self.id or _is_object("".join(self.pieces))


_REPLY = json.Decoder(_Reply)


class MessagesFromChat(Translator):
    """Chat may interleave its calls, and messages finishes one block before it starts the next.

    So the first block in line is streamed, and the rest are kept until it is complete.
    """

    def __init__(self, asked: Call, meter: Meter) -> None:
        super().__init__(asked, meter)
        self._has_begun = False
        self._finish_reason = ""
        self._line: deque[_Block] = deque()
        self._index = 0
        self._calls: dict[int | None, tuple[str | None, _Block]] = {}
        self._call_count = 0

    def _whole(self, body: bytes) -> object:
        reply = decode_reply(_REPLY, body)
        if reply.error:  # OpenRouter sends a late failure with the status 200.
            raise Refused("provider_error", self._cause(body)[1])
        if not (reply.choices and (said := reply.choices[0].message)):
            raise garbled("it holds no message")
        self._finish_reason = reply.choices[0].finish_reason or ""
        text = said.content or said.refusal
        content: list[object] = [{"type": "text", "text": text}] if text else []
        for call in said.tool_calls or ():
            arguments = (call.function and call.function.arguments) or "{}"
            if _is_object(arguments):
                content.append(self._new_call(call).start() | {"input": Raw(arguments.encode())})
            elif self._finish_reason != "length":
                raise garbled("the arguments of a tool call are not a JSON object")
        return self._message(content, self._stop_reason())

    def _event(self, data: bytes) -> bytes:
        if len(data) < 16 and data.strip() == b"[DONE]":
            return self._end()
        reply = decode_reply(_REPLY, data) if data else _Reply()
        if reply.error:
            return self._failure(data)
        events = b""
        for choice in reply.choices or ():
            events += self._opening()
            self._finish_reason = choice.finish_reason or self._finish_reason
            if said := choice.delta:
                if text := said.content or said.refusal:
                    events += self._text(text)
                events += b"".join(map(self._call, said.tool_calls or ()))
        # Reasoning has no place in the reply, but a client gives up on silence.
        return events or (_PING if self._has_begun and not self._finish_reason else b"")

    def _ending(self) -> bytes:
        events = [self._opening()]
        while self._line:
            events.append(self._next_block())
        delta = {"stop_reason": self._stop_reason(), "stop_sequence": None}
        events.append(_event("message_delta", delta=delta, usage=self._usage()))
        return b"".join(events) + _event("message_stop")

    def _cause(self, body: bytes) -> tuple[str, str]:
        code, message = super()._cause(body)
        # Claude Code compacts its history on these words.
        too_long = code == "context_length_exceeded"
        return code, f"prompt is too long: {message}" if too_long else message

    def _opening(self) -> bytes:
        if self._has_begun:
            return b""
        self._has_begun = True
        return _event("message_start", message=self._message([], None))

    def _text(self, piece: str) -> bytes:
        begun = b"" if self._line and not self._line[-1].id else self._join(_Block())
        return begun + self._add(self._line[-1], piece)

    def _call(self, call: _Call) -> bytes:
        begun, function = b"", call.function or _Function()
        id, block = self._calls.get(call.index, (None, None))
        # Gemini gives every call one index, or none.
        if block is None or (function.name and (call.id != id if call.id else not id)):
            block = self._new_call(call)
            self._calls[call.index] = call.id, block
            begun = self._join(block)
        return begun + self._add(block, function.arguments or "")

    def _new_call(self, call: _Call) -> _Block:
        if not (call.function and call.function.name):
            raise garbled("a tool call has no name")
        self._call_count += 1
        id = call.id or f"call_{xxh3_64_hexdigest(self.asked.body)}_{self._call_count}"
        return _Block(packed(id, call.extra_content), call.function.name)

    def _join(self, block: _Block) -> bytes:
        line = self._line
        line.append(block)
        if len(line) == 1:
            return self._start()
        return self._next_block() if len(line) == 2 and line[0].is_complete() else b""

    def _add(self, block: _Block, piece: str) -> bytes:
        if block.id or block is not self._line[0]:
            block.pieces.append(piece)
        return self._delta(piece) if block is self._line[0] else b""

    def _start(self) -> bytes:
        block = self._line[0]
        begun = _event("content_block_start", index=self._index, content_block=block.start())
        return begun + self._delta("".join(block.pieces))

    def _delta(self, piece: str) -> bytes:
        if not piece:
            return b""
        if self._line[0].id:
            delta = {"type": "input_json_delta", "partial_json": piece}
        else:
            delta = {"type": "text_delta", "text": piece}
        return _event("content_block_delta", index=self._index, delta=delta)

    def _next_block(self) -> bytes:
        stopped = _event("content_block_stop", index=self._index)
        self._line.popleft()
        self._index += 1
        return stopped + self._start() if self._line else stopped

    def _stop_reason(self) -> str:
        """Some servers say `stop` after a tool call."""
        return _STOP_REASONS.get(
            self._finish_reason, "tool_use" if self._call_count else "end_turn"
        )

    def _message(self, content: list[object], stop_reason: str | None) -> dict[str, Any]:
        return {
            "id": self._meter.response_id or f"msg_{xxh3_64_hexdigest(self.asked.body)}",
            "type": "message",
            "role": "assistant",
            "model": self._meter.model or self.asked.model,
            "content": content,
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": self._usage(),
        }

    def _usage(self) -> dict[str, int]:
        usage = self._meter.usage or Usage()
        return {
            "input_tokens": usage.input + usage.audio_input,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write + usage.cache_write_long,
            "output_tokens": usage.output_tokens,
        }


def _is_object(text: str) -> bool:
    try:
        json.decode(text, type=dict[str, Raw])
    except DecodeError:
        return False
    return True


def _event(kind: str, **fields: Any) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (kind.encode(), json.encode({"type": kind, **fields}))


_PING = _event("ping")
