"""The document is valid, and requests made from it meet no fault and no other shape of answer."""

import asyncio
import json
import re
import site
import sys
from collections import Counter

import pytest
from schemathesis.specs.openapi.definitions import OPENAPI_31_VALIDATOR

from haltwire.server.api import ROUTES
from haltwire.server.api.openapi import document
from tests.support.control import ask, open_run
from tests.support.wires import CHAT

CHECKS = [
    "not_a_server_error",
    "content_type_conformance",
    "status_code_conformance",
    "response_schema_conformance",
]
QUICK = ("--phases=fuzzing", "--max-examples=4", "--seed=1", "--no-shrink")

CONFIG = """
[dictionaries]
runs.values = {runs}
approvals.values = {approvals}
names.values = ["ours"]

[parameters]
"query.wait" = 0
"path.id" = {{ dictionary = "runs", probability = 0.9 }}
"path.name" = {{ dictionary = "names", probability = 0.5 }}
"query.name" = {{ dictionary = "names", probability = 0.3 }}
"query.runId" = {{ dictionary = "runs", probability = 0.5 }}
"body.parentId" = {{ dictionary = "runs", probability = 0.5 }}
"body.approvalId" = {{ dictionary = "approvals", probability = 0.5 }}

[[operations]]
include-path = "/v1/approvals/{{id}}"
parameters = {{ "path.id" = {{ dictionary = "approvals", probability = 0.9 }}, "query.wait" = 0 }}
"""


def test_the_document_is_openapi_3_1_with_a_plain_name_for_everything():
    whole = document()
    operations = [operation for path in whole["paths"].values() for operation in path.values()]
    names = whole["components"]["schemas"].keys()

    OPENAPI_31_VALIDATOR.validate(whole)

    assert len({operation["operationId"] for operation in operations}) == len(ROUTES)
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(whole))) == names
    assert [name for name in names if not name.isalpha()] == [], "two types have one name"


async def fuzz(start, folder, role, options):
    """Run schemathesis against a daemon that has something of every kind. Counts the statuses."""
    (folder / "ours.md").write_text("# A note")
    haltwire = await start(HALTWIRE_MEMORY_DIR=str(folder))
    agent = await haltwire.new_key("ours")
    await haltwire.operator.post("/v1/policies", name="ours")
    runs = [await open_run(agent) for _ in range(8)]
    approvals = [await ask(agent, run) for run in runs]
    for run in runs:
        await agent.call(CHAT, run)
    await agent.cancel(runs[-1])
    config = CONFIG.format(runs=json.dumps(runs), approvals=json.dumps(approvals))
    (folder / "schemathesis.toml").write_text(config)
    token = (agent if role == "agent" else haltwire.operator).headers["X-Haltwire-Key"]

    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{haltwire.url}/openapi.json"),
        *(f"--header=Authorization: Bearer {token}", "--max-redirects=0"),
        *(f"--checks={check}" for check in CHECKS),
        *("--generation-database=none", "--suppress-health-check=all", "--warnings=off"),
        *("--report-har-path=requests.har", *options),
        cwd=folder,
        env={"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()},
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()

    assert process.returncode == 0, output.decode()
    entries = json.loads((folder / "requests.har").read_bytes())["log"]["entries"]
    assert all(entry["request"]["url"].startswith(haltwire.url) for entry in entries)
    return Counter(e["response"]["status"] for e in entries)


@pytest.mark.parametrize(
    ("ledger", "role"), [("postgres", "operator"), ("sqlite", "agent")], indirect=["ledger"]
)
async def test_generated_requests_meet_no_fault_and_only_documented_answers(start, tmp_path, role):
    statuses = await fuzz(start, tmp_path, role, QUICK)

    assert statuses[200] > 20 and statuses[201] and statuses[400]
