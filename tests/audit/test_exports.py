import copy
import json
from pathlib import Path

import msgspec
import pytest

from haltwire.kernel.events import Kind
from haltwire.runtime.audit.compliance import as_go_writes
from haltwire.wire.audit import Export
from tests.support.databases import on_sqlite
from tests.support.wires import CHAT

ARGUMENTS = {"to": "Zoë <z@example.com>\u202e", "account": 12345678901234567890, "share": 1.0}


@pytest.fixture
async def run(haltwire):
    """A model call, a tool call that was approved, and a child run."""
    run = await haltwire.new_run()
    await haltwire.call(CHAT, run)
    asked = {"tool": "pay", "sideEffect": "write", "arguments": ARGUMENTS}
    await haltwire.post(f"/v1/runs/{run}/approvals", **asked)
    await haltwire.operator.post(f"/v1/runs/{run}/approve", decision="approve")
    child = await haltwire.post("/v1/runs", parentId=run, name="helper")
    await haltwire.call(CHAT, child.json["id"])
    await haltwire.usage(run)
    return run


@pytest.fixture
def check(office, cli, tmp_path):
    """Verify a file as someone who has only the public key."""
    key = office.audit("key").strip()

    def check(content, trust=("--trust", key)):
        saved = content if isinstance(content, bytes) else json.dumps(content).encode()
        (tmp_path / "saved").write_bytes(saved)
        said = cli("audit", "verify", "saved", *trust, HALTWIRE_DATA_DIR=str(tmp_path / "none"))
        assert not (tmp_path / "none").exists()
        return said

    return check


def leaves(value, path=()):
    if value and isinstance(value, dict | list):
        for name in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[name], (*path, name))
    else:
        yield path


def edited(document, path):
    inner = document = copy.deepcopy(document)
    for name in path[:-1]:
        inner = inner[name]
    old = inner[path[-1]]
    inner[path[-1]] = old + 1 if isinstance(old, int | float) else f"{old}0"
    return document


async def test_an_export_has_riskkernels_shape_and_the_record(run, office, haltwire):
    text = office.audit("export", run)
    export = json.loads(text)

    assert text == json.dumps(export, indent=2) + "\n"
    assert msgspec.json.decode(text, type=Export).run_id == run
    (entry,), (child,) = export["entries"], export["children"]
    assert list(entry) == [
        *("RunID", "StepIndex", "Provider", "Model", "PromptTokens", "CompletionTokens"),
        *("Dollars", "Priced", "ResponseID", "CreatedAt"),
    ]
    assert export["totals"] == {
        "runId": run,
        "calls": 1,
        "promptTokens": entry["PromptTokens"],
        "completionTokens": entry["CompletionTokens"],
        "dollars": entry["Dollars"],
    }
    assert entry["Dollars"] + child["dollars"] == float((await haltwire.usage(run))["dollars"])
    assert export["tool_calls"][0]["arguments"] == ARGUMENTS
    assert export["chain"]["seals"][-1]["lastSeq"] == len(export["record"]) == 5
    tools = json.loads(office.audit("tools", run))
    assert tools == {"run_id": run, "tool_calls": export["tool_calls"]}


def test_a_run_with_no_calls_has_empty_lists_and_an_unknown_one_fails(office):
    office.open("a")

    assert json.loads(office.audit("export", "a"))["entries"] == []
    for command in ("export", "tools", "compliance", "verify"):
        assert office.audit(command, "nothing").startswith("error: There is no run")


@on_sqlite
@pytest.mark.parametrize("command", ["export", "compliance"])
async def test_a_file_can_be_saved_again_but_not_changed(run, office, check, command):
    text = office.audit(command, run)
    document = json.loads(text)

    for saved in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        text.replace('"share": 1', '"share": 1.0').encode(),
        json.dumps(document, sort_keys=True, indent="\t", ensure_ascii=False).encode(),
    ):
        assert check(saved).startswith(f"Verified the file: run {run}")
    for path in leaves(document):
        assert check(edited(document, path)).startswith("error: "), path
    for name in document:
        assert check({k: v for k, v in document.items() if k != name}).startswith("error: "), name
    assert "`note` was changed" in check(document | {"note": "fine"})
    assert "a name twice" in check(text.replace("{", '{"children": [],', 1).encode())
    assert "not trusted" in check(document, trust=())


async def test_a_fault_in_a_file_is_named(run, office, check):
    export = json.loads(office.audit("export", run))

    assert f"Run {run}, event 2: it was changed" in check(edited(export, ("record", 1, "nanos")))
    assert "`totals` was changed" in check(edited(export, ("totals", "dollars")))
    assert "event 5: it is missing" in check(export | {"record": export["record"][:-1]})
    assert "is not a signed file" in check([])
    assert "cannot be read as JSON" in check(b"[" * 100_000)


async def test_a_compliance_report_counts_its_evidence(run, office, haltwire):
    await haltwire.cancel(run)

    report = json.loads(office.audit("compliance", run))

    evidence = {control["control"]: control["evidence"] for control in report["controls"]}
    assert list(evidence) == [
        *("budget_enforcement", "human_oversight", "tool_governance", "record_keeping")
    ]
    assert evidence["budget_enforcement"]["halted"] is False
    assert evidence["human_oversight"]["approvals"][0]["decidedBy"] == "operator"
    assert evidence["tool_governance"] == {"toolCalls": 1, "gated": 1, "blocked": 0}
    assert evidence["record_keeping"] == {"ledgerEntries": 1, "toolCalls": 1, "approvals": 1}
    assert "LLM06" in report["controls"][1]["owasp"][0]
    assert [event["type"] for event in report["events"]] == ["model_call", "approval", "tool_call"]
    assert report["integrity"]["chainHead"] == report["events"][2]["hash"]


def test_the_compliance_chain_is_riskkernels(office):
    office.now_us = 1_767_323_045_500_000
    office.open("a")
    office.charge("a", 75_000)

    (event,) = json.loads(office.audit("compliance", "a"))["events"]

    assert event["at"] == "2026-01-02T03:04:05.5Z"
    assert event["hash"] == "c994a5245b11c97d24c9c3aded61e92cf4bb8d4a1ac76dfa956d70be2cf9b073"
    assert [as_go_writes(number) for number in (7.5e-7, 1e-6, 20.0, -1e-9, 0)] == [
        *("7.5e-7", "0.000001", "20", "-1e-9", "0")
    ]
    assert as_go_writes("é<&\u2028\n") == '"é\\u003c\\u0026\\u2028\\n"'


async def test_the_api_exports_and_adds_up_and_refuses_an_altered_run(run, haltwire, office, check):
    export = await haltwire.operator.get(f"/v1/runs/{run}/export")
    summary = await haltwire.operator.get("/v1/audit/summary", by="name")

    assert check(export.body).startswith("Verified")
    assert [group["key"] for group in summary.json["groups"]] == ["(none)", "helper"]
    assert (await haltwire.operator.get("/v1/runs/nothing/export")).status == 404
    assert "by" in (await haltwire.operator.get("/v1/audit/summary", by="id; --")).message

    office.sql("UPDATE runs SET limit_loops = limit_loops + 1")
    assert (await haltwire.operator.get(f"/v1/runs/{run}/export")).code == "record_altered"
    office.sql("UPDATE runs SET limit_loops = limit_loops - 1")


def test_the_manual_lists_every_kind_of_event():
    manual = (Path(__file__).parents[2] / "docs" / "audit.md").read_text()

    assert [kind for kind in Kind if f"`{kind}`" not in manual] == []
