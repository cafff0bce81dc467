"""With HALTWIRE_URL, a command uses that daemon or refuses."""

import asyncio
import json

import pytest

from tests.support.control import open_run
from tests.support.databases import on_sqlite
from tests.support.wires import CHAT

pytestmark = on_sqlite


@pytest.fixture
def elsewhere(tmp_path):
    return tmp_path / "elsewhere"


@pytest.fixture
def remote(cli, haltwire, elsewhere):
    usual = {"HALTWIRE_URL": haltwire.url, "HALTWIRE_KEY": haltwire.operator_token}
    usual["HALTWIRE_DATA_DIR"] = str(elsewhere)
    return lambda line, **settings: asyncio.to_thread(cli, *line.split(), **usual | settings)


async def test_runs_are_read_and_ended_at_the_daemon(remote, haltwire, elsewhere):
    await open_run(haltwire, runId="job/1", budget={"loops": 1})
    await open_run(haltwire, runId="child", parentId="job/1")
    await haltwire.call(CHAT, "job/1")

    assert "Limits: 3 loops" in await remote("runs extend job/1 --loops 2")
    assert await remote("runs finish child --failed") == "Run child is failed.\n"
    assert "from run job/1: 0" in await remote("runs forget job/1")
    assert "needs the whole id" in await remote("runs cancel job")
    assert await remote("runs cancel job/1") == "Cancelled run job/1.\n"

    assert (await haltwire.call(CHAT, "job/1")).code == "cancelled"
    assert "hash chain intact" in await remote("runs show job/1")
    assert len(json.loads(await remote("runs show job/1 --json"))["ledger"]) == 1
    assert len(json.loads(await remote("runs list --json --limit 5000"))) == 2
    assert "job/1" not in await remote("runs list --parent job/1")
    assert haltwire.url in await remote("runs list --name other")
    assert json.loads(await remote("audit summary --by key --json"))["total"]["calls"] == 1
    assert not elsewhere.exists()


async def test_keys_and_teams_are_those_of_the_daemon(remote, haltwire, elsewhere):
    token = (await remote("keys create ci --team ops")).strip()
    await remote("teams set ops --daily-dollars 3")

    assert (await haltwire.using(token).call(CHAT)).status == 200
    assert "of $3.00" in await remote("teams set ops --monthly-dollars 30")
    assert "of $2.00" in await remote("keys set ci --daily-dollars 2")
    assert "operator role" in await remote("keys list", HALTWIRE_KEY=token)
    assert "Revoked the key ci" in await remote("keys revoke ci")
    assert (await haltwire.using(token).call(CHAT)).status == 401
    assert not elsewhere.exists()


async def test_bundles_are_those_of_the_daemon(remote, haltwire, elsewhere):
    await haltwire.operator.post("/v1/policies", name="strict", budget={"loops": 7})

    assert "7 loops" in await remote("policy list")
    assert "Deleted the bundle strict" in await remote("policy delete strict")
    assert (await haltwire.post("/v1/runs", policyRef="strict")).code == "unknown_policy"
    assert not elsewhere.exists()


async def test_memory_and_probes_are_those_of_the_daemon(cli, start, tmp_path, closed_port):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/plan.md").write_text("# Ship it\n")
    there = (await start(HALTWIRE_MEMORY_DIR=str(tmp_path / "notes"))).url
    nowhere = f"http://127.0.0.1:{closed_port}"

    async def said(line, url):
        return await asyncio.to_thread(cli, *line.split(), HALTWIRE_URL=url)

    assert "Ship it" in await said("memory list", there)
    assert await said("memory show plan", there) == "# Ship it\n"
    assert await said("healthcheck", there) == "ok\n"
    assert f"No haltwire answers at {nowhere}" in await said("healthcheck", nowhere)
    await said("doctor", there)
    assert f"Ready at {there}" in cli.stdout


async def test_a_stop_reaches_the_daemon_or_fails(cli, remote, haltwire, elsewhere):
    refused = await remote("stop", HALTWIRE_KEY="")
    assert refused.startswith("error: ") and f"nothing has changed at {haltwire.url}" in refused

    assert f"at {haltwire.url} is stopped" in await remote("stop")
    assert (await haltwire.call(CHAT, "run")).code == "global_stop"
    await remote("unstop")
    assert (await haltwire.call(CHAT, "run")).status == 200

    (elsewhere / "haltwire.db").write_text("No ledger. " * 100)
    assert "The ledger cannot be used" in await remote("stop")
    assert (await haltwire.call(CHAT, "run")).code == "global_stop"
    assert "The ledger cannot be used" in await remote("stop", HALTWIRE_KEY="")
    assert f"nothing has changed at {haltwire.url}" in cli.stderr


async def test_what_the_api_cannot_do_is_refused(remote, haltwire, elsewhere, tmp_path):
    (tmp_path / "policy.yaml").write_text("schemaVersion: 1\npolicies: [{name: any}]\n")

    for line in (
        *("runs resume a", "runs correct a 1 --dollars 0", "policy dry-run policy.yaml"),
        *("audit export a", "audit compliance a", "audit tools a", "audit key", "audit verify"),
        *("prices set m --input 1 --output 2", f"prices update --url {haltwire.url}"),
        *("import", "chat hello"),
    ):
        assert f"error: HALTWIRE_URL names the daemon at {haltwire.url}" in await remote(line), line
    assert not elsewhere.exists()
