"""Anthropic's Messages format."""

from typing import Any

import msgspec

from bench.traffic.conversation import Conversation, Json, Turn
from bench.traffic.formats.format import EVENT_STREAM, Answer, named_event


class Messages:
    path = "/v1/messages"
    model = "claude-sonnet-4-6"
    stream_type = EVENT_STREAM
    limit_field = "max_tokens"

    def headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key, "anthropic-version": "2023-06-01"}

    def request(self, conversation: Conversation, stream: bool) -> Json:
        messages: list[Json] = []
        if conversation.task:
            messages.append({"role": "user", "content": conversation.task})
        for turn in conversation.turns:
            messages += _turn(turn)
        messages.append({"role": "user", "content": conversation.question})
        request: Json = {"system": conversation.system, "messages": messages}
        if conversation.tools:
            cached = {"cache_control": {"type": "ephemeral"}}
            request["system"] = [_text(conversation.system) | cached]
            request["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in conversation.tools
            ]
        if stream:
            request["stream"] = True
        return request

    def reply(self, parts: list[str], input_tokens: int) -> Json:
        return self._message([_text("".join(parts))], "end_turn", input_tokens, len(parts))

    def stream(self, parts: list[str], input_tokens: int, usage_asked: bool) -> list[bytes]:
        opening = (
            named_event("message_start", message=self._message([], None, input_tokens, 1)),
            named_event("content_block_start", index=0, content_block=_text("")),
        )
        deltas = (
            named_event("content_block_delta", index=0, delta={"type": "text_delta", "text": part})
            for part in parts
        )
        stop = {"stop_reason": "end_turn", "stop_sequence": None}
        closing = (
            named_event("content_block_stop", index=0),
            named_event("message_delta", delta=stop, usage={"output_tokens": len(parts)}),
            named_event("message_stop"),
        )
        return [b"".join(opening), *deltas, b"".join(closing)]

    def read_reply(self, reply: Any) -> Answer:
        usage = reply["usage"]
        return Answer(reply["content"][0]["text"], usage["input_tokens"], usage["output_tokens"])

    def read_stream(self, payloads: list[bytes]) -> Answer:
        events = [msgspec.json.decode(payload) for payload in payloads]
        if events[-1]["type"] != "message_stop":
            raise ValueError("the stream does not end with message_stop")
        usage = events[0]["message"]["usage"] | events[-2]["usage"]
        return Answer(
            "".join(e["delta"]["text"] for e in events if e["type"] == "content_block_delta"),
            usage["input_tokens"],
            usage["output_tokens"],
        )

    def _message(
        self, content: list[Json], stop_reason: str | None, input_tokens: int, output_tokens: int
    ) -> Json:
        return {
            "id": "msg_bench0000000000000000000",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": {
                "input_tokens": input_tokens,
                "cache_creation_input_tokens": 0,
                "cache_read_input_tokens": 0,
                "output_tokens": output_tokens,
                "service_tier": "standard",
            },
        }


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _turn(turn: Turn) -> list[Json]:
    call = {"type": "tool_use", "id": turn.call_id, "name": turn.tool, "input": turn.arguments}
    result = {"type": "tool_result", "tool_use_id": turn.call_id, "content": turn.result}
    return [
        {"role": "assistant", "content": [_text(turn.remark), call]},
        {"role": "user", "content": [result]},
    ]
