"""A RiskKernel data file comes over whole, and its runs go on where they were."""

import json
from datetime import UTC, datetime
from decimal import Decimal

from haltwire.runtime.database import wall_clock
from haltwire.store.tables import PERIODS, RUNS, SPEND
from tests.riskkernel.datafile import OLD, ago
from tests.support.books import connect
from tests.support.wires import CHAT

SECRET = "sk-ant-api03-" + "aB3xZ9qL" * 11


async def test_the_metrics_take_in_an_import_of_days_that_are_over(old, bring, haltwire):
    old.add("runs")
    old.add("cost_ledger", dollars=0.2, created_at=ago(days=2))
    before = (await haltwire.get("/metrics")).body

    bring()

    assert b"riskkernel_spend_dollars_total 0.0\n" in before
    assert b"riskkernel_spend_dollars_total 0.2\n" in (await haltwire.get("/metrics")).body


async def test_a_run_arrives_with_its_record_and_the_ledgers_totals(
    old, bring, haltwire, cli, ledger
):
    old.add("policies", name="p", tool_allowlist='["read_*"]', approval_rules='[{"tool":"x"}]')
    run = {"name": "nightly", "metadata": '{"team":"a"}', "policy_ref": "p", "usage_loops": 3}
    old.add("runs", **run, budget_dollars=2.5, budget_loops=9, usage_dollars=0.1)
    old.add("cost_ledger", dollars=0.1, response_id="first")
    old.add("cost_ledger", step_idx=2, dollars=0.2, priced=0, created_at=ago(days=2))
    old.add("tool_calls", id="t", status="timeout", arguments=json.dumps({"key": SECRET, "n": 1}))
    old.add("checkpoints", name="first", payload='{"at":1}')
    old.add("checkpoints", name="second", payload='{"at":2}', usage_loops=2, usage_dollars=0.1)
    old.add("checkpoints", usage_loops=3)
    old.add("memory_facts", namespace="n", key="db", value="postgres", run_id="r")

    report = bring()

    assert (report["key"], report["warnings"]) == ("local", [])
    assert report["added"] == {
        "runs": 1,
        "ledgerRows": 2,
        "toolCalls": 1,
        "approvals": 0,
        "checkpoints": 2,
        "facts": 1,
        "policies": 1,
    }
    shown = await haltwire.run("r")
    assert (shown["name"], shown["metadata"], shown["policyRef"]) == ("nightly", {"team": "a"}, "p")
    assert shown["budget"] == {"tokens": 0, "dollars": Decimal("2.5"), "loops": 9, "seconds": 0}
    assert [shown["usage"][n] for n in ("dollars", "tokens", "loops")] == [Decimal("0.3"), 30, 3]
    first, second = await haltwire.ledger("r")
    times = [datetime.fromisoformat(row["createdAt"]) for row in (shown, first)]
    assert times == [datetime.fromisoformat(OLD)] * 2
    assert (first["responseId"], first["priced"], second["priced"]) == ("first", True, False)
    (call,) = (await haltwire.get("/v1/runs/r/tool-calls")).json
    assert (call["id"], call["status"], call["arguments"]["n"]) == ("t", "timeout", 1)
    assert SECRET.encode() not in (await haltwire.get("/v1/runs/r/events")).body
    saved = (await haltwire.get("/v1/checkpoints/r")).json
    assert (saved["payload"], saved["stepIndex"]) == ({"at": 2}, 2)
    assert saved["usage"]["dollars"] == Decimal("0.1")
    (fact,) = (await haltwire.get("/v1/memory/facts", namespace="n")).json
    assert (fact["value"], fact["runId"], fact["updatedAt"]) == ("postgres", "r", OLD[:19] + "Z")
    policy = (await haltwire.operator.get("/v1/policies/p")).json
    assert policy["toolAllowlist"] == ["read_*"]
    assert policy["approvalPolicy"] == {"requireFor": [{"tool": "x", "sideEffect": ""}]}
    assert "hash chain intact" in cli("runs", "show", "r", **ledger)


async def test_spending_lands_on_its_own_day_under_the_chosen_key(old, bring, haltwire, ledger):
    agent = await haltwire.new_key("ci", team="platform", dailyDollars=1)
    old.add("runs")
    old.add("cost_ledger", created_at="2026-01-31T23:59:59.999999999Z")
    old.add("cost_ledger", dollars=1, created_at=datetime.now(UTC).isoformat())
    started_us = wall_clock()

    assert bring("--key", "ci")["key"] == "ci"

    with connect(ledger) as db:
        spent = {period.id: period.spent_nanos for period in PERIODS.select(db, "")}
        assert {(row.key, row.team) for row in SPEND.select(db, "")} == {("ci", "platform")}
        assert not 0 < RUNS.get(db, "r").unsealed_us < started_us
    assert spent["day:2026-01-31:ci"] == spent["team-month:2026-01:platform"] == 250_000_000
    assert (await agent.call(CHAT, "r")).code == "daily_budget_exceeded"


async def test_runs_are_the_api_tokens_if_there_is_one(old, bring, start):
    old.add("runs")

    assert bring(RISKKERNEL_API_TOKEN="shared")["key"] == "api"

    haltwire = await start(RISKKERNEL_API_TOKEN="shared")
    assert (await haltwire.using("shared").post("/v1/runs/r/steps")).json == {"stepIndex": 1}


async def test_an_old_run_is_completed_and_resumes_with_what_was_left(old, bring, haltwire):
    old.add("runs", budget_loops=4, usage_loops=3, budget_seconds=3600)

    bring()

    assert (await haltwire.run("r"))["status"] == "completed"
    assert (await haltwire.call(CHAT, "r")).headers["X-RiskKernel-Step"] == "4"
    assert (await haltwire.call(CHAT, "r")).code == "loop_budget_exceeded"


async def test_a_runs_seconds_start_again_at_the_import(old, bring, haltwire, clock):
    old.add("runs", budget_seconds=600, updated_at=ago(seconds=5))
    bring()

    clock.advance(540)
    assert (await haltwire.run("r"))["status"] == "running"
    clock.advance(120)
    assert (await haltwire.post("/v1/runs/r/steps")).code == "time_budget_exceeded"


async def test_final_runs_stay_final_and_a_spent_one_halts(old, bring, haltwire):
    old.add("runs", id="halted", status="halted", halt_reason="token_budget_exceeded")
    old.add("runs", id="cancelled", status="cancelled", halt_reason="cancelled", budget_seconds=1)
    old.add("runs", id="refunded", budget_dollars=0.5)
    old.add("cost_ledger", 2, run_id="refunded")

    bring()

    for run, status, reason in (
        ("halted", "halted", "token_budget_exceeded"),
        ("cancelled", "cancelled", "cancelled"),
        ("refunded", "halted", "dollar_budget_exceeded"),
    ):
        assert (await haltwire.run(run))["status"] == status
        assert (await haltwire.call(CHAT, run)).code == reason


async def test_only_a_recent_pending_approval_can_still_let_a_call_through(old, bring, haltwire):
    now = ago(seconds=5)
    old.add("runs")
    old.add("runs", id="over", status="cancelled")
    old.add(
        "approvals", id="yes", status="approved", decided_by="cli", created_at=now, decided_at=now
    )
    old.add("approvals", id="no", status="denied", reason="too risky", decided_at=OLD)
    old.add("approvals", id="stale")
    old.add("approvals", id="late", run_id="over", created_at=now)
    old.add("approvals", id="open", tool="pay", created_at=now)

    bring()

    listed = {a["id"]: a for a in (await haltwire.operator.get("/v1/approvals")).json}
    assert {id: (a["status"], a.get("reason")) for id, a in listed.items()} == {
        "yes": ("approved", None),
        "no": ("denied", "too risky"),
        "stale": ("denied", "expired"),
        "late": ("denied", "the run stopped: it was cancelled"),
        "open": ("pending", None),
    }
    assert listed["yes"]["decidedBy"] == "cli"
    assert (await haltwire.get("/v1/approvals/yes")).json == listed["yes"]
    assert "usedAt" in listed["yes"]
    asked = await haltwire.post("/v1/runs/r/approvals", tool="deploy", sideEffect="write")
    assert asked.json["status"] == "pending"
    again = await haltwire.post("/v1/runs/r/approvals", tool="pay", sideEffect="write")
    assert again.json["id"] == "open"
    await haltwire.operator.post("/v1/runs/r/approve", approvalId="open", decision="approve")
    assert (await haltwire.get("/v1/approvals/open")).json["status"] == "approved"


def test_exports_and_summaries_give_riskkernels_totals(old, bring, cli, ledger):
    old.add("runs", metadata='{"team":"a"}', usage_loops=2)
    old.add("runs", id="other")
    old.add("cost_ledger", 3, step_idx=3, dollars=0.1, created_at="2026-01-02T03:04:05.5Z")
    old.add("cost_ledger", run_id="other", model="o3", dollars=7.5e-05)
    old.add("tool_calls", status="blocked")
    old.add("approvals", status="approved", decided_by="slack:U1", decided_at=OLD)
    bring()

    def audit(*arguments):
        return json.loads(cli("audit", *arguments, **ledger))

    export, compliance = audit("export", "r"), audit("compliance", "r")
    totals = {"calls": 3, "promptTokens": 30, "completionTokens": 15, "dollars": 0.3}
    assert export["totals"] == {"runId": "r", **totals}
    assert [call["status"] for call in export["tool_calls"]] == ["blocked"]
    assert compliance["run"]["usage"]["loops"] == 3
    assert compliance["controls"][1]["evidence"]["approvals"][0]["decidedBy"] == "slack:U1"
    by_team = audit("summary", "--by", "metadata.team", "--json")
    assert by_team["groups"][0] == {"key": "a", **totals}
    assert (by_team["total"]["calls"], by_team["total"]["dollars"]) == (4, 0.300075)
    by_day = audit("summary", "--by", "day", "--until", "2026-01-02T03:04:06Z", "--json")
    assert by_day["groups"] == [{"key": "2026-01-02", **totals}]
