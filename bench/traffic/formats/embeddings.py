"""OpenAI's Embeddings format. The mock's one vector is the bytes of its answer."""

from typing import Any

from bench.traffic.conversation import Conversation, Json
from bench.traffic.formats.chat import Chat
from bench.traffic.formats.format import Answer


class Embeddings(Chat):
    path = "/v1/embeddings"
    model = "text-embedding-3-small"
    limit_field = ""

    def request(self, conversation: Conversation, stream: bool) -> Json:
        turns = (f"{turn.remark}{turn.arguments}{turn.result}" for turn in conversation.turns)
        return {"input": [conversation.system, *turns, conversation.question]}

    def reply(self, parts: list[str], input_tokens: int) -> Json:
        vector = {"object": "embedding", "index": 0, "embedding": list("".join(parts).encode())}
        usage = {"prompt_tokens": input_tokens, "total_tokens": input_tokens}
        return {"object": "list", "model": self.model, "data": [vector], "usage": usage}

    def read_reply(self, reply: Any) -> Answer:
        text = bytes(reply["data"][0]["embedding"]).decode()
        return Answer(text, reply["usage"]["prompt_tokens"], None)
