"""What a program can do on its run, each written once for `Run` and `AsyncRun`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from msgspec import UNSET, Raw

from haltwire.sdk.errors import ApiError, Halted, Unreachable
from haltwire.sdk.permits import permit_for, ruling_on, tool_call
from haltwire.sdk.session import Session
from haltwire.wire import gate, memory
from haltwire.wire import runs as wire
from haltwire.wire.approvals import Approval


class Checkpoint(NamedTuple):
    name: str
    payload: dict[str, Any]
    step: int


async def step(session: Session) -> int:
    """Take one of the run's loops, and give its number. A model call takes one by itself."""
    await session.ready()
    try:
        return (await session.ask(wire.Step, "POST", session.path("/steps"))).step_index
    except Unreachable as outage:
        session.excuse(outage, "A step")
        return 0


async def approve(
    session: Session,
    tool: str,
    arguments: Mapping[str, object] | None = None,
    *,
    side_effect: str = "write",
    timeout: float | None = None,
) -> None:
    """Return once policy, and a person if it says so, allows this action. Else raise `Blocked`."""
    await permit_for(session, tool_call(tool, arguments, side_effect), timeout)


async def ask(
    session: Session,
    tool: str,
    arguments: Mapping[str, object] | None = None,
    *,
    side_effect: str = "write",
    always: bool = False,
    defaults: Sequence[str] = (),
) -> Approval | None:
    """`approve` without the wait. The action may go ahead on None, or on an approved answer.

    Asking again for the same action gives the same approval, and uses it up once it is approved.
    With `always`, a person is asked even where policy would not ask one. `defaults` names the
    arguments that the model did not give, so that a call which the proxy has seen counts once.
    """
    call = tool_call(tool, arguments, side_effect, defaults)
    call.always = always
    approval = (await ruling_on(session, call)).approval
    return None if approval is UNSET else approval


async def checkpoint(session: Session, name: str = "", payload: Mapping[str, Any] = {}) -> None:
    """Store plain data to go on from after a crash. A run that has stopped takes it too."""
    body = wire.NewCheckpoint(name, Raw(json.dumps(dict(payload), allow_nan=False)))
    await session.ask(wire.CheckpointSaved, "POST", session.path("/checkpoints"), body)


async def last_checkpoint(session: Session) -> Checkpoint | None:
    path = f"/v1/checkpoints/{quote(session.id, safe='')}"
    try:
        found = await session.ask(wire.Checkpoint, "GET", path)
    except ApiError as error:
        if error.status == 404:
            return None
        raise
    return Checkpoint(found.name, json.loads(bytes(found.payload)), found.step_index)


async def forget(session: Session, name: str) -> None:
    """Let `once` do the step of this name again."""
    await session.ask(gate.OnceStep, "DELETE", session.path("/once"), query={"name": name})


async def cancel(session: Session, reason: str = "") -> None:
    """Stop the run and those below it for good, and end their calls in flight."""
    session.latch(Halted(f"haltwire stopped run {session.id}: it was cancelled.", "cancelled"))
    await session.ask(wire.Run, "POST", session.path("/cancel"), wire.Reason(reason))


async def search_memory(
    session: Session, text: str = "", *, namespace: str = ""
) -> list[memory.MemoryEntry]:
    """The user's memory files; with `text`, those that hold it."""
    query = {"namespace": namespace, "q": text}
    return await session.ask(list[memory.MemoryEntry], "GET", "/v1/memory", query=query)


async def read_memory(session: Session, name: str, *, namespace: str = "") -> str:
    query = {"namespace": namespace, "name": name}
    return (await session.ask(memory.MemoryFile, "GET", "/v1/memory/entry", query=query)).content


async def facts(session: Session, *, namespace: str = "") -> dict[str, str]:
    """What any run has remembered in this namespace."""
    query = {"namespace": namespace}
    found = await session.ask(list[memory.Fact], "GET", "/v1/memory/facts", query=query)
    return {fact.key: fact.value for fact in found}


async def remember(session: Session, key: str, value: str, *, namespace: str = "") -> None:
    fact = memory.NewFact(key, namespace, value, session.id)
    await session.ask(memory.Fact, "PUT", "/v1/memory/facts", fact)
