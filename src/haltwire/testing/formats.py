"""A scripted reply, written out in each wire format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from haltwire.testing.script import Received, Reply

Json = dict[str, Any]
Events = Iterator[tuple[bytes, int]]
"""Each event, with the output tokens that it carries."""


@dataclass(frozen=True)
class Answer:
    request: Received
    reply: Reply
    id: str
    input_tokens: int
    tokens: list[str]
    at_limit: bool

    @property
    def text(self) -> str:
        return "".join(self.tokens)

    @property
    def model(self) -> str:
        return str(self.request.json["model"])

    def openai_usage(self, input: str, output: str) -> Json:
        return {
            f"{input}_tokens": self.input_tokens,
            f"{output}_tokens": len(self.tokens),
            "total_tokens": self.input_tokens + len(self.tokens),
            f"{input}_tokens_details": {
                "cached_tokens": self.reply.cache_read_tokens,
                "cache_write_tokens": self.reply.cache_write_tokens,
            },
            f"{output}_tokens_details": {"reasoning_tokens": 0},
        }


def chat(answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": answer.text}
    reason = "length" if answer.at_limit else "stop"
    if call := answer.reply.tool_call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        message["tool_calls"] = [{"id": "call_1", "type": "function", "function": function}]
        reason = "tool_calls"
    return {
        "id": answer.id,
        "object": "chat.completion",
        "created": 0,
        "model": answer.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": answer.openai_usage("prompt", "completion"),
    }


def chat_events(answer: Answer) -> Events:
    whole = chat(answer)
    (choice,) = whole["choices"]
    envelope = whole | {"object": "chat.completion.chunk", "usage": None}

    def chunk(delta: Json, reason: str | None = None) -> bytes:
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        return _event(envelope | {"choices": choices})

    yield chunk({"role": "assistant", "content": ""}), 0
    for token in answer.tokens:
        yield chunk({"content": token}), 1
    for call in choice["message"].get("tool_calls", ()):
        yield chunk({"tool_calls": [{"index": 0, **call}]}), 0
    yield chunk({}, choice["finish_reason"]), 0
    if (answer.request.json.get("stream_options") or {}).get("include_usage"):
        yield _event(envelope | {"choices": [], "usage": whole["usage"]}), 0
    yield b"data: [DONE]\n\n", 0


def responses(answer: Answer) -> Json:
    part = {"type": "output_text", "text": answer.text, "annotations": []}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed"}
    output: list[Json] = [message | {"content": [part]}]
    if call := answer.reply.tool_call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        output.append({"id": "fc_1", "type": "function_call", "call_id": "call_1", **function})
    return {
        "id": answer.id,
        "object": "response",
        "created_at": 0,
        "model": answer.model,
        "status": "incomplete" if answer.at_limit else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if answer.at_limit else None,
        "output": output,
        "usage": answer.openai_usage("input", "output"),
    }


def responses_events(answer: Answer) -> Events:
    whole = responses(answer)
    message, *calls = whole["output"]
    (part,) = message["content"]
    at = {"item_id": message["id"], "output_index": 0, "content_index": 0}
    begun: Json = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield _typed("response.created", response=whole | begun), 0
    yield _typed("response.output_item.added", output_index=0, item=message | {"content": []}), 0
    yield _typed("response.content_part.added", **at, part=part | {"text": ""}), 0
    for token in answer.tokens:
        yield _typed("response.output_text.delta", **at, delta=token), 1
    yield _typed("response.output_item.done", output_index=0, item=message), 0
    for call in calls:
        yield _typed("response.output_item.added", output_index=1, item=call), 0
        yield _typed("response.output_item.done", output_index=1, item=call), 0
    yield _typed(f"response.{whole['status']}", response=whole), 0


def embeddings(answer: Answer) -> Json:
    return {
        "object": "list",
        "model": answer.model,
        "data": [{"object": "embedding", "index": 0, "embedding": [0.6, 0.8]}],
        "usage": {"prompt_tokens": answer.input_tokens, "total_tokens": answer.input_tokens},
    }


def messages(answer: Answer) -> Json:
    reply = answer.reply
    content: list[Json] = [{"type": "text", "text": answer.text}]
    reason = "max_tokens" if answer.at_limit else "end_turn"
    if call := reply.tool_call:
        use = {"type": "tool_use", "id": "toolu_1", "name": call.name, "input": call.arguments}
        content.append(use)
        reason = "tool_use"
    return {
        "id": answer.id,
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": content,
        "stop_reason": reason,
        "stop_sequence": None,
        "usage": {
            "input_tokens": answer.input_tokens
            - reply.cache_read_tokens
            - reply.cache_write_tokens,
            "cache_read_input_tokens": reply.cache_read_tokens,
            "cache_creation_input_tokens": reply.cache_write_tokens,
            "output_tokens": len(answer.tokens),
        },
    }


def messages_events(answer: Answer) -> Events:
    whole = messages(answer)
    text, *calls = whole["content"]
    begun = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    yield _typed("message_start", message=whole | begun), 0
    yield _typed("content_block_start", index=0, content_block=text | {"text": ""}), 0
    for token in answer.tokens:
        yield _typed("content_block_delta", index=0, delta={"type": "text_delta", "text": token}), 1
    yield _typed("content_block_stop", index=0), 0
    for call in calls:
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
        yield _typed("content_block_start", index=1, content_block=call | {"input": {}}), 0
        yield _typed("content_block_delta", index=1, delta=delta), 0
        yield _typed("content_block_stop", index=1), 0
    stop = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield _typed("message_delta", delta=stop, usage={"output_tokens": len(answer.tokens)}), 0
    yield _typed("message_stop"), 0


def _event(data: Json) -> bytes:
    return f"data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def _typed(kind: str, **fields: Any) -> bytes:
    return f"event: {kind}\n".encode() + _event({"type": kind, **fields})
