"""Stdio servers that the daemon runs, and how they are written in the file."""

import asyncio
import logging

import psutil
import pytest

from haltwire.kernel.errors import SetupError
from haltwire.runtime.environment import Environment
from haltwire.runtime.mcp.servers import check_variables
from haltwire.runtime.policies.file import read_policy_file
from haltwire.runtime.settings import load_settings
from tests.mcp.peers import PARROT, STATELESS, Agent, messages_in, said
from tests.support.client import until
from tests.support.databases import on_sqlite


def about(reply):
    return reply["result"]["structuredContent"]


def has_ended(reply):
    return until(lambda: not psutil.pid_exists(about(reply)["pid"]))


@on_sqlite
async def test_a_program_gets_its_own_variables_and_none_of_the_daemons(
    gateway, monkeypatch, caplog
):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    monkeypatch.setenv("HALTWIRE_API_TOKEN", "made-up-token")
    env = {"TOKEN": "${SECRET}", "AS_IS": "$${SECRET}"}
    agent = await gateway(settings={"SECRET": "made-up-secret"}, env=env, **PARROT)

    seen = about(await agent.open())["env"]

    assert (seen["TOKEN"], seen["AS_IS"]) == ("made-up-secret", "${SECRET}")
    assert "PATH" in seen and not seen.keys() & {"OPENAI_API_KEY", "HALTWIRE_API_TOKEN", "SECRET"}
    await until(lambda: "starting with [SECRET]" in caplog.text)
    assert "made-up-secret" not in caplog.text


@on_sqlite
async def test_programs_are_bounded_and_end_on_delete_and_at_shutdown(gateway):
    first = await gateway(settings={"HALTWIRE_MCP_MAX_PROCESSES": "2"}, **PARROT)
    second, third = Agent(first.haltwire), Agent(first.haltwire)
    spare = await first.call("read", _meta=STATELESS)
    deleted, kept = await first.open(), await second.open()
    await has_ended(spare)

    assert "2 others run" in (await third.ask("initialize"))["error"]["message"]
    assert ((await third.post("tools/list")).status, (await third.send("GET")).status) == (400, 405)
    assert (await first.send("DELETE")).status == 200
    await has_ended(deleted)
    assert (await first.post("tools/call", name="write")).status == 404
    await third.open()
    await first.haltwire.stop()
    assert not psutil.pid_exists(about(kept)["pid"])


@on_sqlite
async def test_an_idle_program_is_ended_and_one_that_dies_loses_its_session(gateway):
    idle = await gateway(settings={"HALTWIRE_MCP_IDLE_SECONDS": "1"}, readOnly=["exit"], **PARROT)
    dying = Agent(idle.haltwire)
    opened = await idle.open()
    await dying.open()

    assert "has exited" in said(await dying.call("exit"))
    assert (await dying.post("ping")).status == 404
    await has_ended(opened)
    assert (await idle.post("ping")).status == 404


@on_sqlite
async def test_clients_that_share_a_program_and_an_id_each_get_their_own_answer(gateway):
    agent = await gateway(readOnly=["pair"], **PARROT)
    meta = STATELESS | {"progressToken": "p"}

    replies = await asyncio.gather(
        *(agent.post("tools/call", id=1, name="pair", arguments={"n": n}, _meta=meta) for n in "ab")
    )

    for n, (progress, result) in zip("ab", map(messages_in, replies), strict=True):
        assert progress["params"]["progressToken"] == "p"
        assert (result["id"], about(result)["params"]["arguments"]) == (1, {"n": n})


@on_sqlite
async def test_a_missing_program_is_named_as_the_cause(gateway, tmp_path):
    agent = await gateway(command=str(tmp_path / "absent"))

    assert "cannot be started (No such file" in (await agent.ask("initialize"))["error"]["message"]


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("readOnly: [a]", "line 3: .*exactly one"),
        ("url: localhost/made-up-secret", "line 4: .*must be an address"),
        ("url: http://localhost\n    env: {A: b}", "line 5: .*needs a `command`"),
        ("url: http://localhost\n    headers: {A B: c}", "line 5: .*not a header's name"),
        ('url: http://localhost\n    headers: {A: "made-up-secret\\n"}', "line 5: .*line break"),
        ("command: a\n    args: ['${HALTWIRE_API_TOKEN}']", "line 5: .*haltwire's own"),
        ("command: a\n    args: ['${A:-b}']", "line 5: .*Write a variable as"),
        ("command: a\n    toolAllowlist: ['[']", "line 5: .*never closes"),
        ("command: a\n  - {name: box, command: b}", "line 5: .*used twice"),
    ],
)
def test_a_bad_entry_is_reported_with_its_line(tmp_path, entry, complaint):
    path = tmp_path / "haltwire.yaml"
    path.write_text(f"schemaVersion: 1\nmcpServers:\n  - name: box\n    {entry}\n")

    with pytest.raises(SetupError, match=complaint) as raised:
        read_policy_file(path)

    assert "made-up-secret" not in str(raised.value)


async def test_a_file_that_only_dotenv_names_gets_no_variable_from_elsewhere(configure, tmp_path):
    file = configure(headers={"Authorization": "${TOKEN}"})
    (dotenv := tmp_path / ".env").write_text(f"HALTWIRE_POLICY_FILE={file}")

    check_variables(load_settings(Environment({"TOKEN": "a", "HALTWIRE_POLICY_FILE": file})))
    with pytest.raises(SetupError, match=r"'box'.*TOKEN.*no such variable"):
        check_variables(load_settings(Environment({"TOKEN": "a"}, dotenv)))
