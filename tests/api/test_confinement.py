"""An agent can neither raise its limits, approve its own calls, nor see another key's work."""

from decimal import Decimal

import pytest

from tests.support.control import ask, open_run, outcomes, run_token
from tests.support.wires import CHAT


@pytest.fixture
async def agent(haltwire):
    return await haltwire.new_key("ours")


async def ids(client, path, **query):
    return [row["id"] for row in (await client.get(path, **query)).json]


async def test_an_agent_cannot_approve_its_call_by_naming_a_decider(agent):
    run = await open_run(agent)
    approval = await ask(agent, run)
    decision = {"decision": "approve", "approvalId": approval, "decidedBy": "operator"}

    for client in (agent, await run_token(agent, run)):
        assert (await client.post(f"/v1/runs/{run}/approve", **decision)).status == 403

    assert (await agent.get(f"/v1/approvals/{approval}")).json["status"] == "pending"


async def test_a_token_for_the_operators_own_run_is_only_an_agent(haltwire):
    run, beside = await open_run(haltwire.operator), await open_run(haltwire.operator)
    token = await run_token(haltwire.operator, run)
    await ask(token, run)
    both = {"Authorization": f"Bearer {haltwire.operator_token}"}

    for path, body in (("approve", {"decision": "approve"}), ("extend", {"dollars": 1})):
        answer = await token.request("POST", f"/v1/runs/{run}/{path}", json=body, headers=both)
        assert answer.status == 403
    assert await ids(token, "/v1/runs") == [run]
    assert (await token.cancel(beside)).status == 404


async def test_a_run_token_buys_nothing_by_any_other_run(agent, provider, cents):
    await agent.operator.post("/v1/policies", name="rich", budget={"dollars": 1000})
    run, rich = await agent.new_run(dollars=0.055), await agent.new_run(dollars=1000)
    token = await run_token(agent, run)
    children = [
        await open_run(token, **body)
        for body in ({"budget": {"dollars": 1000}}, {"policyRef": "rich"}, {"key": "ours"})
    ]
    childs_token = await run_token(token, children[0])

    names = [*children, rich, "a-new-id", None]
    calls = [client.call(CHAT, name) for client in (token, childs_token) for name in names * 2]

    assert (await outcomes(calls))["dollar_budget_exceeded"] > 0
    assert Decimal("0.05") <= provider.bill == (await agent.usage(run))["dollars"] <= 0.055
    assert set(await ids(agent, "/v1/runs")) == {run, rich, *children}
    assert (await token.post("/v1/runs", parentId=rich)).status == 404
    assert (await token.post(f"/v1/runs/{rich}/tokens")).status == 404
    assert (await childs_token.post(f"/v1/runs/{run}/tokens")).status == 404


async def test_child_runs_buy_no_loops(agent):
    token = await run_token(agent, await agent.new_run(loops=4))
    children = [await open_run(token, budget={"loops": 100}) for _ in range(5)]

    calls = [token.call(CHAT, child) for child in children]
    steps = [token.post(f"/v1/runs/{child}/steps") for child in children]

    assert await outcomes(calls + steps) == {"ok": 4, "loop_budget_exceeded": 6}
    assert (await token.post("/v1/runs")).code == "loop_budget_exceeded"


async def test_new_run_ids_buy_a_key_no_new_money(haltwire, provider, cents):
    agent = await haltwire.new_key("ours", dailyDollars=0.035)
    unlimited = await agent.new_run(dollars=0)
    token = await run_token(agent, unlimited)

    calls = [agent.call(CHAT, run) for run in (*"abcdef", None, unlimited)]
    counts = await outcomes([*calls, token.call(CHAT)])

    assert counts.keys() == {"ok", "daily_budget_exceeded"}
    assert Decimal("0.03") <= provider.bill <= Decimal("0.035")


async def test_a_keys_policy_caps_whatever_a_run_asks_for(haltwire):
    await haltwire.operator.post("/v1/policies", name="tight", budget={"dollars": 1})
    await haltwire.operator.post("/v1/policies", name="rich", budget={"dollars": 1000})
    agent = await haltwire.new_key("ours", policy="tight")
    await agent.call(CHAT, "named")

    asks = {"budget": {"dollars": 50}}, {"budget": {"dollars": 0}}, {"policyRef": "rich"}, {}
    for run in ("named", *[await open_run(agent, **body) for body in asks]):
        assert (await agent.run(run))["budget"]["dollars"] == 1


async def test_only_the_operator_opens_a_run_for_another_key(agent):
    rich = await agent.new_key("rich", dailyDollars=0)

    for key in ("rich", "operator", "nobody"):
        assert (await agent.post("/v1/runs", key=key)).code == "forbidden"
    run = await open_run(agent.operator, key="rich")

    assert await ids(rich, "/v1/runs") == [run] and await ids(agent, "/v1/runs") == []
    assert "`key`" in (await agent.operator.post("/v1/runs", key="nobody")).message


async def test_one_key_finds_nothing_of_anothers_by_any_list_filter_or_cursor(agent):
    other = await agent.new_key("other")
    mine = await open_run(other, name="same")
    run = await open_run(agent, name="same")
    await open_run(agent, parentId=run)
    await agent.call(CHAT)
    approval = await ask(agent, run)

    for client in (other, await run_token(other, mine)):
        for query in ({}, {"name": "same"}, {"status": "running"}, {"since": "2020-01-01"}):
            assert await ids(client, "/v1/runs", **query) == [mine]
        for query in ({"key": "ours"}, {"parentId": run}, {"status": "waiting_approval"}):
            assert await ids(client, "/v1/runs", **query) == []
        for query in ({}, {"runId": run}, {"status": "pending"}):
            assert await ids(client, "/v1/approvals", **query) == []
    assert await ids(agent, "/v1/approvals") == [approval]


async def test_anothers_run_is_answered_for_exactly_as_a_missing_one(agent):
    other = await agent.new_key("other")
    run = await open_run(agent)
    await agent.call(CHAT, run)
    approval = await ask(agent, run)
    parts = ("", "/ledger", "/events", "/tool-calls")
    paths = [*(f"/v1/runs/{run}{part}" for part in parts), f"/v1/checkpoints/{run}"]

    for path in (*paths, f"/v1/runs?after={run}", f"/v1/approvals/{approval}"):
        id = approval if approval in path else run
        real, missing = await other.get(path), await other.get(path.replace(id, "missing"))
        assert real.status == missing.status >= 400
        assert real.body.replace(id.encode(), b"missing") == missing.body


async def test_a_run_token_sees_its_family_and_not_its_keys_other_runs(agent):
    parent = await open_run(agent)
    run, sibling = await open_run(agent, parentId=parent), await open_run(agent, parentId=parent)
    token = await run_token(agent, run)
    child = await open_run(token)
    approvals = {id: await ask(agent, id) for id in (parent, sibling, child)}

    assert await ids(token, "/v1/runs") == [child, run]
    assert await ids(token, "/v1/approvals") == [approvals[child]]
    for id in (parent, sibling):
        assert (await token.get(f"/v1/runs/{id}")).status == 404
        assert (await token.get(f"/v1/approvals/{approvals[id]}")).status == 404
