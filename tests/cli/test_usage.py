import os
import subprocess
import sys
from pathlib import Path

import pytest


def test_help_is_the_same_by_any_name(cli):
    assert cli("help") == cli("--help") == cli("-h")
    assert cli("help").startswith("Usage: haltwire")


@pytest.mark.parametrize("arguments", [[], ["nonsense"], ["memory"], ["completion", "csh"]])
def test_a_missing_or_unknown_command_exits_2(cli, arguments):
    assert cli(*arguments).startswith("2Usage: haltwire")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("mem", "memory"), ("memory ''", "list show"), ("chat --mo", "--model")],
)
def test_bash_completes_commands_and_options(cli, typed, offered):
    press_tab = f"""
        COMP_WORDS=(haltwire {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        $(complete -p haltwire | sed 's/.*-F //'); echo "${{COMPREPLY[*]}}"
    """
    path = f"{Path(sys.executable).parent}:{os.defpath}"

    command = ["bash", "-c", cli("completion", "bash") + press_tab]

    assert subprocess.check_output(command, env={"PATH": path}, text=True).strip() == offered


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_answers_to_what_their_script_asks(cli, shell):
    asking = {
        "_HALTWIRE_COMPLETE": f"complete_{shell}",
        "_TYPER_COMPLETE_ARGS": "haltwire mem",
        "_TYPER_COMPLETE_FISH_ACTION": "get-args",
    }

    assert f"_HALTWIRE_COMPLETE=complete_{shell}" in cli("completion", shell)
    assert "memory" in cli(**asking) and "serve" not in cli(**asking)


def test_starting_the_command_line_loads_no_server():
    code = "import sys, haltwire.cli; print({'aiohttp', 'rich', 'yaml'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"
