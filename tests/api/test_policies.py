"""Bundles: stored over the API, or loaded from the policy file."""

import json

import pytest

from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.configuring import PutPolicy
from haltwire.kernel.errors import SetupError
from tests.support.client import until
from tests.support.control import open_run
from tests.support.wires import CHAT


def allowing(tool):
    return f"schemaVersion: 1\npolicies:\n  - name: default\n    toolAllowlist: [{tool}]\n"


async def may_use(client, run, tool):
    answer = await client.post(f"/v1/runs/{run}/approvals", tool=tool)
    return answer.json.get("status") == "approved"


async def test_a_stored_bundle_binds_its_runs_on_every_daemon_as_it_changes(start):
    here, there = await start(), await start()
    first = (await here.operator.post("/v1/policies", name="p", toolAllowlist=["ls"])).json
    run = await open_run(there, policyRef="p")
    assert await may_use(there, run, "ls") and not await may_use(there, run, "cat")

    second = (await here.operator.post("/v1/policies", name="p", toolAllowlist=["cat"])).json

    assert await may_use(there, run, "cat") and not await may_use(there, run, "ls")
    assert first["createdAt"] == second["createdAt"] and first["updatedAt"] != second["updatedAt"]
    assert (await there.operator.get("/v1/policies")).json == [second]
    assert (await there.operator.get("/v1/policies/p")).json == second


async def test_deleting_a_bundle_sets_nobody_free(haltwire, provider):
    await haltwire.operator.post("/v1/policies", name="p")
    bound, free = await haltwire.new_key("bound", policy="p"), await haltwire.new_key("free")
    runs = {bound: await open_run(bound), free: await open_run(free, policyRef="p")}

    await haltwire.operator.request("DELETE", "/v1/policies/p")

    for client, run in runs.items():
        assert not await may_use(client, run, "ls")
        assert (await client.call(CHAT, run)).code == "unknown_policy"
    assert (await bound.call(CHAT)).code == (await bound.post("/v1/runs")).code == "unknown_policy"
    assert not provider.calls


async def test_a_run_gets_the_strictest_of_each_limit(haltwire):
    for name, budget in (
        ("default", {"dollars": 9, "loops": 500}),
        ("keys", {"dollars": 7, "tokens": 9000}),
        ("runs", {"dollars": 8, "tokens": 5000, "seconds": 60}),
    ):
        await haltwire.operator.post("/v1/policies", name=name, budget=budget)
    plain, bound = await haltwire.new_key("plain"), await haltwire.new_key("bound", policy="keys")

    async def limits(client, **body):
        budget = (await client.post("/v1/runs", **body)).json["budget"]
        return [budget[limit] for limit in ("dollars", "tokens", "loops", "seconds")]

    assert await limits(plain) == [9, 0, 500, 3600]
    assert await limits(bound) == [7, 9000, 500, 3600]
    assert await limits(bound, policyRef="runs") == [7, 5000, 500, 60]
    assert await limits(bound, policyRef="runs", budget={"loops": 2}) == [7, 5000, 2, 60]


async def test_the_file_is_loaded_and_reloaded_and_a_broken_edit_changes_nothing(
    start, tmp_path, caplog
):
    file = tmp_path / "policy.yaml"
    file.write_text(allowing("ls") + "teams: [{name: ops, dailyDollars: 3}]\n")
    haltwire = await start(HALTWIRE_POLICY_FILE=str(file))
    run = await haltwire.new_run()
    assert await may_use(haltwire, run, "ls") and not await may_use(haltwire, run, "cat")
    assert (await haltwire.operator.get("/v1/teams")).json[0]["dailyDollars"] == 3

    file.write_text(allowing("cat") + "    toolAlowlist: []\n")
    await until(lambda: "line 5" in caplog.text)
    assert await may_use(haltwire, run, "ls") and not await may_use(haltwire, run, "cat")
    with pytest.raises(SetupError, match="line 5"):
        await start(HALTWIRE_POLICY_FILE=str(file))

    file.write_text(allowing("cat"))
    await until(lambda: may_use(haltwire, run, "cat"))
    assert not await may_use(haltwire, run, "ls")


async def test_a_rule_can_list_its_tools(start, tmp_path):
    rules = "[{name: a, tool: [shell, 'Ba*', Bash], then: block}, {name: b, tool: rm, then: block}]"
    (file := tmp_path / "policy.yaml").write_text(allowing("'*'") + f"    rules: {rules}")
    haltwire = await start(HALTWIRE_POLICY_FILE=str(file))
    run = await haltwire.new_run()

    tools = ("shell", "Bash", "Batch", "rm", "ls")
    assert [tool for tool in tools if await may_use(haltwire, run, tool)] == ["ls"]


@pytest.mark.parametrize(
    ("slip", "field"),
    [
        ({"name": "Default"}, "name"),
        ({"toolAllowlist": ["ls", "a|b"]}, "toolAllowlist[1]"),
        ({"redact": [{"name": "id", "pattern": "\bE-1"}]}, "redact[0].pattern"),
        ({"rules": [{"name": "r", "tool": "ls, cat", "then": "block"}]}, "rules[0].tool"),
        ({"rules": [{"name": "r", "when": r'tool.matches("\bls")', "then": "block"}]}, "].when"),
    ],
)
async def test_a_slip_is_refused_but_one_that_is_already_stored_works_as_it_did(start, slip, field):
    earlier, bundle = await start(), {"name": "old", "toolAllowlist": ["ls"]} | slip
    refused = await earlier.operator.post("/v1/policies", **bundle)
    assert refused.status == 400 and f"{field}`: " in refused.json["message"]

    await earlier.governor.store.submit(PutPolicy(OPERATOR, bundle["name"], json.dumps(bundle)))
    haltwire = await start()
    bound, free = await open_run(haltwire, policyRef=bundle["name"]), await haltwire.new_run()

    assert await may_use(haltwire, bound, "ls") and not await may_use(haltwire, bound, "cat")
    assert await may_use(haltwire, free, "cat")
    assert (await haltwire.call(CHAT, bound)).status == 200
