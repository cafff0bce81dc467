"""Calls in replies that the provider stores.

A request that continues such a reply brings results without their calls, and owes the provider an
answer even to a call that its client was never shown.
"""

import asyncio
from collections.abc import Iterable, Sequence
from hashlib import sha256

from msgspec import json
from msgspec.structs import replace

from haltwire.dialects.call import Call
from haltwire.dialects.gates import Block, Decision, ToolCall
from haltwire.kernel.gating import Keep, KeptCalls
from haltwire.kernel.periods import MICROS_PER_DAY
from haltwire.kernel.redaction import mask_secrets
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.referee import Case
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


async def recall_each(case: Case, call_ids: Iterable[str]) -> list[ToolCall]:
    """For a request that refers to stored items one by one, or answers an older reply."""
    found = await case.store.read(KEPT_CALLS.load, {_id(case, f"call {id}") for id in call_ids})
    return [call for kept in found for call, _ in json.decode(kept.calls_json, type=Kept)]


async def remember(
    case: Case,
    call: Call,
    response_id: str,
    calls: Sequence[ToolCall],
    decisions: Sequence[Decision],
) -> None:
    names = [call.conversation, response_id if call.is_stored and calls else ""]
    kept = await off_loop(len(json.encode(calls)), _as_kept, calls, decisions)
    by_name = dict.fromkeys(filter(None, names), kept)
    by_name |= {f"call {each.id}": [(each, "")] for each, why_not in kept if not why_not}
    expires_us = case.store.clock() + KEPT_US
    records = (
        KeptCalls(_id(case, name), case.run_id, json.encode(some).decode(), expires_us)
        for name, some in by_name.items()
    )
    await asyncio.gather(*(case.store.submit(Keep(case.run_id, record)) for record in records))


def _as_kept(calls: Sequence[ToolCall], decisions: Sequence[Decision]) -> Kept:
    return [
        (
            replace(each, arguments=mask_secrets(each.arguments)),
            decision.reason if isinstance(decision, Block) else "",
        )
        for each, decision in zip(calls, decisions, strict=True)
    ]


def _id(case: Case, name: str) -> str:
    return sha256(f"{case.visitor.caller.key} {name}".encode(errors="replace")).hexdigest()
