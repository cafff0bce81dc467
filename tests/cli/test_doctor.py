import asyncio
import json
import re

import pytest

from haltwire.store.migrate import MIGRATIONS
from tests.support.books import connect


@pytest.fixture
def doctor(cli, closed_port, data_dir):
    """By check, the status and the message. It also holds the exit status to the findings."""
    data_dir.chmod(0o700)

    def doctor(**settings):
        output = cli("doctor", "--json", **{"HALTWIRE_PORT": str(closed_port), **settings})
        found = {
            row["check"]: f"{row['status']} {row['message']}" for row in json.loads(cli.stdout)
        }
        assert output.startswith("error: ") == any(v.startswith("fail") for v in found.values())
        return found

    return doctor


def troubles(found):
    return {check for check, finding in found.items() if not finding.startswith("ok")}


def test_a_new_machine_gets_warnings_and_is_left_untouched(doctor, tmp_path):
    found = doctor(HALTWIRE_DATA_DIR=str(tmp_path / "new/data"))

    assert troubles(found) == {"providers", "keys", "daemon"}
    assert "haltwire serve" in found["daemon"] and "OPENAI_API_KEY" in found["providers"]
    assert not (tmp_path / "new").exists()


async def test_a_sound_set_up_passes_until_its_daemon_is_not_ready(doctor, haltwire, ledger):
    await haltwire.new_key("ci")
    port = haltwire.url.rpartition(":")[2]
    settings = {**ledger, "HALTWIRE_PORT": port, "OPENAI_API_KEY": "made-up-secret"}

    sound = await asyncio.to_thread(doctor, **settings)
    haltwire.governor.closing = True
    closing = await asyncio.to_thread(doctor, **settings)

    assert troubles(sound) == set() and "made-up-secret" not in str(sound)
    assert troubles(closing) == {"daemon"} and "/readyz answered 503" in closing["daemon"]


async def test_a_default_bundle_that_is_not_in_the_file_is_a_warning(
    doctor, haltwire, ledger, tmp_path
):
    (path := tmp_path / "ours.yaml").write_text("schemaVersion: 1\npolicies: [{name: default}]")
    await haltwire.operator.post("/v1/policies", name="strict")
    assert doctor(**ledger)["bundles"] == "ok In the ledger and not in the file: strict."

    await haltwire.operator.post("/v1/policies", name="default")

    assert re.match("warn .*`haltwire policy delete default`", doctor(**ledger)["bundles"])
    assert "bundles" not in troubles(doctor(**ledger, HALTWIRE_POLICY_FILE=str(path)))


def test_an_mcp_servers_missing_variable_fails_as_it_would_stop_the_daemon(doctor, tmp_path):
    server = "{name: files, command: files, env: {TOKEN: '${FILES_TOKEN}'}}"
    (path := tmp_path / "ours.yaml").write_text(f"schemaVersion: 1\nmcpServers: [{server}]")

    assert re.match("fail .*FILES_TOKEN", doctor(HALTWIRE_POLICY_FILE=str(path))["policy"])
    assert "policy" not in troubles(doctor(HALTWIRE_POLICY_FILE=str(path), FILES_TOKEN="made-up"))


@pytest.mark.parametrize(
    ("settings", "check", "finding"),
    [
        ({"DEFAULT_PROVIDER": "acme"}, "settings", "fail HALTWIRE_DEFAULT_PROVIDER must be"),
        ({"DATA_DIR": "{file}/data"}, "data", "fail {file} is not a folder"),
        ({"API_TOKEN": "a", "OPERATOR_TOKEN": "a"}, "operator", "fail HALTWIRE_API_TOKEN is the"),
        ({"PRICING_FILE": "{file}"}, "prices", "fail The price file {file} cannot be used: line 1"),
        ({"PRICING_FILE": "{file}.gone"}, "prices", "fail HALTWIRE_PRICING_FILE names"),
        ({"POLICY_FILE": "{file}"}, "policy", "fail {file}, line 1"),
        ({"MEMORY_DIR": "{file}"}, "memory", "fail {file} is not a folder"),
        ({"DATABASE_URL": "nonsense"}, "ledger", "fail HALTWIRE_DATABASE_URL is not"),
        ({"HOST": "0.0.0.0"}, "keys", "fail Binding to 0.0.0.0 needs a key"),
        ({"DEFAULT_DOLLARS": "0"}, "budget", "warn The default budget"),
        ({"DAILY_DOLLARS": "0"}, "ceiling", "warn New runs can spend without end"),
    ],
)
def test_each_bad_setting_has_its_line(doctor, tmp_path, settings, check, finding):
    (file := tmp_path / "notes").write_text("My notes.")

    found = doctor(**{f"HALTWIRE_{name}": v.format(file=file) for name, v in settings.items()})

    assert found[check].startswith(finding.format(file=file))


def test_files_that_others_can_read_get_the_command_that_fixes_them(doctor, cli, data_dir):
    cli("keys", "list")
    data_dir.chmod(0o755)
    (data_dir / "operator.token").chmod(0o644)

    found = doctor()

    assert "chmod 700" in found["data"] and "chmod 600" in found["operator"]


async def test_it_reads_the_stop_and_the_keys_from_the_ledger(doctor, haltwire, ledger):
    await haltwire.operator.post("/v1/policies", name="gone")
    await haltwire.operator.post("/v1/teams", name="ops", dailyDollars=1)
    await haltwire.new_key("lost", policy="gone")
    await haltwire.new_key("endless", dailyDollars=0)
    await haltwire.new_key("in-team", dailyDollars=0, team="ops")
    await haltwire.operator.request("DELETE", "/v1/policies/gone")
    await haltwire.operator.post("/v1/stop")

    found = doctor(**ledger)

    assert found["keys"].startswith("fail") and "lost (gone)" in found["keys"]
    assert "under endless. " in found["ceiling"] and "haltwire unstop" in found["stop"]


def test_a_ledger_of_another_release_is_reported_and_not_migrated(doctor, ledger):
    newest = len(list(MIGRATIONS.glob("*.sql")))
    with connect(ledger) as db:
        db.execute("DELETE FROM migrations WHERE version = ?", [newest])
        assert doctor(**ledger)["ledger"].startswith("warn It is of an earlier release")
        db.execute("INSERT INTO migrations VALUES (?), (?)", [newest, newest + 1])
        assert "Upgrade haltwire" in doctor(**ledger)["ledger"]


def test_a_broken_ledger_fails_on_one_line_of_text(doctor, cli, data_dir, closed_port):
    (data_dir / "haltwire.db").write_text("My notes. " * 100)

    output = cli("doctor", HALTWIRE_PORT=str(closed_port))

    assert output == "error: These checks failed: ledger."
    assert "fail  ledger     It cannot be opened (haltwire.db: file is not a" in cli.stdout
