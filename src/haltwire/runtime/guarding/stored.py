"""Calls in replies that the provider stores.

A request that continues such a reply brings results without their calls, and owes the provider an
answer even to a call that its client was never shown.
"""

from collections.abc import Sequence
from hashlib import sha256

from msgspec import json
from msgspec.structs import replace

from haltwire.dialects.call import Call
from haltwire.dialects.gates import Block, Decision, ToolCall
from haltwire.kernel.gating import Keep, KeptCalls
from haltwire.kernel.periods import MICROS_PER_DAY
from haltwire.kernel.redaction import mask_secrets
from haltwire.runtime.referee import Case, off_loop
from haltwire.store.tables import KEPT_CALLS

KEPT_US = 30 * MICROS_PER_DAY
"""As long as OpenAI stores a reply."""

Kept = list[tuple[ToolCall, str]]
"""Each call, and why it was blocked if it was."""


async def recall(case: Case, name: str) -> Kept:
    """The calls of the reply with this id, or of the last one in the conversation."""
    if not name:
        return []
    kept = await case.store.read(KEPT_CALLS.get, _id(case, name))
    return json.decode(kept.calls_json, type=Kept) if kept else []


async def remember(
    case: Case,
    call: Call,
    response_id: str,
    calls: Sequence[ToolCall],
    decisions: Sequence[Decision],
) -> None:
    names = [call.conversation, response_id if call.is_stored and calls else ""]
    size = len(json.encode(calls))
    calls_json = await off_loop(size, _as_kept, calls, decisions)
    for name in filter(None, names):
        record = KeptCalls(_id(case, name), case.run_id, calls_json, case.store.clock() + KEPT_US)
        await case.store.submit(Keep(case.run_id, record))


def _as_kept(calls: Sequence[ToolCall], decisions: Sequence[Decision]) -> str:
    kept = [
        (
            replace(each, arguments=mask_secrets(each.arguments)),
            decision.reason if isinstance(decision, Block) else "",
        )
        for each, decision in zip(calls, decisions, strict=True)
    ]
    return json.encode(kept).decode()


def _id(case: Case, name: str) -> str:
    return sha256(f"{case.visitor.caller.key} {name}".encode(errors="replace")).hexdigest()
