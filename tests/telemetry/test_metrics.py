"""`/metrics`, as Prometheus's own parser and promtool read it."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from haltwire.runtime.telemetry.survey import MAX_MODELS
from haltwire.testing import Reply
from tests.support.client import until
from tests.support.control import ask, endless_stream, open_run, outcomes, run_token
from tests.support.databases import on_sqlite
from tests.support.wires import CHAT

ROOT = Path(__file__).parents[2]
DAY_S = 86_400

pytestmark = pytest.mark.usefixtures("cents")


async def scrape(client):
    """By a sample's name, its values by their labels' values."""
    answer, found = await client.get("/metrics"), {}
    assert answer.status == 200, answer.body
    for family in text_string_to_metric_families(answer.body.decode()):
        for sample in family.samples:
            found.setdefault(sample.name, {})[" ".join(sample.labels.values())] = sample.value
    return found


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


async def test_every_process_reports_the_whole_ledger_day_after_day(start, clock):
    one, other = await start(), await start()
    for daemon in one, other, one:
        await daemon.call(CHAT)
        await daemon.call(CHAT, model="mystery")
        await scrape(daemon)
        clock.advance(DAY_S)
    await one.stop()

    metrics = await scrape(other)

    assert metrics == await scrape(await start())
    assert metrics["riskkernel_spend_dollars_total"] == {"": 0.03}
    assert metrics["riskkernel_tokens_total"] == {"": 3000}
    assert metrics["riskkernel_model_calls_total"] == {"": 3}
    assert metrics["haltwire_spend_dollars_total"] == {"test-chat openai": 0.03}
    assert metrics["haltwire_refusals_total"] == {"unpriced_model": 3}
    assert metrics["haltwire_overhead_seconds_count"] == {"": 3}


async def test_runs_are_counted_as_the_api_shows_them(haltwire, clock):
    operator = haltwire.operator
    await operator.post("/v1/teams", name="makes-the-operators-record")
    runs = [await open_run(haltwire) for _ in range(5)] + [await haltwire.new_run(seconds=5)]
    for parent in runs:
        await open_run(haltwire, parentId=parent)
    await ask(haltwire, runs[1])
    await haltwire.cancel(runs[2])
    await haltwire.post(f"/v1/runs/{runs[3]}/finish")
    await haltwire.post(f"/v1/runs/{runs[4]}/finish", status="failed")
    clock.advance(10)

    for is_stopped in 0, 1:
        metrics, shown = await scrape(haltwire), (await operator.get("/v1/runs")).json
        assert +Counter(metrics["riskkernel_runs_total"]) == Counter(r["status"] for r in shown)
        reasons = Counter(run["haltReason"] for run in shown if run["haltReason"])
        assert metrics["riskkernel_runs_halted_total"] == reasons
        assert metrics["haltwire_global_stop"] == {"": is_stopped}
        assert metrics["riskkernel_approvals_pending"] == {"": 1}
        assert is_stopped or all(metrics["riskkernel_runs_total"].values())
        await operator.post("/v1/stop")


@on_sqlite
async def test_holds_waits_and_verdicts_are_counted(haltwire, provider):
    await haltwire.operator.post("/v1/policies", name="default", toolAllowlist=["ls", "deploy"])
    run = await haltwire.new_run(dollars=0.015)
    provider.script = Reply(output_tokens=1, delay_s=0.2)
    await until(lambda: _has_waited(haltwire, run))
    await ask(haltwire, run)
    await haltwire.operator.post(f"/v1/runs/{run}/approve", decision="approve")
    for tool in "ls", "ls", "rm":
        await haltwire.post(f"/v1/runs/{run}/approvals", tool=tool)

    async with endless_stream(haltwire, provider, "stream"):
        metrics, usage = await scrape(haltwire), await haltwire.usage("stream")

    verdicts = +Counter(metrics["haltwire_verdicts_total"])
    assert verdicts == {"call allow": 2, "call approve": 1, "call block": 1}
    assert metrics["haltwire_holds_open"] == {"": 1}
    assert metrics["haltwire_held_dollars"] == {"": float(usage["heldDollars"])}


async def _has_waited(haltwire, run):
    assert await outcomes(haltwire.call(CHAT, run) for _ in range(2)) == {"ok": 2}
    return (await scrape(haltwire))["haltwire_budget_wait_seconds_count"][""]


@on_sqlite
async def test_model_names_stay_text_and_cannot_multiply_the_series(start):
    haltwire = await start(HALTWIRE_OTEL_INGRESS_ENABLED="true")
    spans = [
        {
            "attributes": [
                {"key": "gen_ai.request.model", "value": {"stringValue": f'a"}} \\ {number}'}},
                {"key": "gen_ai.usage.input_tokens", "value": {"intValue": 1}},
            ]
        }
        for number in range(MAX_MODELS + 5)
    ]
    await haltwire.post("/r/run/v1/traces", resourceSpans=[{"scopeSpans": [{"spans": spans}]}])

    calls, answer = (
        (await scrape(haltwire))["haltwire_model_calls_total"],
        await haltwire.get("/metrics"),
    )

    assert (len(calls), calls["other other"], calls['a"} \\ 0 unknown']) == (MAX_MODELS + 1, 5, 1)
    assert answer.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    promtool("check", "metrics", text=answer.body)


@on_sqlite
async def test_one_agent_among_others_may_not_scrape(start):
    haltwire = await start(HALTWIRE_API_TOKEN="shared")
    locked = await start(HALTWIRE_API_TOKEN="shared", HALTWIRE_METRICS_TOKEN="scraper")
    agent, shared = await haltwire.new_key("agent"), haltwire.using("shared")
    approver = await haltwire.new_key("approver", role="approver")
    token = await run_token(shared, await open_run(shared))

    async def status(client, bearer="", path="/metrics"):
        headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
        return (await client.request("GET", path, headers=headers)).status

    clients = haltwire, agent, approver, token, shared, haltwire.operator
    assert [await status(client) for client in clients] == [401, 403, 403, 403, 200, 200]
    bearers = "wrong", "shared", "scraper", haltwire.operator_token
    assert [await status(locked, bearer) for bearer in bearers] == [401, 403, 200, 200]
    assert await status(locked, "scraper", "/v1/runs") == 401


@on_sqlite
async def test_the_dashboard_and_the_manual_name_the_metrics_that_there_are(haltwire, tmp_path):
    text = (await haltwire.get("/metrics")).body
    names = set(re.findall(r"^# TYPE (\w+)", text.decode(), re.MULTILINE))
    panels = json.loads((ROOT / "examples/grafana/haltwire.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [{"record": f"r{n}", "expr": re.sub(r"\$\w+", "5m", q)} for n, q in enumerate(queries)]
    (tmp_path / "rules").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))

    promtool("check", "metrics", text=text)
    promtool("check", "rules", tmp_path / "rules")
    assert set(re.findall(r"(\w+?)(?:_bucket)?\{job", " ".join(queries))) <= names
    manual = (ROOT / "docs/telemetry.md").read_text()
    assert set(re.findall(r"`((?:haltwire|riskkernel)_\w+)`", manual)) == names
