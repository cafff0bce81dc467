import json
import subprocess
import sys

from tests.support.wires import CHAT


def in_own_process(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, check=True)


async def test_the_list_is_narrowed_by_each_option(cli, haltwire, ledger):
    parent = (await haltwire.post("/v1/runs", name="parent")).json["id"]
    child = (await haltwire.post("/v1/runs", name="child", parentId=parent)).json["id"]
    theirs = (await haltwire.operator.post("/v1/runs")).json["id"]
    cli("runs", "finish", child, "--failed", **ledger)

    def ids(*options):
        return [run["id"] for run in json.loads(cli("runs", "list", "--json", *options, **ledger))]

    assert ids("--status", "Failed") == ids("--parent", parent[:8]) == [child]
    assert ids("--name", "parent") == [parent]
    assert ids("--key", "operator") == ids("--limit", "1") == [theirs]
    assert ids("--since", "2020-01-01") == [theirs, child, parent]
    assert cli("runs", "list", "--until", "2020-01-01", **ledger) == "No run matches.\n"
    assert "The status is not valid" in cli("runs", "list", "--status", "done", **ledger)
    assert "`since` must be like" in cli("runs", "list", "--since", "monday", **ledger)


async def test_a_receipt_tells_of_a_pool_and_of_the_run_that_was_followed(cli, haltwire, ledger):
    await haltwire.post("/v1/runs", runId="day", pool=True)
    await haltwire.post("/v1/runs", runId="first")
    await haltwire.post("/v1/runs", runId="second", parentId="day", follows="first")

    day, first, second = (cli("runs", "show", run, **ledger) for run in ("day", "first", "second"))

    assert "Pool" in day and "Pool" not in first + second
    assert "Follows  first" in second and "Follows" not in day + first


async def test_a_halted_run_goes_on_by_the_command_that_resume_prints(cli, haltwire, ledger):
    run = await haltwire.new_run(loops=1)
    await haltwire.call(CHAT, run)
    await haltwire.post(f"/v1/runs/{run}/checkpoints", name="drafted", payload={"page": 2})
    assert (await haltwire.call(CHAT, run)).code == "loop_budget_exceeded"

    prospects = cli("runs", "resume", run, **ledger)
    command = prospects.partition("go on: haltwire ")[2].replace(" N", " 2").split()

    assert "Last checkpoint 'drafted', at step 1" in prospects
    assert "is out of `loops`" in cli("runs", "extend", run, **ledger)
    assert "is running. Limits: 3 loops" in cli(*command, **ledger)
    assert (await haltwire.call(CHAT, run)).status == 200


async def test_a_stop_made_with_no_daemon_binds_the_next_one(cli, start, ledger):
    assert "was not on" in cli("unstop", **ledger)
    assert "is stopped" in cli("stop", "--reason", "incident", **ledger)

    haltwire = await start()

    assert (await haltwire.call(CHAT, "run")).code == "global_stop"
    assert "haltwire unstop" in cli("runs", "resume", "run", **ledger)
    assert "is lifted" in cli("unstop", **ledger)
    assert (await haltwire.call(CHAT, "run")).status == 200


async def test_a_name_outside_the_locale_is_escaped_and_json_stays_exact(haltwire, ledger):
    run = (await haltwire.post("/v1/runs", name="café 北京")).json["id"]
    in_ascii = {**ledger, "LC_ALL": "C", "PYTHONUTF8": "0"}

    table, receipt, as_json = (
        in_own_process("-m", "haltwire", "runs", *command, **in_ascii).stdout
        for command in (["list"], ["show", run], ["list", "--json"])
    )

    assert rb"caf\xe9 \u5317\u4eac" in table and rb"caf\xe9" in receipt
    assert json.loads(as_json)[0]["name"] == "café 北京"


async def test_wide_characters_keep_their_columns(cli, haltwire, ledger):
    for name in ("北京北京", "12345678"):
        await haltwire.post("/v1/runs", name=name)

    _, narrow, wide = cli("runs", "list", **ledger).splitlines()

    assert "  12345678  running" in narrow and "  北京北京  running" in wide


def test_listing_loads_no_other_command_and_no_heavy_package(data_dir):
    listing = ("-X", "importtime", "-m", "haltwire", "runs", "list")

    imports = in_own_process(*listing, HALTWIRE_DATA_DIR=str(data_dir)).stderr.decode().split()

    heavy = {"aiohttp", "asyncio", "cel", "cryptography", "re2", "rich.console", "yaml"}
    assert "haltwire.runtime.reports" in imports
    assert not {*heavy, "haltwire.runtime.prices.file"} & set(imports)
