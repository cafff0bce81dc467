"""What RiskKernel let through is carried as well as it can be, fails safe, and is reported."""

import random
from decimal import Decimal

from tests.riskkernel.datafile import TABLES
from tests.support.wires import CHAT

ODD_VALUES = (
    *(None, "", " ", "a\0b", "x" * 3000, "line\nbreak", "\x1b[2J", b"\xff\xfe", "day:local:x"),
    *(-1, -0.5, 2**63 - 1, 1e308, float("inf"), "many"),
    *("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "2026-13-45"),
    *("{", "[1]", "null", '{"a":"\\u0000"}', '{"a":"\\ud800"}', '{"a":1e999}', "[" * 5000),
    *('["[", "\\\\", "\\u0000"]', '[{}, {"tool": "["}]', '{"a":' * 200 + "1" + "}" * 200),
)


def problems(report):
    return " ".join(warning["problem"] for warning in report["warnings"])


async def test_a_negative_limit_is_the_default_and_a_negative_charge_refunds_nothing(
    old, bring, haltwire
):
    old.add("runs", budget_dollars=-1, budget_loops=-1)
    old.add("cost_ledger")
    old.add("cost_ledger", dollars=-0.25, prompt_tokens=-10)

    report = bring()

    run = await haltwire.run("r")
    assert (run["budget"]["dollars"], run["budget"]["loops"]) == (5, 100)
    assert (run["usage"]["dollars"], run["usage"]["promptTokens"]) == (Decimal("0.25"), 10)
    assert [(w["count"], w["examples"]) for w in report["warnings"]] == [(2, ["run r"])] * 2


async def test_an_unusable_id_is_replaced_and_keeps_its_rows(old, bring, haltwire):
    for id in ("x" * 300, "a\0b", "a\0c", "day:local:2026-01-01", "haltwire:operator"):
        old.add("runs", id=id)
        old.add("cost_ledger", run_id=id)

    (renamed, *_) = bring()["warnings"]

    new_ids = [example.rpartition(" ")[2] for example in renamed["examples"]]
    assert [len(await haltwire.ledger(id)) for id in new_ids] == [1] * 5


async def test_rows_with_no_run_and_runs_in_an_unknown_state_are_kept_but_final(
    old, bring, haltwire
):
    old.add("cost_ledger", run_id="gone")
    old.add("runs", status="paused")

    report = bring()

    assert len(report["warnings"]) == 2
    assert (await haltwire.usage("gone"))["dollars"] == Decimal("0.25")
    assert [(await haltwire.call(CHAT, run)).code for run in ("gone", "r")] == ["cancelled"] * 2


async def test_broken_json_is_kept_as_text(old, bring, haltwire):
    old.add("runs")
    old.add("checkpoints", payload='{"cursor": 4')

    assert "not a JSON object" in problems(bring())

    saved = (await haltwire.get("/v1/checkpoints/r")).json
    assert saved["payload"] == {"riskkernelText": '{"cursor": 4'}


async def test_a_broken_or_missing_policy_allows_no_more_than_it_did(old, bring, haltwire):
    old.add("policies", name="glob", tool_allowlist='["read_["]')
    old.add("policies", name="json", tool_allowlist='["read_[')
    for name in ("glob", "json", "missing"):
        old.add("runs", id=name, policy_ref=name)

    assert len(bring()["warnings"]) == 3

    for run, tool, status in (
        ("glob", "read_[", "approved"),
        ("glob", "read_x", "denied"),
        ("json", "read_[", "denied"),
        ("missing", "read_[", "denied"),
    ):
        assert (await haltwire.post(f"/v1/runs/{run}/approvals", tool=tool)).json[
            "status"
        ] == status


async def test_any_value_in_any_column_loses_no_row_and_breaks_no_route(old, bring, haltwire):
    chance = random.Random(4)
    for number in range(60):
        for table, (_, columns) in TABLES.items():
            own = dict.fromkeys(columns.keys() & {"run_id", "name", "key"}, f"r{number}")
            own |= {"id": f"r{number}"} if table == "runs" else {}
            odd = sorted(columns.keys() - {"id", "run_id", "key"} - {table != "runs" and "name"})
            old.add(table, **own | {c: chance.choice(ODD_VALUES) for c in chance.sample(odd, 2)})

    report = bring()

    assert set(report["added"].values()) == {60}
    assert set(bring()["added"].values()) == {0}
    paths = ["/v1/runs?limit=100", "/v1/approvals", "/v1/policies", "/v1/memory/facts"]
    for number in range(60):
        paths += [f"/v1/runs/r{number}/{part}" for part in ("events", "ledger", "tool-calls")]
        paths += [f"/v1/checkpoints/r{number}"]
    for path in paths:
        answer = await haltwire.operator.request("GET", path)
        assert answer.status == 200 and answer.json, path
