"""A scripted reply, written out as AWS Bedrock's Converse does."""

import json
import struct
from collections.abc import Mapping
from zlib import crc32

from haltwire.testing.formats import Answer, Events, Json, pieces

STREAM_TYPE = "application/vnd.amazon.eventstream"


def converse(answer: Answer) -> Json:
    reply = answer.reply
    content: list[Json] = [{"text": answer.text}] if answer.has_text else []
    reason = "max_tokens" if answer.at_limit else "end_turn"
    for id, call in answer.calls:
        use = {"toolUseId": f"tooluse_{id}", "name": call.name, "input": dict(call.arguments)}
        content.append({"toolUse": use})
        reason = "tool_use"
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": reason,
        "usage": {
            "inputTokens": answer.input_tokens - reply.cache_read_tokens - reply.cache_write_tokens,
            "cacheReadInputTokens": reply.cache_read_tokens,
            "cacheWriteInputTokens": reply.cache_write_tokens,
            "outputTokens": len(answer.tokens),
            "totalTokens": answer.input_tokens + len(answer.tokens),
        },
        "metrics": {"latencyMs": 1},
    }


def converse_events(answer: Answer) -> Events:
    whole = converse(answer)
    yield event("messageStart", role="assistant"), 0
    for index, block in enumerate(whole["output"]["message"]["content"]):
        deltas: list[Json] = [{"text": token} for token in answer.tokens]
        if use := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": use["toolUseId"], "name": use["name"]}}
            yield event("contentBlockStart", contentBlockIndex=index, start=start), 0
            arguments = ["", *pieces(json.dumps(use["input"]) if use["input"] else "")]
            deltas = [{"toolUse": {"input": piece}} for piece in arguments]
        for delta in deltas:
            yield event("contentBlockDelta", contentBlockIndex=index, delta=delta), int(not use)
        yield event("contentBlockStop", contentBlockIndex=index), 0
    yield event("messageStop", stopReason=whole["stopReason"]), 0
    yield event("metadata", usage=whole["usage"], metrics=whole["metrics"]), 0


def event(kind: str, **fields: object) -> bytes:
    return frame({":message-type": "event", ":event-type": kind}, json.dumps(fields).encode())


def exception(kind: str, message: str) -> bytes:
    """A failure in mid-stream, such as `throttlingException`."""
    headers = {":message-type": "exception", ":exception-type": kind}
    return frame(headers, json.dumps({"message": message}).encode())


def frame(headers: Mapping[str, str], payload: bytes = b"") -> bytes:
    block = b""
    for name, value in {**headers, ":content-type": "application/json"}.items():
        key, text = name.encode(), value.encode()
        block += bytes([len(key)]) + key + struct.pack(">BH", 7, len(text)) + text
    lengths = struct.pack(">II", 16 + len(block) + len(payload), len(block))
    message = lengths + struct.pack(">I", crc32(lengths)) + block + payload
    return message + struct.pack(">I", crc32(message))
