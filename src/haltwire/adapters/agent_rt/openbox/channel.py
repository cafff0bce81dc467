"""The way to an OpenBox server. Identity, signing and polling are all `openbox_core`'s."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import MappingProxyType
from typing import NoReturn

from openbox_core.adapters.base import CoreAdapter
from openbox_core.approvals import ApprovalPoller
from openbox_core.context import ContextStore, activity_scope
from openbox_core.contracts.context import ActivityContext
from openbox_core.contracts.events import EventEnvelope, EventType
from openbox_core.contracts.results import EvaluationResult, Verdict
from openbox_core.errors import GovernanceHaltError, OpenBoxError
from openbox_core.runtime import OpenBoxRuntime

from haltwire.adapters.agent_rt.openbox.maskings import Maskings
from haltwire.adapters.agent_rt.openbox.options import OpenBoxAgentRTOptions, log
from haltwire.adapters.agent_rt.runs import RunState, current_run


class Channel:
    def __init__(self, options: OpenBoxAgentRTOptions, runtime: OpenBoxRuntime | None) -> None:
        self.options = options
        self.runtime = runtime or _runtime(options)
        self.maskings = Maskings()
        self._agent_name = options.agent_name or self.runtime.config.agent_name

    async def gate(self, event: EventEnvelope) -> EvaluationResult:
        """Send an event and enforce the verdict, which can mean waiting for a person."""
        return await self.runtime.aevaluate_lifecycle(event)

    async def telemetry(self, event: EventEnvelope) -> EvaluationResult | None:
        """Send an event and enforce nothing. It never raises, and gives None if that failed."""
        try:
            verdict = await self.runtime.gate.aevaluate(event)
        except Exception as error:
            cause = type(error).__name__  # Its text could quote the event.
        else:
            if not verdict.fallback_used:
                return verdict
            cause = "no answer"
        log.warning("The event %s was lost (%s).", event.event_type.value, cause)
        return None

    def identity(self, run: RunState) -> dict[str, str]:
        """The fields that every event of this run has."""
        labels = {"session_id": self.options.session_id, "agent_name": self._agent_name}
        return {
            "workflow_id": run.workflow_id,
            "run_id": run.run_id,
            "workflow_type": self._agent_name or "AgentRTRun",
            "task_queue": self.options.task_queue,
            **{name: text for name, text in labels.items() if text},
        }

    def event(
        self,
        run: RunState,
        kind: EventType,
        activity_id: str | None = None,
        activity_type: str | None = None,
        **fields: object,
    ) -> EventEnvelope:
        given = {name: value for name, value in fields.items() if value is not None}
        payload = MappingProxyType(self.identity(run) | given)
        return EventEnvelope(kind, payload, activity_id=activity_id, activity_type=activity_type)

    @contextmanager
    def activity_scope(self, run: RunState, activity_id: str, activity_type: str) -> Iterator[None]:
        """Inside this, instrumented I/O belongs to that activity."""
        context = ActivityContext(
            **self.identity(run),  # type: ignore[arg-type]
            activity_id=activity_id,
            activity_type=activity_type,
        )
        with activity_scope(context, store=self.runtime.context_store):
            yield


def halt_in(verdict: EvaluationResult) -> GovernanceHaltError | None:
    is_halt = verdict.verdict is Verdict.HALT
    return GovernanceHaltError(verdict.reason or "The server halted this run.") if is_halt else None


class _Latching(CoreAdapter):
    """A halt on a piece of I/O is remembered, though the tool or its registry may swallow it."""

    name = "agentrt"

    def raise_hook_blocked(self, result: EvaluationResult) -> NoReturn:
        try:
            super().raise_hook_blocked(result)
        except OpenBoxError as error:
            if run := current_run():
                run.latch(error)
            raise

    def on_completed_hook_result(
        self, result: EvaluationResult, context: ActivityContext | None = None
    ) -> None:
        if (halt := halt_in(result)) and (run := current_run()):
            run.latch(halt)


def _runtime(options: OpenBoxAgentRTOptions) -> OpenBoxRuntime:
    runtime = OpenBoxRuntime(options.config(), context_store=ContextStore())
    poller = ApprovalPoller(
        runtime.client,
        poll_interval_seconds=options.poll_s,
        max_wait_seconds=options.approval_max_wait_seconds,
    )
    runtime.adapter = _Latching(poller)
    return runtime
