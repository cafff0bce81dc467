import json

import pytest

from tests.support.wires import CHAT

POLICY_FILE = """schemaVersion: 1
policies: [{name: tight, budget: {loops: 3}}]
teams: [{name: research, monthlyDollars: 500}]
"""


@pytest.fixture
def with_file(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY_FILE)
    return {"HALTWIRE_POLICY_FILE": str(tmp_path / "policy.yaml")}


async def test_a_key_works_from_its_making_to_its_revoking(cli, haltwire, ledger):
    (token,) = cli("keys", "create", "ci", "--daily-dollars", "$2.50", **ledger).splitlines()
    agent = haltwire.using(token)

    assert (await agent.call(CHAT)).status == 200
    assert (await haltwire.call(CHAT)).status == 401
    listing = cli("keys", "list", **ledger)
    assert "of $2.50" in listing and token not in listing and "local" not in listing

    cli("keys", "set", "ci", "--monthly-dollars", "0.0001", **ledger)
    assert (await agent.call(CHAT)).code == "monthly_budget_exceeded"

    assert "Revoked the key ci" in cli("keys", "revoke", "ci", **ledger)
    assert (await agent.call(CHAT)).status == 401
    assert "revoked" in cli("keys", "list", **ledger)


def test_what_a_person_should_know_goes_to_stderr(cli):
    cli("keys", "create", "first", "--team", "ops")
    for words in ("shown this once", "the first key", "haltwire teams set ops"):
        assert words in cli.stderr

    cli("teams", "set", "ops", "--daily-dollars", "5")
    made = json.loads(cli("keys", "create", "b", "--team", "ops", "--role", "Approver", "--json"))

    assert made["role"] == "approver" and made["token"].startswith("hw_key_")
    assert cli.stderr == "Made the approver key b. Its token is shown this once.\n"


def test_a_key_can_name_what_only_the_policy_file_has(cli, with_file):
    cli("keys", "create", "ci", "--policy", "tight", "--team", "research", **with_file)

    assert "no budget" not in cli.stderr
    assert json.loads(cli("keys", "list", "--json"))[-1]["policy"] == "tight"
    assert "of $500.00" in cli("teams", "list")
    assert "No `policy` is named 'loose'" in cli("keys", "set", "ci", "--policy", "loose")


def test_a_change_keeps_what_it_leaves_out(cli):
    cli("keys", "create", "ci", "--team", "ops", "--daily-dollars", "1", "--monthly-dollars", "9")
    cli("teams", "set", "ops", "--daily-dollars", "3")

    key = json.loads(cli("keys", "set", "ci", "--team", "", "--daily-dollars", "Default", "--json"))
    team = json.loads(cli("teams", "set", "ops", "--monthly-dollars", "30", "--json"))

    assert (key["team"], key["dailyDollars"], key["monthlyDollars"]) == ("", 100, 9)
    assert (team["dailyDollars"], team["monthlyDollars"]) == (3, 30)
    assert json.loads(cli("teams", "list", "--json")) == [team]


def test_setting_a_team_that_the_file_also_sets_says_which_wins(cli, with_file):
    cli("teams", "set", "research", "--daily-dollars", "1", **with_file)

    assert "wins when it is next loaded" in cli.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("keys create ci", "named 'ci' already"),
        ("keys create Operator", "haltwire's own"),
        ("keys create a/b", "The name is not valid"),
        ("keys create x --role admin", "The role is not valid"),
        ("keys create x --team a:b", "The team is not valid"),
        ("keys create x --daily-dollars nan", "The daily-dollars is not valid"),
        ("keys create x --daily-dollars -1", "The daily-dollars is not valid"),
        ("keys create x --monthly-dollars 1,5", "such as 2.50"),
        ("keys set ci", "Give --daily-dollars"),
        ("keys set api --daily-dollars 1", "comes from the settings"),
        ("keys revoke nobody", "No key is named 'nobody'"),
        ("teams set ops", "Give --daily-dollars"),
        ("teams set ops --daily-dollars inf", "The daily-dollars is not valid"),
    ],
)
def test_a_bad_command_names_its_cause_and_changes_nothing(cli, command, cause):
    cli("keys", "create", "ci")
    before = cli("keys", "list", "--json")

    output = cli(*command.split())

    assert output.startswith("error: ") and cause in output
    assert cli("keys", "list", "--json") == before and "No teams yet" in cli("teams", "list")
