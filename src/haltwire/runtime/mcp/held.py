"""Results whose client stopped waiting for a person, kept so that the tool need not run again.

They are in the ledger, already masked, each in an `Envelope` that the identical call opens.
"""

from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from haltwire.dialects.mcp.messages import Message, read_reply
from haltwire.kernel.approvals import Collect
from haltwire.kernel.checking import Checked
from haltwire.kernel.errors import Refused
from haltwire.kernel.gating import HeldReply, Keep, Release
from haltwire.kernel.verdicts import Effect, Verdict
from haltwire.runtime.actions import Arguments
from haltwire.runtime.envelopes import Envelope
from haltwire.runtime.interrupts import Interrupted
from haltwire.runtime.mcp.visit import Denied, Visit
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.referee import Case
from haltwire.store.tables import HELD_REPLIES


class Held(Struct):
    """A stored format."""

    id: str
    approval_id: str
    answer: bytes


async def clear(visit: Visit, digest: str, checked: Checked, answer: Message) -> None:
    """Return if the client may see this answer. `digest` is that of its call."""
    try:
        await visit.clear(checked)
    except Denied:
        raise
    except (Refused, Interrupted):
        if not visit.message.method.startswith("tasks/"):  # A server keeps a task's result itself.
            await _keep(visit, digest, checked.call_id, answer)
        raise


async def is_possible(visit: Visit) -> bool:
    """Under any other rules, a call is spared the search."""
    if not visit.visitor.registry.bears_on_models:
        return False
    try:
        rules = await visit.ask(Case.rules)
    except Refused as refused:
        if refused.code != "unknown_policy":
            raise
        return False  # The call goes on, to be blocked on record.
    return any(bundle.judges_results for bundle in rules.bundles)


async def find(visit: Visit, arguments: Arguments) -> Held | None:
    """The oldest result that is kept for this call. Up to 0.3.0, no call's digest was keyed."""
    bare = arguments.digest(visit.server.name, str(visit.message.param("name")))
    clauses = "WHERE run_id = ? AND request_hash = ? AND expires_us > ? ORDER BY expires_us LIMIT 1"
    for digest in (bare, visit.case().keyed(bare)) if arguments.has_secrets else (bare,):
        envelope = _envelope(visit, digest)
        whose = visit.run_id, envelope.request_hash, visit.store.clock()
        if found := await visit.store.read(HELD_REPLIES.select, clauses, *whose):
            await visit.identify()  # No call will be judged, which is what checks a key.
            return await off_loop(len(found[0].sealed), envelope.open, found[0].sealed, Held)
    return None


async def take(visit: Visit, held: Held) -> Message:
    """The answer, once a person lets it go. It is given once, and a denial drops it."""
    release = Release(visit.run_id, held.id, [])
    approval = await visit.store.submit(Collect(visit.run_id, held.approval_id))
    try:
        await visit.clear(Checked(approval.id, Verdict(Effect.APPROVE), approval))
    except Denied:
        await visit.store.submit(release)
        raise
    if (released := await visit.store.submit(release)) and released.why_not:
        raise Refused("blocked_by_policy", released.why_not)
    return replace(read_reply(held.answer) or Message(), id=visit.message.id)


async def _keep(visit: Visit, digest: str, approval_id: str, answer: Message) -> None:
    envelope, held = _envelope(visit, digest), Held(str(uuid4()), approval_id, answer.line())
    sealed = await off_loop(len(held.answer), envelope.seal, held)
    expires_us = visit.case().latest_use_us()
    record = HeldReply(held.id, visit.run_id, envelope.request_hash, expires_us, sealed)
    await visit.store.submit(Keep(visit.run_id, record))


def _envelope(visit: Visit, digest: str) -> Envelope:
    family = "stateless" if visit.message.is_stateless else "handshake"
    return Envelope.of(bytes.fromhex(digest), visit.visitor.caller.name, visit.run_id, family)
