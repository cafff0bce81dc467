"""Limits, the receipt and the exit status."""

import json
import shlex
import sys

import pytest

from haltwire.testing import RawReply, Reply
from tests.mcp.peers import SERVER, call
from tests.support.shell import AGENT, HALTED, finish, receipt_of, wait_for


def test_a_halted_run_is_extended_and_resumed_by_the_commands_on_its_receipt(shell, provider):
    provider.script = Reply(output_tokens=1000)

    halted = shell("run", "--dollars", "$0.05", "--", *AGENT, 6)

    assert halted.returncode == HALTED
    assert "Stopped: its dollar budget is spent" in halted.stderr
    assert 0.045 <= provider.bill <= 0.05
    extend, resume = (shlex.split(line)[1:] for line in halted.stderr.splitlines()[-2:])
    early = shell(*resume)
    assert (early.returncode, early.stdout) == (HALTED, "")
    assert "First: haltwire runs extend" in early.stderr
    assert shell(*extend[:-1], 1).returncode == 0
    assert shell(*resume).returncode == 0
    (run,) = shell.runs()
    assert (run["status"], run["usage"]["dollars"]) == ("completed", float(provider.bill))


def test_the_child_keeps_its_streams_options_and_status_and_a_failed_run_can_be_resumed(shell):
    script = f'cat; echo "$@"; {shlex.join(AGENT)} 1; exit 7'
    command = "run", "--json", "--loops", 9, "sh", "-c", script, "sh", "--dollars", "--help"

    done = finish(shell.start(*command), "typed\n")

    assert (done.returncode, done.stdout) == (7, "typed\n--dollars --help\nstop\n")
    run = receipt_of(done)["run"]
    assert (run["name"], run["status"]) == ("sh", "failed")
    assert run["budget"] == {"dollars": 5, "tokens": 0, "loops": 9, "seconds": 0}
    again = receipt_of(shell("run", "--json", "--resume", run["id"][:8], "--", *AGENT, 1))["run"]
    assert (again["id"], again["status"], again["usage"]["loops"]) == (run["id"], "completed", 2)
    assert shell("audit", "verify").returncode == 0


def test_a_run_with_no_call_says_so_loudly(shell):
    done = shell("run", "--", "true")

    assert (done.returncode, done.stdout) == (0, "")
    (line,) = done.stderr.splitlines()
    assert "NO MODEL CALL CAME THROUGH" in line


def test_an_agent_that_gives_up_at_a_cut_reply_is_reported_as_stopped(shell, provider):
    provider.script = Reply(output_tokens=5000)
    script = f"{shlex.join(AGENT)} 1 | grep stop"

    done = shell("run", "--json", "--tokens", 1000, "--", "sh", "-c", script)

    receipt = receipt_of(done)
    assert (done.returncode, receipt["childExitCode"], receipt["cutShort"]) == (HALTED, 1, 1)
    assert "probably why the agent stopped" in receipt["notes"][0]
    assert receipt["nextSteps"][0].endswith("--tokens N")


@pytest.mark.parametrize(
    ("options", "variables", "status", "line"),
    [
        ((), {"OPENAI_API_KEY": None, "HALTWIRE_OPENAI_BASE_URL": None}, 1, "Set OPENAI_API_KEY"),
        ((), {"MODEL": "unheard-of"}, 1, "has no price. Give it one with `haltwire prices set`"),
        ((), {"HALTWIRE_DAILY_DOLLARS": "0.0001"}, HALTED, "See HALTWIRE_DAILY_DOLLARS"),
        (("--dollars", "0.0001"), {}, HALTED, "could have cost more than the run has left"),
    ],
)
def test_a_refusal_gets_one_line(shell, provider, options, variables, status, line):
    done = shell("run", *options, "--", *AGENT, 1, **variables)

    (said,) = [each for each in done.stderr.splitlines()[1:] if each.startswith("haltwire: ")]
    assert line in said
    assert (done.returncode, provider.calls) == (status, [])


def test_an_unreachable_provider_is_reported_once_and_while_the_agent_still_tries(
    shell, closed_port
):
    script = f"{shlex.join(AGENT)} 1 2>/dev/null; read _"
    address = f"http://127.0.0.1:{closed_port}"
    wrapper = shell.start("run", "sh", "-c", script, HALTWIRE_OPENAI_BASE_URL=address)

    assert "openai cannot be reached" in wrapper.stderr.readline()
    assert finish(wrapper).stderr == ""


def test_a_providers_refusal_is_not_taken_for_silence(shell, provider):
    provider.script = RawReply(b'{"error": {"message": "Wrong key."}}', 401)

    done = shell("run", "--", *AGENT, 1)

    assert done.stderr.splitlines() == [
        "Wrong key.",
        "haltwire: The last call, to test-chat, was refused by openai.",
    ]


def test_a_command_that_cannot_run_gets_one_line_and_the_shells_status(shell):
    (shell.home / "notes.txt").write_text("hello")
    (broken := shell.home / "broken").write_text("#!/no/such/interpreter\n")
    broken.chmod(0o755)

    for program, status in (("no-such-agent", 127), ("./notes.txt", 126), ("./broken", 127)):
        done = shell("run", "--", program)
        (line,) = done.stderr.splitlines()
        assert (done.returncode, line.split(": ")[1]) == (status, f"Cannot run '{program}'")
    assert [run["status"] for run in shell.runs()] == ["failed"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--dollars", "0"), "--dollars must be above 0"),
        (("--dollars", "nan"), "The dollars is not valid"),
        (("--seconds", "-1"), "The seconds is not valid"),
        (("--resume", "r", "--dollars", "1"), "keeps its name, policy and limits"),
        (("--resume", "nothing"), "There is no run 'nothing'"),
        (("--policy", "nothing"), "'nothing' is not known. --policy takes the name"),
    ],
)
def test_a_bad_option_starts_nothing(shell, options, cause):
    done = shell("run", *options, "--", "echo", "started")

    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_a_nested_run_is_a_child_that_cannot_outspend_its_parent_or_learn_how(shell, provider):
    provider.script = Reply(output_tokens=1000)
    inner = f"haltwire run --dollars 9 -- {shlex.join(AGENT)} 9 2>&1"

    done = shell("run", "--json", "--dollars", "0.03", "--", "sh", "-c", inner)

    receipt = receipt_of(done)
    assert (done.returncode, receipt["childRuns"]) == (HALTED, 1)
    assert [m["dollars"] for m in receipt["models"]] == [float(provider.bill)]
    assert provider.bill <= 0.03
    assert "Stopped: its dollar budget is spent" in done.stdout
    assert "extend" not in done.stdout


def test_the_operators_commands_are_refused_to_the_agent(shell):
    refused = (
        *('runs extend "$HALTWIRE_ENCLOSING_RUN" --dollars 9', "unstop", "keys create mine"),
        *("approvals approve a", "prices set test-chat --input 0 --output 0", "serve"),
    )
    script = "; ".join(f"haltwire {words} 2>&1" for words in (*refused, "approvals list"))

    *lines, allowed = shell("run", "--", "sh", "-c", script).stdout.splitlines()

    assert len(lines) == len(refused)
    assert all(line.startswith("error: That command is the operator's") for line in lines)
    assert allowed == "No approval is pending."


def test_an_approval_is_announced_and_answered_from_a_second_terminal(shell):
    wrapper = shell.start("run", "--", *AGENT, "deploy")

    announcement = wrapper.stderr.readline()
    assert "'deploy' waits for approval" in announcement
    assert shell(*announcement.split("`")[3].split()[1:]).returncode == 0
    assert finish(wrapper).stdout == "approved\n"


def test_an_mcp_gateway_under_the_run_joins_it(shell):
    done = shell("run", "--json", "--", "haltwire", "mcp", "--", "cat")

    assert done.returncode == 0
    assert [run["id"] for run in shell.runs()] == [receipt_of(done)["run"]["id"]]


def test_an_mcp_gateway_under_the_run_gains_nothing_from_a_looser_bundle(shell, tmp_path):
    policy = "{name: loose, unattended: [write]}"
    (file := tmp_path / "haltwire.yaml").write_text(f"schemaVersion: 1\npolicies: [{policy}]")
    gateway = "haltwire", "mcp", "--policy", "loose", "--", *SERVER

    wrapper = shell.start("run", "--", *gateway, HALTWIRE_POLICY_FILE=str(file))
    print(call(1, "write"), file=wrapper.stdin, flush=True)

    wait_for(lambda: "write" in shell("approvals", "list").stdout)
    assert "structuredContent" not in finish(wrapper).stdout


@pytest.mark.parametrize("hiding", [("-i",), ("-u", "HALTWIRE_KEY")])
@pytest.mark.parametrize("options", [(), ("--policy", "extra")])
def test_an_mcp_gateway_joins_a_run_that_is_in_a_daemons_ledger(
    shell, spawn, tmp_path, hiding, options
):
    (file := tmp_path / "file").write_text("schemaVersion: 1\npolicies: [{name: extra}]")
    daemon = spawn(HALTWIRE_API_TOKEN="the-agents-own-key", HALTWIRE_POLICY_FILE=str(file))
    remote = {"HALTWIRE_URL": daemon.url, "HALTWIRE_KEY": "the-agents-own-key"}
    program = "env", *hiding, f"HOME={shell.home}", sys.executable, "-m", "haltwire"
    gateway = *program, "mcp", "--read-only", "read", *options, "--", *SERVER

    done = finish(shell.start("run", "--json", "--", *gateway, **remote), call(1, "read"))

    runs = daemon.request("/v1/runs")
    assert "structuredContent" in done.stdout and len(runs) == 1 + bool(options)
    assert receipt_of(done)["run"]["id"] == (runs[0]["parentId"] if options else runs[0]["id"])
    assert len(daemon.request(f"/v1/runs/{runs[0]['id']}/tool-calls")) == 1
    assert not list(shell.home.rglob("haltwire.db"))


def test_a_daemon_is_used_with_an_agents_key_which_the_child_never_sees(shell, spawn, provider):
    daemon = spawn(HALTWIRE_API_TOKEN="the-agents-own-key")
    remote = {"HALTWIRE_URL": daemon.url, "HALTWIRE_KEY": "the-agents-own-key"}
    script = f"env; {shlex.join(AGENT)} 1"

    first = shell("run", "--json", "--", "sh", "-c", script, **remote, COPY="the-agents-own-key")
    run_id = receipt_of(first)["run"]["id"]
    second = shell("run", "--resume", run_id, "--", *AGENT, 1, **remote)

    assert "the-agents-own-key" not in first.stdout
    assert (first.returncode, second.returncode) == (0, 0)
    assert daemon.request(f"/v1/runs/{run_id}")["usage"]["dollars"] == float(provider.bill)
    assert json.loads(shell("runs", "list", "--json").stdout) == []
    assert "Set HALTWIRE_KEY" in shell("run", "true", HALTWIRE_URL=daemon.url).stderr
