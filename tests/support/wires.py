"""The three text formats, so that one test can be told in each."""

import json
from dataclasses import dataclass
from decimal import Decimal

import pytest


@dataclass(frozen=True)
class Wire:
    name: str
    path: str
    model: str
    limit_field: str
    added_limit_field: str
    input_per_m: int
    output_per_m: int

    def body(self, prompt="hi", limit=1000, **fields):
        """`prompt` is a user's text, or a whole conversation."""
        turns = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        body = {"model": self.model, "input" if self is RESPONSES else "messages": turns}
        return body | ({} if limit is None else {self.limit_field: limit}) | fields

    def cost(self, input_tokens, output_tokens):
        return Decimal(input_tokens * self.input_per_m + output_tokens * self.output_per_m) / 10**6


CHAT = Wire(
    "chat", "/v1/chat/completions", "test-chat", "max_tokens", "max_completion_tokens", 2, 10
)
RESPONSES = Wire(
    "responses", "/v1/responses", "test-chat", "max_output_tokens", "max_output_tokens", 2, 10
)
MESSAGES = Wire("messages", "/v1/messages", "test-msg", "max_tokens", "max_tokens", 3, 15)

every_wire = pytest.mark.parametrize("wire", [CHAT, RESPONSES, MESSAGES], ids=lambda w: w.name)
plain_and_streamed = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])


def event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


DONE = b"data: [DONE]\n\n"


def reply_with(wire, usage, stream=False, text="ok", **fields):
    """The bytes of a reply with exactly this usage object: a body, or a list of events."""
    whole = {"id": "r1", "model": wire.model, "usage": usage, **fields}
    if not stream:
        return json.dumps(whole).encode()
    if wire is CHAT:
        choice = {"index": 0, "delta": {"content": text}, "finish_reason": "stop"}
        return [event({"choices": [choice]}), event(whole | {"choices": []}), DONE]
    if wire is RESPONSES:
        return [
            event({"type": "response.created", "response": whole | {"usage": None}}),
            event({"type": "response.output_text.delta", "delta": text}),
            event({"type": "response.completed", "response": whole}),
        ]
    last = {"output_tokens": usage.get("output_tokens")}
    return [
        event(
            {"type": "message_start", "message": whole | {"usage": usage | {"output_tokens": 1}}}
        ),
        event({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}),
        event({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last}),
        event({"type": "message_stop"}),
    ]


def usage(wire, input_tokens, output_tokens):
    if wire is CHAT:
        return {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}
    return {"input_tokens": input_tokens, "output_tokens": output_tokens}
