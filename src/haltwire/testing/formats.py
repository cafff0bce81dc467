"""A scripted reply, written out in each wire format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from haltwire.testing.script import Received, Reply, ToolCall

Json = dict[str, Any]
Events = Iterator[tuple[bytes, int]]
"""Each event, with the output tokens that it carries."""

PIECE_CHARS = 8
"""How much of a call's arguments one event carries."""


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
        return self.request.model

    @property
    def has_text(self) -> bool:
        """A reply that only calls tools has no empty text before them."""
        return bool(self.tokens or not self.reply.tool_calls)

    @property
    def calls(self) -> list[tuple[str, ToolCall]]:
        """Each with what makes its id unique in a conversation."""
        return [(f"{self.id}_{n}", call) for n, call in enumerate(self.reply.tool_calls, 1)]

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
    message: Json = {"role": "assistant", "content": answer.text if answer.has_text else None}
    reason = "length" if answer.at_limit else "stop"
    if answer.calls:
        message["tool_calls"] = [
            {"id": f"call_{id}", "type": "function", "function": _function(call)}
            for id, call in answer.calls
        ]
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

    opening: Json = {"role": "assistant", "content": "" if answer.has_text else None}
    if answer.has_text:
        yield chunk(opening), 0
        opening = {}
    for token in answer.tokens:
        yield chunk({"content": token}), 1
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        begun = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        yield chunk(opening | {"tool_calls": [begun]}), 0
        opening = {}
        for piece in pieces(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}), 0
    yield chunk({}, choice["finish_reason"]), 0
    if (answer.request.json.get("stream_options") or {}).get("include_usage"):
        yield _event(envelope | {"choices": [], "usage": whole["usage"]}), 0
    yield b"data: [DONE]\n\n", 0


def responses(answer: Answer) -> Json:
    part = {"type": "output_text", "text": answer.text, "annotations": []}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed"}
    output: list[Json] = [message | {"content": [part]}] if answer.has_text else []
    for id, call in answer.calls:
        ids = {"id": f"fc_{id}", "call_id": f"call_{id}"}
        output.append({"type": "function_call", "status": "completed", **ids, **_function(call)})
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
    whole, numbers = responses(answer), count()

    def event(kind: str, **fields: Any) -> bytes:
        return _typed(f"response.{kind}", **fields, sequence_number=next(numbers))

    begun: Json = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield event("created", response=whole | begun), 0
    for index, item in enumerate(whole["output"]):
        at = {"item_id": item["id"], "output_index": index}
        empty: Json = {"content": []} if item["type"] == "message" else {"arguments": ""}
        added = item | empty | {"status": "in_progress"}
        yield event("output_item.added", output_index=index, item=added), 0
        if item["type"] == "message":
            (part,) = item["content"]
            at["content_index"] = 0
            yield event("content_part.added", **at, part=part | {"text": ""}), 0
            for token in answer.tokens:
                yield event("output_text.delta", **at, delta=token), 1
            yield event("output_text.done", **at, text=part["text"]), 0
            yield event("content_part.done", **at, part=part), 0
        else:
            for piece in pieces(item["arguments"]):
                yield event("function_call_arguments.delta", **at, delta=piece), 0
            yield event("function_call_arguments.done", **at, arguments=item["arguments"]), 0
        yield event("output_item.done", output_index=index, item=item), 0
    yield event(whole["status"], response=whole), 0


def embeddings(answer: Answer) -> Json:
    return {
        "object": "list",
        "model": answer.model,
        "data": [{"object": "embedding", "index": 0, "embedding": [0.6, 0.8]}],
        "usage": {"prompt_tokens": answer.input_tokens, "total_tokens": answer.input_tokens},
    }


def messages(answer: Answer) -> Json:
    reply = answer.reply
    content: list[Json] = [{"type": "text", "text": answer.text}] if answer.has_text else []
    reason = "max_tokens" if answer.at_limit else "end_turn"
    for id, call in answer.calls:
        use = {"id": f"toolu_{id}", "name": call.name, "input": dict(call.arguments)}
        content.append({"type": "tool_use", **use})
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
    begun = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    yield _typed("message_start", message=whole | begun), 0
    for index, block in enumerate(whole["content"]):
        is_text = block["type"] == "text"
        empty: Json = {"text": ""} if is_text else {"input": {}}
        yield _typed("content_block_start", index=index, content_block=block | empty), 0
        if is_text:
            deltas = [{"type": "text_delta", "text": token} for token in answer.tokens]
        else:
            parts = ["", *pieces(json.dumps(block["input"]) if block["input"] else "")]
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
        for delta in deltas:
            yield _typed("content_block_delta", index=index, delta=delta), int(is_text)
        yield _typed("content_block_stop", index=index), 0
    stop = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield _typed("message_delta", delta=stop, usage={"output_tokens": len(answer.tokens)}), 0
    yield _typed("message_stop"), 0


def _function(call: ToolCall) -> Json:
    return {"name": call.name, "arguments": json.dumps(dict(call.arguments))}


def pieces(arguments: str) -> list[str]:
    return [arguments[at : at + PIECE_CHARS] for at in range(0, len(arguments), PIECE_CHARS)]


def _event(data: Json) -> bytes:
    return f"data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


def _typed(kind: str, **fields: Any) -> bytes:
    return f"event: {kind}\n".encode() + _event({"type": kind, **fields})
