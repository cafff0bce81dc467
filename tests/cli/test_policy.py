import json
import re
from pathlib import Path

FILE = """schemaVersion: 1
policies:
  - {name: "ci\\e[2J", budget: {dollars: 2, loops: 50}, redact: [email, ip]}
"""


def test_validate_lists_the_bundles(cli, tmp_path):
    (path := tmp_path / "ours.yaml").write_text(FILE)

    listing = cli("policy", "validate", str(path))

    assert re.search(r"ci\\x1b\[2J +enforce +\$2.00, 50 loops +any +0 +0 +email, ip", listing)
    assert cli("policy", "validate", HALTWIRE_POLICY_FILE=str(path)) == listing
    assert json.loads(cli("policy", "validate", "ours.yaml", "--json"))["policies"][0]["redact"]


def test_validate_fails_with_the_line(cli, tmp_path):
    (tmp_path / "ours.yaml").write_text(FILE.replace("budget", "buget"))

    assert cli("policy", "validate", "ours.yaml").startswith("error: ours.yaml, line 3: 'buget'")
    assert cli("policy", "validate", "none.yaml").startswith("error: none.yaml cannot be read")


def test_the_published_schema_is_current(cli):
    published = (Path(__file__).parents[2] / "docs/policy.schema.json").read_text()

    assert cli("policy", "schema") == published, "Run: haltwire policy schema > that file"


async def test_a_bundle_that_left_the_file_binds_until_it_is_deleted(cli, start, ledger, tmp_path):
    path = tmp_path / "ours.yaml"
    path.write_text("schemaVersion: 1\npolicies: [{name: default, budget: {loops: 7}}]")
    assert "No bundle is stored" in cli("policy", "list", **ledger)
    await start(HALTWIRE_POLICY_FILE=str(path))
    haltwire = await start()

    async def loops():
        return (await haltwire.post("/v1/runs", budget={"loops": 9})).json["budget"]["loops"]

    assert await loops() == 7
    assert re.search("default +enforce +7 loops", cli("policy", "list", **ledger))
    assert "Deleted the bundle default" in cli("policy", "delete", "default", **ledger)
    assert await loops() == 9
    assert json.loads(cli("policy", "list", "--json", **ledger)) == []
    assert "No policy is named 'default'" in cli("policy", "delete", "default", **ledger)
