"""`haltwire mcp`, as a process."""

import json
import signal
import subprocess
import sys

import pytest

from tests.mcp.peers import SERVER, call, said

TOKEN = "a-made-up-token-of-the-operator"


@pytest.fixture(params=["on the ledger", "through a daemon"])
def haltwire(request, user_environment, tmp_path, spawn, data_dir):
    def haltwire(*arguments, **environment):
        if arguments[0] == "mcp" and request.param == "through a daemon":
            ours = {"HALTWIRE_DATA_DIR": str(data_dir), "HALTWIRE_OPERATOR_TOKEN": TOKEN}
            remote = {"HALTWIRE_URL": spawn(**ours | environment).url, "HALTWIRE_KEY": TOKEN}
            environment = remote | environment | {"HALTWIRE_DATA_DIR": str(tmp_path / "unused")}
        return subprocess.Popen(
            [sys.executable, "-m", "haltwire", *arguments],
            env=user_environment | environment,
            cwd=tmp_path,
            text=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )

    return haltwire


def test_a_call_waits_for_an_approval_from_another_terminal(haltwire, tmp_path):
    (tmp_path / ".env").write_text("HALTWIRE_APPROVAL_DEFAULT_SAFE=false\nFROM_FILE=1")
    ours = {"HALTWIRE_API_TOKEN": "made-up", "COPY": "made-up", "KEY": "hw_key_made-up"}
    options = "--run", "job", "--read-only", "exit"
    waiting = json.loads(call(1, "write"))
    waiting["params"]["_meta"] = {"progressToken": 1}

    with haltwire("mcp", *options, "--", *SERVER, TOKEN="mine", **ours) as wrapper:
        print(json.dumps(waiting), file=wrapper.stdin, flush=True)
        approval = json.loads(wrapper.stdout.readline())["params"]["message"].split()[-1][:-1]
        (tmp_path / ".env").unlink()
        with haltwire("approvals", "approve", approval) as approver:
            assert approver.wait() == 0, approver.stderr.read()
        result = next(m for m in map(json.loads, wrapper.stdout) if "result" in m)["result"]
        print(call(2, "exit"), file=wrapper.stdin, flush=True)

        assert wrapper.wait() == 7
        assert "has exited" in said(json.loads(wrapper.stdout.read()))
        assert "starting with mine\n" in wrapper.stderr.read()
    assert not result["structuredContent"]["env"].keys() & {*ours, "FROM_FILE"}


def test_piped_messages_are_all_answered_under_the_named_policy(haltwire, tmp_path):
    policy = "{name: strict, toolAllowlist: [read], unattended: [read]}"
    (file := tmp_path / "haltwire.yaml").write_text(f"schemaVersion: 1\npolicies: [{policy}]")
    lines = [call(1, "wipe"), "\r\n", f"[{call(2, 'wipe').strip()}]\n", " " * 2**24 + "{}\n"]
    wrapper = haltwire("mcp", "--policy", "strict", "--", *SERVER, HALTWIRE_POLICY_FILE=str(file))

    output, _ = wrapper.communicate("".join([*lines, call(3, "read")]))

    blocked, batch, huge, allowed = map(json.loads, output.splitlines())
    assert blocked["result"]["isError"] and "did not run this call" in said(blocked)
    assert "no batches" in batch["error"]["message"]
    assert "larger than 10 MiB" in huge["error"]["message"]
    assert (allowed["id"], wrapper.returncode) == (3, 0)


def test_a_signal_ends_even_a_server_that_ignores_it(haltwire):
    with haltwire(
        "mcp", "--", "/bin/sh", "-c", "trap '' TERM; exec \"$@\"", "-", *SERVER
    ) as wrapper:
        print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=wrapper.stdin, flush=True)
        assert json.loads(wrapper.stdout.readline())["id"] == 1

        wrapper.terminate()

        assert wrapper.wait() == 128 + signal.SIGKILL


def test_a_signal_ends_it_even_if_its_client_has_stopped_reading(haltwire):
    message = json.loads(call(1, "read"))
    message["params"]["arguments"] = {"text": "words " * 200_000}
    with haltwire("mcp", "--read-only", "read", "--", *SERVER) as wrapper:
        print(json.dumps(message), file=wrapper.stdin, flush=True)
        assert wrapper.stdout.read(1) == "{"

        wrapper.terminate()

        assert wrapper.wait(30) == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["--", "./absent"], {}, "'./absent' is not a command"),
        (["--", "./script"], {}, "check its first line"),
        (["--policy", "absent", "--", *SERVER], {}, "'absent' is not known. --policy takes"),
        (["--", *SERVER], {"HALTWIRE_URL": "http://localhost:1"}, "No haltwire answers at"),
    ],
)
def test_what_keeps_it_from_starting_is_one_line(haltwire, tmp_path, arguments, environment, cause):
    (script := tmp_path / "script").write_text("#!/absent\n")
    script.chmod(0o755)
    wrapper = haltwire("mcp", *arguments, **environment)

    output, errors = wrapper.communicate("")

    assert (output, wrapper.returncode, errors.count("\n")) == ("", 1, 1)
    assert cause in errors
