"""`haltwire run --record` and `--resume`, as processes."""

import json
import os
import shlex
import signal
import sys
from pathlib import Path

import pytest

from haltwire.testing import Reply
from tests.mcp.peers import PARROT
from tests.support.shell import AGENT, HALTED, finish, receipt_of, wait_for

HERE = Path(__file__).parent
SCRIPT = sys.executable, HERE / "script.py"


@pytest.mark.usefixtures("unmeasured")
def test_a_script_killed_with_its_wrapper_at_call_7_of_10_pays_for_10(
    shell, provider, numbered, tmp_path
):
    journal, toolbox = tmp_path / "journal", HERE.parent / "mcp/toolbox.py"
    server = {"name": "box", "command": sys.executable, "args": [str(toolbox), str(journal)]}
    policy = {"name": "default", "unattended": ["wipe"]}
    file = {"schemaVersion": 1, "policies": [policy], "mcpServers": [server]}
    (path := tmp_path / "haltwire.yaml").write_text(json.dumps(file))
    shell.variables |= {"HALTWIRE_POLICY_FILE": str(path), "WIPE": "1"}

    killed = shell("run", "--record", "--", *SCRIPT, CRASH="wrapper")
    assert (killed.returncode, len(provider.calls)) == (-signal.SIGKILL, 6), killed.stderr
    run = killed.stderr.split("Recording run ")[1].split(".")[0]
    wait_for(lambda: shell.runs()[0]["status"] == "failed")
    resumed = shell("run", "--json", "--resume", run, "--", *SCRIPT)

    assert resumed.stdout.split() == [f"reply{number}" for number in range(1, 11)]
    assert (len(provider.calls), journal.read_text()) == (10, "wiped\n")
    receipt = receipt_of(resumed)
    assert (receipt["replayedCalls"], receipt["run"]["usage"]["loops"]) == (7, 10)
    assert receipt["run"]["usage"]["dollars"] == float(provider.bill)
    assert "11 replies" in shell("runs", "show", run).stdout
    assert shell("runs", "forget", run).stdout.endswith(": 11.\n")
    assert shell("audit", "verify").returncode == 0


@pytest.mark.parametrize("options", [(), ("--policy", "extra")])
def test_a_stdio_gateway_with_an_emptied_environment_is_replayed(shell, tmp_path, options):
    policies = [{"name": "default", "unattended": ["write"]}, {"name": "extra"}]
    (path := tmp_path / "file").write_text(json.dumps({"schemaVersion": 1, "policies": policies}))
    shell.variables["HALTWIRE_POLICY_FILE"] = str(path)
    emptied = "env", "-i", f"HOME={shell.home}", sys.executable, "-m", "haltwire"
    gateway = *emptied, "mcp", *options, "--", PARROT["command"], *PARROT["args"]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "write"}}

    def attempt(*how):
        return finish(shell.start("run", "--json", *how, "--", *gateway), json.dumps(call) + "\n")

    first = attempt("--record")
    second = attempt("--resume", receipt_of(first)["run"]["id"])

    assert json.loads(second.stdout)["result"] == json.loads(first.stdout)["result"]
    assert (receipt_of(second)["replayedCalls"], receipt_of(first)["childRuns"]) == (
        1,
        bool(options),
    )


def test_a_nested_script_killed_during_call_7_of_10_pays_for_10(shell, provider):
    provider.script = lambda received: Reply(delay_s=3 * (len(provider.calls) == 7))
    # The inner wrapper's child writes its own id down, and then becomes the agent.
    inner = "sh", "-c", 'echo $$ > pid; exec "$@"', "sh", *AGENT, 10
    nested = sys.executable, "-m", "haltwire", "run", "--", *inner

    first = shell.start("run", "--record", "--", *nested)
    wait_for(lambda: len(provider.calls) == 7)
    os.kill(int((shell.home / "pid").read_text()), signal.SIGKILL)
    advice = finish(first).stderr.splitlines()[-1]
    resumed = shell(*shlex.split(advice)[1:])

    assert (resumed.returncode, len(resumed.stdout.split())) == (0, 10)
    assert len(provider.calls) == 10 and "7 calls, free" in resumed.stderr


def test_a_halted_run_on_a_daemon_replays_to_where_it_stopped(shell, spawn, provider, data_dir):
    shell.variables["HALTWIRE_URL"] = spawn(HALTWIRE_DATA_DIR=str(data_dir)).url
    halted = shell("run", "--json", "--record", "--loops", 2, "--", *AGENT, 3)
    run = receipt_of(halted)["run"]["id"]

    again = shell("run", "--resume", run, "--", *AGENT, 3)

    assert (again.returncode, again.stdout, len(provider.calls)) == (HALTED, halted.stdout, 2)
    warning, *_, extension, _ = again.stderr.splitlines()
    assert extension.strip() == f"haltwire runs extend {run} --loops N"
    assert "after 5 s without one" in warning and warning.endswith(extension.strip())


def test_a_run_without_recordings_says_so_and_goes_live(shell, provider):
    run = receipt_of(shell("run", "--json", "--", *AGENT, 1))["run"]["id"]

    resumed = shell("run", "--resume", run, "--", *AGENT, 1)

    assert "has no recordings" in resumed.stderr and len(provider.calls) == 2
