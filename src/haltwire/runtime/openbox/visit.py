"""One request of an OpenBox client: who sent it, and which run it is about."""

from collections.abc import Awaitable, Callable, Mapping
from hashlib import sha256
from typing import TypedDict, TypeVar
from uuid import UUID

from msgspec import json

from haltwire.kernel.announcing import Attend
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import Command
from haltwire.kernel.errors import Stale
from haltwire.kernel.lifecycle import OpenRun
from haltwire.kernel.registry import Registry
from haltwire.kernel.standing import Obstacle
from haltwire.kernel.verdicts import Door
from haltwire.runtime.access import AGENTS, Visitor
from haltwire.runtime.governor import Governor
from haltwire.runtime.openbox.habits import habits_of
from haltwire.runtime.openbox.reading import label
from haltwire.runtime.referee import Case
from haltwire.wire.openbox import Event, Poll

Result = TypeVar("Result")

LABELS = ("workflow_id", "run_id", "session_id", "multi_agent_session_id")


class About(TypedDict):
    """What every command on an activity is given."""

    run_id: str
    caller: Caller
    registry: Registry
    activity_id: str


class Visit:
    def __init__(
        self, governor: Governor, headers: Mapping[str, str], visitor: Visitor, ids: Event | Poll
    ) -> None:
        self.governor = governor
        self.visitor = visitor
        self.habits = habits_of(headers)
        self._headers = headers
        self.activity_id = ids.activity_id or ""
        # Clients choose their ids, so each key has a space of its own.
        digest = sha256(json.encode((visitor.caller.name, ids.workflow_id, ids.run_id))).digest()
        self.run_id = str(UUID(bytes=digest[:16], version=5))

    @property
    def about(self) -> About:
        caller, registry = self.visitor.caller, self.visitor.registry
        return About(
            run_id=self.run_id, caller=caller, registry=registry, activity_id=self.activity_id
        )

    def opening(self, event: Event) -> OpenRun:
        labels = {name: text for name in LABELS if (text := label(getattr(event, name)))}
        return OpenRun(
            self.run_id,
            self.visitor.caller,
            self.visitor.registry,
            name=label(event.agent_name) or label(event.workflow_type),
            metadata_json=json.encode(labels).decode(),
        )

    async def attend(self, event: Event) -> Obstacle | None:
        """Open the run if it is new, and give what keeps it from going on."""
        return await self.submit(lambda: Attend(self.opening(event)))

    async def open_run(self, event: Event) -> None:
        if not await self.governor.referee.family(self.run_id):
            await self.attend(event)

    def case(self) -> Case:
        return self.governor.referee.case(self.visitor, self.run_id, Door.OPENBOX)

    async def ask(self, question: Callable[[Case], Awaitable[Result]]) -> Result:
        """Ask again, as whoever the caller then is, if keys or policies change meanwhile."""
        while True:
            try:
                return await question(self.case())
            except Stale:
                identify = self.governor.access.identify
                self.visitor = await identify(self._headers, AGENTS, checks_signature=True)

    async def submit(self, command: Callable[[], Command[Result]]) -> Result:
        return await self.ask(lambda case: case.store.submit(command()))
