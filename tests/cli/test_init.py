import stat
import subprocess
import sys

from haltwire.runtime.environment import Environment
from haltwire.runtime.policies.file import read_policy_file
from haltwire.runtime.settings import load_settings


def quickstart(folder, url):
    command = [sys.executable, "-S", folder / "quickstart.py"]  # Without any installed package.
    return subprocess.run(command, env={"HALTWIRE_URL": url}, capture_output=True, text=True)


def test_the_starter_files_are_private_and_fit_together(cli, tmp_path, monkeypatch):
    folder = tmp_path / "my agent/new"

    assert f"cd '{folder}' && haltwire serve" in cli("init", "my agent/new")

    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}
    assert modes == {".env": 0o600, "haltwire.yaml": 0o600, "quickstart.py": 0o600}
    monkeypatch.chdir(folder)
    settings = load_settings(Environment({}, folder / ".env"))
    (policy,) = read_policy_file(settings.policy_file).policies
    assert (policy.name, policy.budget.dollars) == ("starter", 2)


def test_nothing_is_overwritten_or_written_through_a_link(cli, tmp_path):
    (tmp_path / ".env").write_text("not even valid")
    (tmp_path / "haltwire.yaml").symlink_to("elsewhere")

    output = cli("init")

    assert "Kept .env" in output and "Wrote quickstart.py" in output
    assert (tmp_path / ".env").read_text() == "not even valid"
    assert not (tmp_path / "elsewhere").exists()
    assert cli("init", ".env").startswith("error: .env cannot be a folder")


def test_the_quickstart_says_how_to_start_a_missing_daemon(cli, tmp_path, closed_port):
    cli("init")

    done = quickstart(tmp_path, f"http://127.0.0.1:{closed_port}")

    assert done.returncode == 1 and "Start `haltwire serve`" in done.stderr


def test_the_quickstart_is_stopped_by_its_budget(cli, tmp_path, spawn):
    cli("init")

    done = quickstart(tmp_path, spawn().url)

    assert done.returncode == 0 and done.stdout.count("allowed") == 5
    assert "Stopped with a 402: loop_budget_exceeded" in done.stdout
