"""A client's side of each model wire format: write a request, and read its reply."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import json

from bench.traffic.conversation import Conversation, Json, Tool, Turn
from bench.traffic.script import answer_parts


class Answer(NamedTuple):
    content: object
    input_tokens: int
    output_tokens: int


class Format:
    """Chat completions, from which the others differ. Readers raise on a broken or cut reply."""

    path = "/v1/chat/completions"
    model = "gpt-4o"
    limit_field = "max_tokens"
    usage_fields = "prompt_tokens", "completion_tokens"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def request(self, conversation: Conversation, stream: bool) -> Json:
        """Its fields, apart from the model and the output limit."""
        system = {"role": "system", "content": conversation.system}
        request: Json = {"messages": [system, *self._history(conversation)]}
        usage = {"stream_options": {"include_usage": True}} if stream else {}
        return request | self._options(conversation, stream) | usage

    def expected(self, parts: int) -> tuple[object, int]:
        """The content and the output tokens of the mock's answer."""
        return "".join(answer_parts(parts)), parts

    def read_reply(self, reply: Any) -> Answer:
        return self._answer(reply["choices"][0]["message"]["content"], reply["usage"])

    def read_stream(self, stream: bytes) -> Answer:
        chunks = _events(stream.rstrip().removesuffix(b"data: [DONE]"))
        if not stream.rstrip().endswith(b"[DONE]"):
            raise ValueError("the stream does not end with [DONE]")
        deltas = (choice["delta"] for chunk in chunks for choice in chunk["choices"])
        text = "".join(delta.get("content") or "" for delta in deltas)
        return self._answer(text, chunks[-1]["usage"])

    def _history(self, conversation: Conversation) -> Iterator[Json]:
        if conversation.task:
            yield {"role": "user", "content": conversation.task}
        for turn in conversation.turns:
            yield from self._turn(turn)
        yield {"role": "user", "content": conversation.question}

    def _options(self, conversation: Conversation, stream: bool) -> Json:
        options = {"tools": [*map(self._tool, conversation.tools)], "stream": stream}
        return {name: value for name, value in options.items() if value}

    def _turn(self, turn: Turn) -> Iterator[Json]:
        call = {"id": turn.call_id, "type": "function", "function": _call(turn)}
        yield {"role": "assistant", "content": turn.remark, "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": turn.call_id, "content": turn.result}

    def _tool(self, tool: Tool) -> Json:
        return {"type": "function", "function": _function(tool, "parameters")}

    def _answer(self, text: str, usage: Any) -> Answer:
        return Answer(text, *(usage[field] for field in self.usage_fields))


class Responses(Format):
    path = "/v1/responses"
    limit_field = "max_output_tokens"
    usage_fields = "input_tokens", "output_tokens"

    def request(self, conversation: Conversation, stream: bool) -> Json:
        request = {"instructions": conversation.system, "input": [*self._history(conversation)]}
        return {**request, "store": False, **self._options(conversation, stream)}

    def read_reply(self, reply: Any) -> Answer:
        return self._answer(reply["output"][0]["content"][0]["text"], reply["usage"])

    def read_stream(self, stream: bytes) -> Answer:
        events = _events(stream, ending="response.completed")
        text = "".join(e["delta"] for e in events if e["type"] == "response.output_text.delta")
        return self._answer(text, events[-1]["response"]["usage"])

    def _turn(self, turn: Turn) -> Iterator[Json]:
        remark = {"type": "output_text", "text": turn.remark, "annotations": []}
        yield {"type": "message", "role": "assistant", "content": [remark]}
        yield {"type": "function_call", "call_id": turn.call_id, **_call(turn)}
        yield {"type": "function_call_output", "call_id": turn.call_id, "output": turn.result}

    def _tool(self, tool: Tool) -> Json:
        return {"type": "function", **_function(tool, "parameters")}


class Messages(Format):
    path = "/v1/messages"
    model = "claude-sonnet-4-6"
    usage_fields = "input_tokens", "output_tokens"

    def headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key, "anthropic-version": "2023-06-01"}

    def request(self, conversation: Conversation, stream: bool) -> Json:
        cached = {
            "type": "text",
            "text": conversation.system,
            "cache_control": {"type": "ephemeral"},
        }
        system = [cached] if conversation.tools else conversation.system
        request: Json = {"system": system, "messages": [*self._history(conversation)]}
        return request | self._options(conversation, stream)

    def read_reply(self, reply: Any) -> Answer:
        return self._answer(reply["content"][0]["text"], reply["usage"])

    def read_stream(self, stream: bytes) -> Answer:
        events = _events(stream, ending="message_stop")
        text = "".join(e["delta"]["text"] for e in events if e["type"] == "content_block_delta")
        return self._answer(text, events[0]["message"]["usage"] | events[-2]["usage"])

    def _turn(self, turn: Turn) -> Iterator[Json]:
        call = {"type": "tool_use", "id": turn.call_id, "name": turn.tool, "input": turn.arguments}
        result = {"type": "tool_result", "tool_use_id": turn.call_id, "content": turn.result}
        yield {"role": "assistant", "content": [{"type": "text", "text": turn.remark}, call]}
        yield {"role": "user", "content": [result]}

    def _tool(self, tool: Tool) -> Json:
        return _function(tool, "input_schema")


class Embeddings(Format):
    path = "/v1/embeddings"
    model = "text-embedding-3-small"
    limit_field = ""

    def request(self, conversation: Conversation, stream: bool) -> Json:
        turns = (f"{turn.remark}{turn.arguments}{turn.result}" for turn in conversation.turns)
        return {"input": [conversation.system, *turns, conversation.question]}

    def expected(self, parts: int) -> tuple[object, int]:
        return [0.6, 0.8], 0

    def read_reply(self, reply: Any) -> Answer:
        return Answer(reply["data"][0]["embedding"], reply["usage"]["prompt_tokens"], 0)


def _call(turn: Turn) -> Json:
    return {"name": turn.tool, "arguments": json.encode(turn.arguments).decode()}


def _function(tool: Tool, schema_field: str) -> Json:
    return {"name": tool.name, "description": tool.description, schema_field: tool.schema}


def _events(stream: bytes, ending: str = "") -> list[Any]:
    events = [json.decode(line[5:]) for line in stream.splitlines() if line.startswith(b"data:")]
    if ending and events[-1]["type"] != ending:
        raise ValueError(f"the stream does not end with {ending}")
    return events


CHAT, MESSAGES, RESPONSES, EMBEDDINGS = Format(), Messages(), Responses(), Embeddings()
