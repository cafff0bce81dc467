"""An import can be run again: after more was written, after an interruption, beside a daemon."""

from decimal import Decimal

from haltwire.runtime.importing.runs import PIECE
from haltwire.store.tables import EVENTS
from haltwire.store.transaction import Writer
from tests.riskkernel.datafile import ago
from tests.support.books import connect
from tests.support.wires import CHAT


def added(report):
    return {kind: count for kind, count in report["added"].items() if count}


def fill(old, **values):
    old.add("cost_ledger", **values)
    old.add("tool_calls", **values)
    old.add("checkpoints", name="saved", **values)


async def test_a_second_import_adds_only_what_riskkernel_has_written_since(
    old, bring, haltwire, ledger
):
    now = ago(seconds=5)
    old.add("runs", usage_loops=1, budget_seconds=600)
    fill(old)
    old.add("approvals", id="a", created_at=now)
    old.add("policies")
    old.add("memory_facts")
    bring()
    with connect(ledger) as db:
        events = len(EVENTS.select(db, ""))
        assert added(bring()) == {}
        assert len(EVENTS.select(db, "")) == events

    old.add("runs", usage_loops=2, status="halted", halt_reason="loop_budget_exceeded")
    fill(old, step_idx=2)
    old.add("approvals", id="a", created_at=now, status="denied", decided_by="web", decided_at=now)
    old.add("memory_facts", value="changed", updated_at=now)

    new = dict.fromkeys(("ledgerRows", "toolCalls", "approvals", "checkpoints", "facts"), 1)
    assert added(bring()) == new
    run = await haltwire.run("r")
    assert run["haltReason"] == "loop_budget_exceeded"
    assert (run["usage"]["dollars"], run["usage"]["loops"]) == (Decimal("0.5"), 2)
    assert (await haltwire.get("/v1/approvals/a")).json["decidedBy"] == "web"


async def test_what_has_happened_here_since_is_kept(old, bring, haltwire):
    old.add("runs", usage_loops=1)
    old.add("policies", name="edited")
    old.add("policies", name="deleted")
    bring()
    await haltwire.post("/v1/runs/r/steps")
    await haltwire.post("/v1/runs/r/checkpoints", payload={"from": "haltwire"})
    await haltwire.request("PUT", "/v1/memory/facts", json={"key": "k", "value": "ours"})
    await haltwire.operator.post("/v1/policies", name="edited", toolAllowlist=["ours"])
    await haltwire.operator.request("DELETE", "/v1/policies/deleted")
    old.add("runs", usage_loops=2)
    fill(old)
    old.add("memory_facts", value="theirs")
    old.add("policies", name="edited", tool_allowlist='["theirs"]', updated_at=ago(days=1))

    (warning,) = bring()["warnings"]

    assert warning["examples"] == ["policy edited", "fact 'k'"]
    assert (await haltwire.usage("r"))["loops"] == 3
    assert (await haltwire.get("/v1/checkpoints/r")).json["payload"] == {"from": "haltwire"}
    assert (await haltwire.get("/v1/memory/facts")).json[0]["value"] == "ours"
    (policy,) = (await haltwire.operator.get("/v1/policies")).json
    assert policy["toolAllowlist"] == ["ours"]


async def test_an_id_that_another_run_has_is_reported_and_not_merged(old, bring, haltwire):
    await haltwire.call(CHAT, "ours")
    old.add("runs", id="another-files")
    bring()
    for id in ("ours", "another-files"):
        old.add("runs", id=id, created_at=ago(days=3))
        old.add("cost_ledger", run_id=id)

    report = bring()

    assert added(report) == {}
    assert report["warnings"][0]["examples"] == ["run another-files", "run ours"]
    assert len(await haltwire.ledger("ours")) == 1


async def test_a_run_whose_import_was_interrupted_cannot_spend_until_it_is_finished(
    old, bring, verify, haltwire, cli, ledger, monkeypatch
):
    rows = 2 * PIECE + 7
    old.add("runs", usage_loops=rows)
    old.add("cost_ledger", rows, dollars=0.001)
    run_all = Writer.run_all

    def interrupted(writer, commands):
        run_all(writer, commands)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Writer, "run_all", interrupted)
        assert cli("import", str(old.path), **ledger).startswith("130")
    assert (await haltwire.call(CHAT, "r")).code == "run_finished"
    verify()

    assert added(bring()) == {"ledgerRows": rows - PIECE}
    assert (await haltwire.usage("r"))["dollars"] == Decimal(rows) / 1000
    assert (await haltwire.call(CHAT, "r")).headers["X-RiskKernel-Step"] == str(rows + 1)


async def test_compacting_the_file_between_imports_repeats_nothing(old, bring, haltwire):
    old.add("runs")
    fill(old)
    bring()
    old.db.execute("VACUUM")

    assert added(bring()) == {}
