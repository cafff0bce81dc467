"""Signals, and the end of the child and all that it started."""

import os
import shlex
import signal
import sys
import urllib.error
import urllib.request

import psutil
import pytest

from haltwire.testing import Reply
from tests.support.shell import AGENT, HALTED, finish, is_gone, receipt_of, wait_for

# A grandchild that has its own session and has lost its parent, and then the child itself.
FAMILY = '(setsid sleep 90 & echo $!); echo $$ "$HALTWIRE_ENCLOSING_RUN"; exec sleep 90'


def start_family(shell, *options, before=""):
    wrapper = shell.start("run", "--json", *options, "--", "sh", "-c", before + FAMILY)
    orphan, (child, run_id) = wrapper.stdout.readline(), wrapper.stdout.readline().split()
    return wrapper, run_id, (orphan, child)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_to_the_wrapper_reaches_the_child_and_sets_the_status(shell, number):
    wrapper = shell.start("run", "--json", "--", "sh", "-c", "echo up; exec sleep 90")
    wrapper.stdout.readline()

    wrapper.send_signal(number)

    done = finish(wrapper)
    assert (done.returncode, receipt_of(done)["run"]["status"]) == (128 + number, "failed")


def test_the_child_starts_with_ordinary_signal_handling(shell):
    done = shell("run", "--", "sh", "-c", "kill -PIPE $$; echo survived")

    assert (done.returncode, done.stdout) == (128 + signal.SIGPIPE, "")


def test_a_deadline_kills_a_tree_that_ignores_term(shell):
    wrapper, _, pids = start_family(shell, "--seconds", 3, before="trap '' TERM; ")

    done = finish(wrapper)

    assert (done.returncode, receipt_of(done)["stoppedBy"]) == (HALTED, "time_budget_exceeded")
    assert receipt_of(done)["childExitCode"] == 128 + signal.SIGKILL
    assert all(map(is_gone, pids))


def test_a_cancel_ends_the_tree_and_offers_no_way_on(shell):
    wrapper, run_id, pids = start_family(shell)

    shell("runs", "cancel", run_id)

    receipt = receipt_of(finish(wrapper))
    assert (receipt["stoppedBy"], receipt["nextSteps"]) == ("cancelled", [])
    assert (wrapper.returncode, receipt["childExitCode"]) == (HALTED, 128 + signal.SIGTERM)
    assert all(map(is_gone, pids))


def test_the_global_stop_ends_the_tree_and_lets_no_other_start(shell):
    wrapper, _, pids = start_family(shell)

    shell("stop")

    assert receipt_of(finish(wrapper))["nextSteps"][0] == "haltwire unstop"
    assert all(map(is_gone, pids))
    late = shell("run", "--", "echo", "started")
    assert (late.returncode, late.stdout) == (HALTED, "")


def test_an_agent_that_spins_on_a_halt_gets_to_show_it_and_is_then_ended(shell):
    spin = f"while :; do {shlex.join(AGENT)} 2; sleep 1; done"

    done = shell("run", "--loops", 1, "--", "sh", "-c", spin)

    assert done.returncode == HALTED
    assert "haltwire stopped run" in done.stderr


def test_a_halt_lets_a_call_in_flight_finish(shell, provider):
    provider.script = Reply(delay_s=7)
    agent = shlex.join(AGENT)

    done = shell("run", "--loops", 1, "--", "sh", "-c", f"{agent} 1 & {agent} 1 & wait")

    assert (done.returncode, done.stdout) == (HALTED, "stop\n")


def test_an_idle_run_goes_on_and_a_finished_one_does_not(shell):
    script = f'echo "$HALTWIRE_ENCLOSING_RUN"; sleep 9; {shlex.join(AGENT)} 1; exec sleep 90'
    wrapper = shell.start("run", "--json", "sh", "-c", script, HALTWIRE_IDLE_SECONDS="1")
    run_id = wrapper.stdout.readline().strip()
    assert wrapper.stdout.readline() == "stop\n"

    shell("runs", "finish", run_id)

    assert receipt_of(finish(wrapper))["stoppedBy"] == "run_finished"


def test_what_a_child_leaves_running_at_an_ordinary_end_is_left_alone(shell):
    done = shell("run", "--", "sh", "-c", "sleep 90 >/dev/null 2>&1 & echo $!")

    assert not is_gone(done.stdout)
    os.kill(int(done.stdout), signal.SIGKILL)


@pytest.mark.parametrize("is_remote", [False, True], ids=["embedded", "daemon"])
def test_a_killed_wrapper_leaves_no_child_and_no_token_that_spends(shell, spawn, is_remote):
    daemon = spawn(HALTWIRE_DATA_DIR=shell.variables["HALTWIRE_DATA_DIR"])
    script = 'sleep 90 & echo $$ $! "$HALTWIRE_KEY" "$HALTWIRE_ENCLOSING_RUN"; wait'
    url = daemon.url if is_remote else None
    wrapper = shell.start("run", "--", "sh", "-c", script, HALTWIRE_URL=url)
    *pids, token, run_id = wrapper.stdout.readline().split()

    wrapper.kill()

    wait_for(lambda: all(map(is_gone, pids)))
    wait_for(lambda: shell.runs()[0]["status"] == "failed")
    headers = {"X-Haltwire-Key": token}
    for action in ("resume", "steps"):
        request = urllib.request.Request(f"{daemon.url}/v1/runs/{run_id}/{action}", b"", headers)
        try:
            status = urllib.request.urlopen(request).status
        except urllib.error.HTTPError as error:
            status = error.code
    assert status == (409 if is_remote else 401)


def test_a_wrapper_that_is_killed_in_the_childs_first_instant_leaves_no_child(shell):
    wrapper = shell.start("run", "--", "sh", "-c", "echo $$; kill -KILL $PPID; exec sleep 90")
    child = wrapper.stdout.readline()

    wait_for(lambda: is_gone(child))

    assert wrapper.wait() == -signal.SIGKILL
    wait_for(lambda: shell.runs()[0]["status"] == "failed")


def test_no_process_that_the_wrapper_starts_shows_a_key_to_ps(shell):
    wrapper = shell.start("run", "--", "sh", "-c", "echo; cat")
    wrapper.stdout.readline()

    shown = [str(process.environ()) for process in psutil.Process(wrapper.pid).children()]

    assert len(shown) >= 2 and not any("made-up" in variables for variables in shown)
    assert finish(wrapper).returncode == 0


def test_a_descriptor_that_the_shell_opened_reaches_the_child(shell):
    command = f"{shlex.quote(sys.executable)} -m haltwire run -- cat <(echo through)"

    assert shell("run", "--", "bash", "-c", command).stdout == "through\n"
