"""Usage that is reported after the fact, through the entry point that every such door uses."""

import asyncio
from decimal import Decimal

import pytest

from haltwire.kernel.errors import Refused
from haltwire.kernel.pricing import Usage
from haltwire.runtime.access import AGENTS
from haltwire.runtime.metering import MAX_COUNT, Report, charge_of
from tests.support.databases import on_sqlite
from tests.support.wires import CHAT

CENT = Usage(output=1000)


async def report(client, run, id, usage=CENT, model=CHAT.model, **more):
    visitor = await client.governor.access.identify(client.headers, AGENTS)
    said = Report(source="test", id=id, usage=usage, model=model, **more)
    return await client.governor.store.submit(charge_of(client.governor, visitor, run, said))


async def test_a_report_is_charged_once_to_the_family_however_often_it_comes(start):
    one, other = await start(), await start()
    parent = await one.new_run(dollars=0.02)
    child = (await one.post("/v1/runs", parentId=parent)).json["id"]

    answers = await asyncio.gather(*(report(daemon, child, "a") for daemon in [one, other] * 4))
    last = await report(one, child, "b")

    assert sum(answer.charge is not None for answer in answers) == 1
    assert (last.obstacle.run_id, last.obstacle.reason) == (parent, "dollar_budget_exceeded")
    usage = await one.usage(parent)
    assert (usage["dollars"], usage["loops"]) == (Decimal("0.02"), 2)
    assert [row["source"] for row in await one.ledger(child)] == ["test", "test"]


@on_sqlite
async def test_a_run_is_halted_by_one_call_too_many_and_still_charged_afterwards(haltwire):
    run = await haltwire.new_run(loops=2)

    answers = [await report(haltwire, run, id) for id in "abcd"]

    reasons = [answer.obstacle and answer.obstacle.reason for answer in answers]
    assert reasons == [None, None, "loop_budget_exceeded", "loop_budget_exceeded"]
    assert (await haltwire.usage(run))["dollars"] == Decimal("0.04")


@on_sqlite
async def test_reported_spend_counts_against_the_keys_day(start):
    haltwire = await start(HALTWIRE_DAILY_DOLLARS="0.01")

    await report(haltwire, "one", "a")

    assert (await haltwire.call(CHAT, "another")).code == "daily_budget_exceeded"


@on_sqlite
async def test_a_model_with_no_price_is_not_free(haltwire):
    await report(haltwire, "run", "a", model="mystery")
    await report(haltwire, "run", "b", model="mystery", requested_model=CHAT.model)
    await report(haltwire, "run", "c", model="llama3", provider="ollama")

    rows = [(r["dollars"], r["priced"], r["estimated"]) for r in await haltwire.ledger("run")]
    assert rows == [
        (Decimal("0.075"), False, True),
        (Decimal("0.01"), True, False),
        (0, True, False),
    ]


@on_sqlite
async def test_a_key_can_neither_charge_nor_hide_anothers_calls(haltwire):
    ours, theirs = await haltwire.new_key("ours"), await haltwire.new_key("theirs")
    await report(theirs, "theirs", "a", response_id="r" * 30)

    assert (await report(ours, "ours", "a", response_id="r" * 30)).charge
    with pytest.raises(Refused, match="not this key's"):
        await report(ours, "theirs", "b")


@on_sqlite
async def test_a_short_response_id_that_repeats_does_not_hide_another_call(haltwire):
    for id, tokens in ("a", 1), ("b", 2), ("c", 2):
        await report(haltwire, "run", id, Usage(output=tokens), response_id="chatcmpl-7")

    assert [row["completionTokens"] for row in await haltwire.ledger("run")] == [1, 2]


@on_sqlite
async def test_reports_cannot_overflow_the_books(start):
    haltwire = await start({"dear": {"inputPerM": 0, "outputPerM": 100_000}})
    await report(haltwire, "run", "a", Usage(output=MAX_COUNT), "dear")

    for usage in Usage(output=1), Usage(input=-1), Usage(input=MAX_COUNT + 1):
        with pytest.raises(Refused):
            await report(haltwire, "run", "b", usage, "dear")
