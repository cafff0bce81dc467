"""The workloads. To add one, add a line to `COMPARED` or `HALTWIRE_ONLY`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from bench.conversation import Conversation, Json, agent_session, short_question
from bench.formats import CHAT, MESSAGES, RESPONSES, Format
from bench.script import Pace


@dataclass(frozen=True)
class Workload:
    name: str
    format: Format
    conversation: Callable[[], Conversation]
    connections: int
    pace: Pace | None = None
    """The reply is streamed at this pace; without one it comes whole."""
    output_limit: int | None = 1024
    served_in: Format | None = None
    """The provider's format, if the call must be translated."""

    def body(self, model_prefix: str = "") -> bytes:
        conversation = self.conversation()
        if self.pace:
            question = f"{self.pace.instruction()} {conversation.question}"
            conversation = replace(conversation, question=question)
        request: Json = {"model": model_prefix + (self.served_in or self.format).model}
        request |= self.format.request(conversation, stream=self.pace is not None)
        if self.output_limit:
            request[self.format.limit_field] = self.output_limit
        return msgspec.json.encode(request)


SMALL = Workload("small", CHAT, short_question, connections=32)
AGENT = Workload("agent", CHAT, partial(agent_session, turn_count=51), connections=16)
STREAM = Workload("stream", CHAT, short_question, connections=32, pace=Pace(parts=200, gap_ms=5))

PLAIN = (SMALL, AGENT, STREAM)
COMPARED = (
    *PLAIN,
    replace(AGENT, name="translated-agent", served_in=MESSAGES),
    replace(STREAM, name="translated-stream", served_in=MESSAGES),
)
HALTWIRE_ONLY = (
    *(
        replace(workload, name=f"{other.name}-{workload.name}", format=other)
        for other in (MESSAGES, RESPONSES)
        for workload in PLAIN
    ),
    replace(AGENT, name="messages-translated-agent", format=MESSAGES, served_in=CHAT),
    replace(STREAM, name="messages-translated-stream", format=MESSAGES, served_in=CHAT),
    replace(SMALL, name="crowd", connections=512),
    Workload("2mb", CHAT, partial(agent_session, turn_count=537), connections=4),
    replace(AGENT, name="agent-no-limit", output_limit=None),
)
WORKLOADS = {workload.name: workload for workload in COMPARED + HALTWIRE_ONLY}
