"""OpenAI's Chat Completions format."""

from typing import Any

import msgspec

from bench.traffic.conversation import Conversation, Json, Turn
from bench.traffic.formats.format import EVENT_STREAM, Answer

_IDENTITY = {
    "id": "chatcmpl-bench00000000000000000000000",
    "created": 1_750_000_000,
    "model": "gpt-4o-2024-08-06",
    "service_tier": "default",
    "system_fingerprint": "fp_0000000000",
}


class Chat:
    path = "/v1/chat/completions"
    model = "gpt-4o"
    stream_type = EVENT_STREAM
    limit_field = "max_tokens"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def request(self, conversation: Conversation, stream: bool) -> Json:
        messages: list[Json] = [{"role": "system", "content": conversation.system}]
        if conversation.task:
            messages.append({"role": "user", "content": conversation.task})
        for turn in conversation.turns:
            messages += _turn(turn)
        messages.append({"role": "user", "content": conversation.question})
        request: Json = {"messages": messages}
        if conversation.tools:
            functions = [
                {"name": tool.name, "description": tool.description, "parameters": tool.schema}
                for tool in conversation.tools
            ]
            request["tools"] = [{"type": "function", "function": each} for each in functions]
        if stream:
            request |= {"stream": True, "stream_options": {"include_usage": True}}
        return request

    def reply(self, parts: list[str], input_tokens: int) -> Json:
        message = {"role": "assistant", "content": "".join(parts), "refusal": None}
        return {
            **_IDENTITY,
            "object": "chat.completion",
            "choices": [_choice("stop", message=message)],
            "usage": _usage(input_tokens, len(parts)),
        }

    def stream(self, parts: list[str], input_tokens: int, usage_asked: bool) -> list[bytes]:
        def event(choices: list[Json], usage: Json | None = None) -> bytes:
            chunk: Json = {**_IDENTITY, "object": "chat.completion.chunk", "choices": choices}
            if usage_asked:
                chunk["usage"] = usage
            return b"data: %b\n\n" % msgspec.json.encode(chunk)

        closing = event([_choice("stop", delta={})])
        if usage_asked:
            closing += event([], _usage(input_tokens, len(parts)))
        return [
            event([_choice(None, delta={"role": "assistant", "content": ""})]),
            *(event([_choice(None, delta={"content": part})]) for part in parts),
            closing + b"data: [DONE]\n\n",
        ]

    def read_reply(self, reply: Any) -> Answer:
        return _answer(reply["choices"][0]["message"]["content"], reply["usage"])

    def read_stream(self, payloads: list[bytes]) -> Answer:
        if payloads[-1] != b"[DONE]":
            raise ValueError("the stream does not end with [DONE]")
        chunks = [msgspec.json.decode(payload) for payload in payloads[:-1]]
        deltas = (choice["delta"] for chunk in chunks for choice in chunk["choices"])
        return _answer("".join(delta.get("content") or "" for delta in deltas), chunks[-1]["usage"])


def _turn(turn: Turn) -> list[Json]:
    function = {"name": turn.tool, "arguments": msgspec.json.encode(turn.arguments).decode()}
    call = {"id": turn.call_id, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": turn.remark, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": turn.call_id, "content": turn.result},
    ]


def _choice(finish_reason: str | None, **content: object) -> Json:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _usage(input_tokens: int, output_tokens: int) -> Json:
    return {
        "prompt_tokens": input_tokens,
        "completion_tokens": output_tokens,
        "total_tokens": input_tokens + output_tokens,
        "prompt_tokens_details": {"cached_tokens": 0, "audio_tokens": 0},
        "completion_tokens_details": {"reasoning_tokens": 0, "audio_tokens": 0},
    }


def _answer(text: str, usage: Any) -> Answer:
    return Answer(text, usage["prompt_tokens"], usage["completion_tokens"])
