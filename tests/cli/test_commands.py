import asyncio
import json
import os
import subprocess
import sys
from decimal import Decimal
from importlib.resources import files

from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer
from rich.text import Text

from haltwire import __version__
from haltwire.testing import RawReply, Reply
from tests.support.books import connect
from tests.support.wires import CHAT


def test_version(cli):
    assert cli("version") == cli("--version") == f"haltwire {__version__}\n"


def test_the_demo_stops_its_agent_within_the_cap(cli, data_dir):
    output = cli("demo", "--dollars", "0.3")

    assert "Stopped: its dollar budget is spent" in output
    assert "of $0.30" in output and "The provider's own bill: $0.2" in output
    assert not (data_dir / "haltwire.db").exists()


def test_importing_haltwire_loads_nothing_else():
    code = "import sys, haltwire; print([m for m in sys.modules if 'haltwire.' in m])"

    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"[]"
    assert files("haltwire").joinpath("py.typed").is_file()


async def test_runs_are_listed_shown_and_cancelled(cli, haltwire, ledger, provider):
    assert "No runs yet" in cli("runs", "list", **ledger)
    name = "[red]nightly\x1b[2J :smile:"
    created = await haltwire.request("POST", "/v1/runs", json={"name": name})
    run = created.json["id"]
    provider.script = Reply(output_tokens=100, input_tokens=1000, cache_read_tokens=800)
    await haltwire.call(CHAT, run)
    provider.script = Reply(output_tokens=100, break_after=3)
    await haltwire.call(CHAT, run, stream=True)
    await haltwire.call(CHAT, run, model="unknown")

    listing, receipt = cli("runs", "list", **ledger), cli("runs", "show", run[:8], **ledger)

    assert run in listing and "of $5.00" in listing
    for output in (listing, receipt):
        assert r"[red]nightly\x1b[2J :smile:" in output and "\x1b" not in output
    for line in ("reads saved $0.0012", "1 call without exact usage", "unpriced_model", "intact"):
        assert line in receipt
    assert json.loads(cli("runs", "list", "--json", **ledger))[0]["name"] == name
    assert (
        json.loads(cli("runs", "show", run, "--json", **ledger))["ledger"][0]["dollars"] == 0.0018
    )

    assert f"Cancelled run {run}" in cli("runs", "cancel", run, "--reason", "enough", **ledger)
    assert (await haltwire.call(CHAT, run)).code == "cancelled"


async def test_a_corrected_estimate_gives_its_money_back(cli, haltwire, ledger, provider):
    provider.script = RawReply(b"{}")
    await haltwire.call(CHAT, "run")
    assert "Estimated" in cli("runs", "show", "run", **ledger)

    for dollars in ("0.002", "0.001"):
        output = cli("runs", "correct", "run", "1", "--dollars", dollars, **ledger)

    assert "was $0.002, and is now $0.001" in output
    assert (await haltwire.usage("run"))["dollars"] == Decimal("0.001")
    assert "Estimated" not in cli("runs", "show", "run", **ledger)
    assert "has no charge" in cli("runs", "correct", "run", "2", "--dollars", "0", **ledger)
    assert "must be from 0" in cli("runs", "correct", "run", "1", "--dollars", "nan", **ledger)


async def test_a_receipt_shows_an_altered_record(cli, haltwire, ledger):
    for _ in range(2):
        await haltwire.call(CHAT, "run")
    with connect(ledger) as db:
        db.execute("UPDATE events SET detail_json = 'x' || detail_json WHERE seq = 2")
        receipt = cli("runs", "show", "run", **ledger)
        db.execute("UPDATE events SET detail_json = substr(detail_json, 2) WHERE seq = 2")
        db.execute("UPDATE runs SET spent_nanos = spent_nanos - 1")
        with_lower_total = cli("runs", "show", "run", **ledger)
        db.execute("UPDATE runs SET spent_nanos = spent_nanos + 1")

    assert "ALTERED: the run's total" in with_lower_total
    assert "ALTERED: the hash chain breaks at event 2" in receipt


async def test_an_id_that_fits_no_run_or_several_cancels_nothing(cli, haltwire, ledger):
    for run in ("job-1", "job-2"):
        await haltwire.call(CHAT, run)

    assert "Several runs start with" in cli("runs", "cancel", "job", **ledger)
    for text in ("job_", "%", ""):
        assert "error: There is no run" in cli("runs", "cancel", text, **ledger)
    assert (await haltwire.run("job-1"))["status"] == "running"


async def test_the_command_in_a_refusal_prices_the_model_for_a_running_daemon(cli, haltwire):
    refused = await haltwire.call(CHAT, model="New-Model")
    command = refused.message.partition("tokens: haltwire ")[2].replace("DOLLARS", "4")

    assert "saved in" in cli(*command.split())

    assert (await haltwire.call(CHAT, model="New-Model")).status == 200
    assert (await haltwire.call(CHAT)).status == 200


def test_prices_are_set_and_shown(cli):
    cli("prices", "set", "mine", "--input", "1", "--output", "2", "--max-output", "900")

    (row,) = json.loads(cli("prices", "show", "mine-2027-01-01", "--json"))
    assert (row["cacheWritePerM"], row["maxOutputTokens"]) == (1.25, 900)
    assert {"mine", "gpt-4o"} <= set(cli("prices", "show").split())
    assert {"gpt-6.3-astra+priority", "272,000"} <= set(
        cli("prices", "show", "gpt-6.3-astra").split()
    )
    assert "has no price" in cli("prices", "show", "nothing")


def test_a_bad_price_or_a_broken_file_loses_nothing(cli, data_dir):
    assert "inputPerM" in cli("prices", "set", "m", "--input", "-1", "--output", "2")
    (data_dir / "prices.json").write_text('{"half": ')

    assert "line 1, column 10" in cli("prices", "set", "m", "--input", "1", "--output", "2")
    assert "line 1, column 10" in cli("serve", "--port", "0")
    assert (data_dir / "prices.json").read_text() == '{"half": '


async def test_an_update_replaces_the_catalog_only_with_a_good_one(cli):
    match = {"and": [{"starts_with": "gpt-99"}, {"or": [{"ends_with": "x"}, {"contains": "y"}]}]}
    model = {"id": "gpt-99x", "match": match, "prices": {"input_mtok": 7, "output_mtok": 8}}
    feeds = {
        "good": [{"id": "openai", "name": "O", "api_pattern": "x", "models": [model]}],
        "empty": [],
        "broken": {"nonsense": 1},
    }

    async def feed(request):
        return web.json_response(feeds[request.match_info["name"]])

    app = web.Application()
    app.router.add_get("/{name}", feed)
    async with LoopbackServer(app, host="127.0.0.1") as server:
        outputs = [
            await asyncio.to_thread(
                cli, "prices", "update", "--url", str(server.make_url(f"/{name}"))
            )
            for name in feeds
        ]

    assert "Saved the prices of 1 models" in outputs[0]
    assert all("stay" in output for output in outputs[1:])
    assert json.loads(cli("prices", "show", "gpt-99-y-2", "--json"))[0]["inputPerM"] == 7
    assert "has no price" in cli("prices", "show", "gpt-99-z")


def test_a_narrow_terminal_loses_minor_columns_and_folds_nothing(cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    output = cli("prices", "show", "gpt-6.3-astra", COLUMNS="80")

    lines = Text.from_ansi(output).plain.splitlines()
    assert max(map(len, lines)) <= 80 and "SOURCE" not in lines[0]
    assert any(line.startswith("gpt-6.3-astra+priority ") for line in lines)


def test_a_ledger_that_cannot_be_opened_names_its_settings(cli, data_dir):
    (data_dir / "haltwire.db").mkdir()

    assert "Check HALTWIRE_DATA_DIR" in cli("runs", "list")
    malformed = cli("runs", "list", HALTWIRE_DATABASE_URL="secret nonsense")
    assert "not a PostgreSQL connection string" in malformed and "secret" not in malformed


def test_a_closed_pipe_is_no_fault():
    reader, writer = os.pipe()
    os.close(reader)

    with open(writer, "wb") as closed:
        command = [sys.executable, "-m", "haltwire", "version"]
        done = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE, env={})

    assert done.stderr == b""
