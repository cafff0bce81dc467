"""Bedrock's Converse format, which only a provider speaks."""

from bench.traffic.conversation import Json
from haltwire.testing.converse import STREAM_TYPE, event


class Converse:
    model = "bedrock/us.anthropic.claude-sonnet-4-6"
    stream_type = STREAM_TYPE

    def reply(self, parts: list[str], input_tokens: int) -> Json:
        message = {"role": "assistant", "content": [{"text": "".join(parts)}]}
        usage = {"inputTokens": input_tokens, "outputTokens": len(parts)}
        return {"output": {"message": message}, "stopReason": "end_turn", "usage": usage}

    def stream(self, parts: list[str], input_tokens: int, usage_asked: bool) -> list[bytes]:
        closing = (
            event("contentBlockStop", contentBlockIndex=0),
            event("messageStop", stopReason="end_turn"),
            event("metadata", usage=self.reply(parts, input_tokens)["usage"]),
        )
        deltas = (event("contentBlockDelta", contentBlockIndex=0, delta={"text": p}) for p in parts)
        return [event("messageStart", role="assistant"), *deltas, b"".join(closing)]
