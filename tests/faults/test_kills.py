"""kill -9: what the provider may have billed is never forgotten."""

import asyncio

from haltwire.testing import Reply
from tests.faults.checks import balanced
from tests.faults.load import callers, slow_call
from tests.support.client import until
from tests.support.wires import CHAT


async def test_dead_holds_count_until_found_and_are_then_charged_in_full(launch, provider, ledger):
    provider.script = Reply(output_tokens=5, delay_s=0.1, gap_s=0.02)
    first = await launch()
    busy, tight = await first.new_run(dollars=50), await first.new_run(dollars=0.011)
    async with callers(first, busy) as statuses:
        await until(lambda: statuses[200] > 24)
        doomed = [await slow_call(first, provider, run) for run in (busy, tight)]
        first.daemon.kill()
    await asyncio.gather(*doomed, return_exceptions=True)

    second = await launch()
    refused = await second.call(CHAT, tight, prompt="after the restart")

    assert (refused.status, refused.code) == (402, "dollar_budget_exceeded")
    assert not any(b"after the restart" in call.body for call in provider.calls)
    await balanced(ledger)
    entries = await second.ledger(busy) + await second.ledger(tight)
    lost = [entry for entry in entries if entry["outcome"] == "lost"]
    assert {entry["runId"] for entry in lost} == {busy, tight}
    assert all(entry["estimated"] and entry["dollars"] == entry["heldDollars"] for entry in lost)
    assert sum(entry["dollars"] for entry in entries) >= provider.bill
