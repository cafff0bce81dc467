"""OpenAI's Responses format."""

from typing import Any

import msgspec

from bench.traffic.conversation import Conversation, Json, Turn
from bench.traffic.formats.format import EVENT_STREAM, Answer, named_event

_ITEM_ID = "msg_bench0000000000000000000"


class Responses:
    path = "/v1/responses"
    model = "gpt-4o"
    stream_type = EVENT_STREAM
    limit_field = "max_output_tokens"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def request(self, conversation: Conversation, stream: bool) -> Json:
        items: list[Json] = []
        if conversation.task:
            items.append({"role": "user", "content": conversation.task})
        for turn in conversation.turns:
            items += _turn(turn)
        items.append({"role": "user", "content": conversation.question})
        request: Json = {"instructions": conversation.system, "input": items, "store": False}
        if conversation.tools:
            request["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.schema,
                }
                for tool in conversation.tools
            ]
        if stream:
            request["stream"] = True
        return request

    def reply(self, parts: list[str], input_tokens: int) -> Json:
        usage = {
            "input_tokens": input_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": len(parts),
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": input_tokens + len(parts),
        }
        return _response("completed", [_item("completed", [_text("".join(parts))])], usage)

    def stream(self, parts: list[str], input_tokens: int, usage_asked: bool) -> list[bytes]:
        text = "".join(parts)
        place: Json = {"item_id": _ITEM_ID, "output_index": 0, "content_index": 0}
        opening: list[tuple[str, Json]] = [
            ("created", {"response": _response("in_progress", [], None)}),
            ("output_item.added", {"output_index": 0, "item": _item("in_progress", [])}),
            ("content_part.added", place | {"part": _text("")}),
        ]
        deltas = [("output_text.delta", place | {"delta": part, "logprobs": []}) for part in parts]
        closing: list[tuple[str, Json]] = [
            ("output_text.done", place | {"text": text, "logprobs": []}),
            ("content_part.done", place | {"part": _text(text)}),
            ("output_item.done", {"output_index": 0, "item": _item("completed", [_text(text)])}),
            ("completed", {"response": self.reply(parts, input_tokens)}),
        ]
        events = [
            named_event(f"response.{kind}", sequence_number=number, **fields)
            for number, (kind, fields) in enumerate(opening + deltas + closing)
        ]
        start, end = len(opening), -len(closing)
        return [b"".join(events[:start]), *events[start:end], b"".join(events[end:])]

    def read_reply(self, reply: Any) -> Answer:
        return _answer(reply["output"][0]["content"][0]["text"], reply["usage"])

    def read_stream(self, payloads: list[bytes]) -> Answer:
        events = [msgspec.json.decode(payload) for payload in payloads]
        if events[-1]["type"] != "response.completed":
            raise ValueError("the stream does not end with response.completed")
        text = "".join(e["delta"] for e in events if e["type"] == "response.output_text.delta")
        return _answer(text, events[-1]["response"]["usage"])


def _turn(turn: Turn) -> list[Json]:
    arguments = msgspec.json.encode(turn.arguments).decode()
    call_id = turn.call_id
    return [
        {"type": "message", "role": "assistant", "content": [_text(turn.remark)]},
        {"type": "function_call", "call_id": call_id, "name": turn.tool, "arguments": arguments},
        {"type": "function_call_output", "call_id": call_id, "output": turn.result},
    ]


def _text(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}


def _item(status: str, content: list[Json]) -> Json:
    return {
        "id": _ITEM_ID,
        "type": "message",
        "role": "assistant",
        "status": status,
        "content": content,
    }


def _response(status: str, output: list[Json], usage: object) -> Json:
    return {
        "id": "resp_bench000000000000000000",
        "object": "response",
        "created_at": 1_750_000_000,
        "status": status,
        "error": None,
        "incomplete_details": None,
        "model": "gpt-4o-2024-08-06",
        "service_tier": "default",
        "output": output,
        "usage": usage,
    }


def _answer(text: str, usage: Any) -> Answer:
    return Answer(text, usage["input_tokens"], usage["output_tokens"])
