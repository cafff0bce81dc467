"""Keys, and the daily and monthly budgets of keys and teams."""

import logging
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.support.books import connect
from tests.support.control import ask, events, open_run, outcomes, run_token
from tests.support.wires import CHAT

TABLES = (
    "SELECT name FROM sqlite_master WHERE type = 'table'",
    "SELECT tablename FROM pg_tables WHERE schemaname = 'haltwire'",
)


async def change(haltwire, key, **body):
    return await haltwire.operator.request("PATCH", f"/v1/keys/{key}", json=body)


async def test_a_change_on_one_daemon_binds_the_very_next_call_on_another(start):
    here, there = await start(), await start()
    assert (await there.call(CHAT)).status == 200

    agent = there.using((await here.operator.post("/v1/keys", name="ci")).json["token"])
    assert (await there.call(CHAT)).status == 401
    assert (await agent.call(CHAT, "run")).status == 200
    token = await run_token(agent, "run")

    await change(here, "ci", dailyDollars=0.0001)
    assert (await agent.call(CHAT)).code == "daily_budget_exceeded"
    await change(here, "ci", dailyDollars="default")
    assert (await token.call(CHAT)).status == 200

    await here.operator.request("DELETE", "/v1/keys/ci")
    for client in (token, agent, there):
        assert (await client.call(CHAT, "run")).status == 401


async def test_a_name_made_again_keeps_its_spending_and_none_of_its_tokens(haltwire, cents):
    old = await haltwire.new_key("ci")
    await old.call(CHAT, "run")
    token = await run_token(old, "run")
    assert (await haltwire.operator.post("/v1/keys", name="ci")).code == "already_exists"
    await haltwire.operator.request("DELETE", "/v1/keys/ci")

    new = await haltwire.new_key("ci", dailyDollars=0.01)

    assert await outcomes(client.call(CHAT, "run") for client in (old, token, new)) == {
        "unauthorized": 2,
        "daily_budget_exceeded": 1,
    }


async def test_no_token_is_in_a_table_a_log_or_a_later_answer(haltwire, ledger, provider, caplog):
    caplog.set_level(logging.DEBUG, "haltwire")
    agent = await haltwire.new_key("ci")
    token = await run_token(agent, run := await open_run(agent))
    for client in (agent, token, haltwire.operator):
        await client.call(CHAT, run)
    await ask(token, run)
    await haltwire.operator.request("DELETE", "/v1/keys/ci")

    answers = [await agent.call(CHAT), await token.get("/v1/runs")]
    answers += [await haltwire.operator.get("/v1/keys")]
    with connect(ledger) as db:
        tables = db.execute(TABLES["HALTWIRE_DATABASE_URL" in ledger])
        rows = [db.execute(f"SELECT * FROM {table}") for (table,) in tables]

    everything = str([rows, answers, provider.calls, caplog.text])
    assert "key_revoked" in everything
    for client in (agent, token, haltwire.operator):
        assert client.headers["X-Haltwire-Key"][-20:] not in everything


@pytest.mark.parametrize("owner", ["key", "team"])
@pytest.mark.parametrize("span", ["daily", "monthly"])
async def test_a_budget_holds_in_parallel_warns_once_and_rolls_over(
    start, provider, clock, cents, owner, span
):
    clock.move_to(datetime(2031, 3, 30, 12, tzinfo=UTC))
    daemons, budget = [await start(), await start()], {f"{span}Dollars": 0.105}
    operator = daemons[0].operator
    if owner == "team":
        await operator.post("/v1/teams", name="ops", **budget)
        keys = [await operator.new_key(name, team="ops") for name in "ab"]
    else:
        keys = [await operator.new_key("a", **budget)]
    clients = [daemon.using(key.headers["X-Haltwire-Key"]) for key in keys for daemon in daemons]

    counts = await outcomes(clients[n % len(clients)].call(CHAT, f"r{n}") for n in range(24))

    assert counts.keys() == {"ok", f"{span}_budget_exceeded"}
    assert Decimal("0.10") <= provider.bill <= Decimal("0.105")
    shown = (await operator.get(f"/v1/{owner}s")).json[-1]
    assert shown["spentToday"] == shown["spentThisMonth"] == provider.bill
    runs = (await operator.get("/v1/runs")).json
    assert {run["status"] for run in runs} == {"running"}
    (warning,) = [e for run in runs for e in await events(operator, run["id"], "budget_warning")]
    assert 84_000_000 <= warning["detail"]["spent_nanos"] < 94_000_000
    assert f"This {owner}'s budget" in (await keys[0].call(CHAT)).message

    clock.advance(86_400)
    assert (await keys[0].call(CHAT)).status == (200 if span == "daily" else 402)
    clock.advance(86_400)
    assert (await keys[0].call(CHAT)).status == 200


async def test_a_raised_budget_warns_again_at_its_own_mark(haltwire, cents):
    agent = await haltwire.new_key("ci", dailyDollars=0.05)
    for calls, dollars in ((5, 0.1), (5, 0)):
        for _ in range(calls):
            await agent.call(CHAT, "run")
        await change(haltwire, "ci", dailyDollars=dollars)

    first, second = (e["detail"] for e in await events(agent, "run", "budget_warning"))

    assert first["spent_nanos"] == 40_000_000 and 80_000_000 <= second["spent_nanos"] < 90_000_000


async def test_spending_stays_with_the_team_that_the_key_was_in(haltwire, cents):
    agent = await haltwire.new_key("ci", team="old")
    await haltwire.operator.post("/v1/teams", name="old")
    await agent.call(CHAT)
    await change(haltwire, "ci", team="new")
    await outcomes([agent.call(CHAT), agent.call(CHAT)])

    teams = (await haltwire.operator.get("/v1/teams")).json

    assert {t["name"]: t["spentToday"] * 100 for t in teams} == {"old": 1, "new": 2}
