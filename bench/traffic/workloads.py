"""The workloads: each size of request on each route."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from bench.traffic.conversation import Conversation, Json, agent_session, short_question
from bench.traffic.formats import CHAT, EMBEDDINGS, MESSAGES, RESPONSES, Format
from bench.traffic.script import Pace


@dataclass(frozen=True)
class Workload:
    name: str
    conversation: Callable[[], Conversation]
    connections: int = 1
    """With one, calls are a moment apart, as an agent's are."""
    format: Format = CHAT
    pace: Pace | None = None
    """The reply is streamed at this pace; without one it comes whole."""
    output_limit: int | None = 1024
    foreign_model: str = ""
    """A model of another format, so that the call must be translated."""
    masked: bool = False
    """Whether the mock must find `script.SIGNATURE` masked."""

    @property
    def alone(self) -> "Workload":
        return replace(self, connections=1)

    def on(self, route: str) -> "Workload":
        wire, foreign_model = ROUTES[route]
        name = self.name if route == "chat" else f"{route}-{self.name}"
        return replace(self, name=name, format=wire, foreign_model=foreign_model)

    def body(self, model_prefix: str = "") -> bytes:
        conversation = self.conversation()
        if self.pace:
            question = f"{self.pace.instruction()} {conversation.question}"
            conversation = replace(conversation, question=question)
        request: Json = {"model": model_prefix + (self.foreign_model or self.format.model)}
        request |= self.format.request(conversation, stream=self.pace is not None)
        if self.output_limit and self.format.limit_field:
            request[self.format.limit_field] = self.output_limit
        return msgspec.json.encode(request)


ROUTES: dict[str, tuple[Format, str]] = {
    "chat": (CHAT, ""),
    "messages": (MESSAGES, ""),
    "responses": (RESPONSES, ""),
    "embeddings": (EMBEDDINGS, ""),
    "translated": (CHAT, MESSAGES.model),
    "messages-translated": (MESSAGES, CHAT.model),
    "bedrock": (CHAT, f"bedrock/us.anthropic.{MESSAGES.model}"),
}

SMALL = Workload("small", short_question, connections=32)
AGENT = Workload("agent", partial(agent_session, turn_count=51), connections=16)
HUGE = Workload("2mb", partial(agent_session, turn_count=537), connections=4)
STREAM = replace(SMALL, name="stream", pace=Pace(parts=200, gap_ms=5))
CROWD = replace(SMALL, name="crowd", connections=512)

SIZES = {"300 B": SMALL, "200 KB": AGENT, "2 MB": HUGE}
COMPARED = (SMALL, AGENT, STREAM, AGENT.on("translated"), STREAM.on("translated"))
"""Those that the peers are given too."""
WORKLOADS = {
    workload.name: workload
    for workload in (
        *(
            each.on(route)
            for route in ("chat", "messages", "responses", "translated", "messages-translated")
            for each in (SMALL, AGENT, HUGE, STREAM)
        ),
        CROWD,
        replace(AGENT, name="agent-no-limit", output_limit=None),
    )
}
