import json
import sys

import pytest

NOTE = "# Ship\x1b[2J [red]it\n\tNever on a Friday.\x9b"


@pytest.fixture(autouse=True)
def notes(tmp_path):
    (tmp_path / "memory/team").mkdir(parents=True)
    (tmp_path / "memory/team/deploys.md").write_text(NOTE)
    (tmp_path / "memory/people.yaml").write_text("lead: me")


def test_files_are_listed_and_searched(cli):
    assert [
        line.split(maxsplit=2) for line in map(str.strip, cli("memory", "list").splitlines())
    ] == [
        ["NAME", "FORMAT", "TITLE"],
        ["people.yaml", "yaml", "people"],
        ["team/deploys.md", "markdown", r"Ship\x1b[2J [red]it"],
    ]
    (found,) = json.loads(cli("memory", "list", "team", "--query", "friday", "--json"))
    assert (found["namespace"], found["name"]) == ("team", "deploys.md")
    assert "holds 'monday'" in cli("memory", "list", "--query", "monday")
    assert "set HALTWIRE_MEMORY_DIR" in cli("memory", "list", RISKKERNEL_MEMORY_DIR="elsewhere")


def test_a_pipe_gets_the_exact_content_and_a_terminal_no_controls(cli, monkeypatch):
    assert cli("memory", "show", "deploys", "team") == NOTE

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    assert cli("memory", "show", "team/deploys") == (
        "# Ship\\x1b[2J [red]it\n\tNever on a Friday.\\x9b"
    )


def test_a_refusal_is_one_line(cli):
    assert cli("memory", "show", "nothing").startswith("error: There is no memory file 'nothing'")
    assert cli("memory", "list", "..").startswith("error: `namespace` must not")
