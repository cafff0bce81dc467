"""One run's events, in order.

A report is sent in the background, so it neither delays a result nor hides one. A check waits for
the reports before it, since they can spend a budget or halt the run.
"""

import asyncio
from contextlib import AbstractContextManager
from typing import Any

from openbox_core.contracts.events import EventEnvelope, EventType
from openbox_core.contracts.results import EvaluationResult, Verdict

from haltwire.adapters.agent_rt.openbox.channel import Channel, halt_in
from haltwire.adapters.agent_rt.openbox.payloads import described
from haltwire.adapters.agent_rt.runs import RunState

MODEL_CALL = "llm_call"


class Sender:
    def __init__(self, channel: Channel, run: RunState) -> None:
        self.channel = channel
        self.run = run
        self.has_objection = False
        """Whether the server has said anything but `allow` of an activity's end."""
        self.unjudged_tools: set[str] = set()
        """Those whose results got no verdict, or a block that the server may not remember."""
        self._reports: set[asyncio.Task[None]] = set()

    async def check(self, kind: EventType, *activity: str, **fields: Any) -> EvaluationResult:
        return await self.channel.gate(self.channel.event(self.run, kind, *activity, **fields))

    def report(self, kind: EventType, *activity: str, **fields: Any) -> None:
        event = self.channel.event(self.run, kind, *activity, **fields)
        self._reports.add(task := asyncio.create_task(self._send(event)))
        task.add_done_callback(self._reports.discard)

    async def sent(self) -> None:
        if self._reports:
            await asyncio.wait(self._reports)

    async def caught_up(self) -> None:
        """Before a check."""
        await self.sent()
        self.run.raise_if_halted()

    async def _send(self, event: EventEnvelope) -> None:
        verdict = await self.channel.telemetry(event)
        if event.activity_type not in (None, MODEL_CALL) and "result" in event.payload:
            if not verdict or verdict.verdict is Verdict.BLOCK:
                self.unjudged_tools.add(str(event.activity_type))
        if verdict:
            self.has_objection |= bool(event.activity_id) and verdict.verdict is not Verdict.ALLOW
            if halt := halt_in(verdict):
                self.run.latch(halt)


class Activity:
    """It is completed only if it was started."""

    def __init__(self, sender: Sender, id: str, type: str, is_reported: bool) -> None:
        self._sender = sender
        self._names = id, type
        self._is_reported = is_reported
        self._is_started = False

    async def start(self, input: list[object], **fields: Any) -> EvaluationResult:
        await self._sender.caught_up()
        self._is_started = True
        kind = EventType.ACTIVITY_STARTED
        return await self._sender.check(kind, *self._names, activity_input=input, **fields)

    def complete(self, error: BaseException | None, **fields: Any) -> None:
        sender, kind = self._sender, EventType.ACTIVITY_COMPLETED
        store = sender.channel.runtime.context_store
        store.clear_activity_aborted(sender.run.workflow_id, self._names[0])
        if self._is_started and self._is_reported:
            sender.report(kind, *self._names, error=described(error), **fields)
        elif fields.get("result") is not None and self._names[1] != MODEL_CALL:
            sender.unjudged_tools.add(self._names[1])

    def bound(self) -> AbstractContextManager[object]:
        return self._sender.channel.activity_scope(self._sender.run, *self._names)
