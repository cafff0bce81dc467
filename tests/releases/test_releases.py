"""What each release stored opens whole in this one. `write.py` makes a release's folder."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import psycopg
import pytest

from haltwire import __version__
from haltwire.kernel.settling import Expire
from haltwire.runtime.expiry import discard_expired
from haltwire.store.tables import HOLDS, RECORDS, SIGHTINGS
from tests.releases.dumps import as_before, restore
from tests.releases.write import OPERATOR_TOKEN
from tests.support.books import connect
from tests.support.databases import on_sqlite
from tests.support.wires import CHAT

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/ledger.sql"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def known(release, ledger, data_dir):
    """What the release knew of the ledger that it wrote, which is now in place."""
    if url := ledger.get("HALTWIRE_DATABASE_URL"):
        with psycopg.connect(url, autocommit=True) as db:
            db.execute("CREATE SCHEMA haltwire; SET search_path = haltwire")
            db.execute((release / "ledger.sql").read_text("utf-8"))
    else:
        restore(release / "ledger.sql", data_dir / "haltwire.db")
        restore(release / "anchors.sql", data_dir / "signing.key.anchors")
    return json.loads((release / "known.json").read_text())


@pytest.fixture
async def upgraded(known, start, ledger, clock):
    clock.move_to(datetime.fromisoformat(known["at"]))
    haltwire = await start(HALTWIRE_OPERATOR_TOKEN=OPERATOR_TOKEN)
    yield haltwire
    with connect(ledger) as db:
        (lost,) = HOLDS.select(db, "")
    await haltwire.governor.store.submit(Expire(lost))  # The books must balance afterwards.


def test_this_release_has_stored_its_own():
    assert __version__ in [folder.name for folder in RELEASES], "Run python -m tests.releases.write"


async def test_it_answers_as_the_release_did(upgraded, known):
    for path, before in known["answers"].items():
        assert as_before(json.loads((await upgraded.operator.get(path)).body), before) == before


async def test_its_tokens_and_encrypted_replies_still_work(upgraded, known, provider):
    agent, confined = (upgraded.using(known["tokens"][name]) for name in ("key", "run"))
    runs, requests = known["runs"], known["requests"]

    await agent.post(f"/v1/runs/{runs['recorded']}/resume")
    recorded = await agent.post(f"/r/{runs['recorded']}{CHAT.path}", **requests["recorded"])
    await upgraded.operator.post(f"/v1/runs/{runs['held']}/approve", decision="approve")
    held = await agent.post(f"/r/{runs['held']}{CHAT.path}", **requests["held"])

    assert recorded.json["choices"][0]["message"]["content"] == "Héllo."
    assert held.json["choices"][0]["message"]["tool_calls"][0]["function"]["name"] == "deploy"
    assert provider.calls == []
    assert (await confined.call(CHAT)).headers["X-Haltwire-Run-Id"] == runs["parent"]
    assert (await agent.call(CHAT, runs["halted"])).code == "loop_budget_exceeded"


async def test_the_calls_that_it_charged_stay_known_for_their_week(upgraded, release, clock):
    store, kept = upgraded.governor.store, []

    for days in 6, 2:
        clock.advance(days * 86_400)
        await discard_expired(store)
        kept.append(bool(await store.read(SIGHTINGS.select, "")))

    assert kept == [release.name != "0.2.0", False]


def test_its_record_and_its_export_verify(known, release, ledger, cli):
    trust = "--trust", known["publicKey"]

    assert cli("audit", "verify", "--strict", *trust, **ledger).startswith("Verified")
    assert cli("audit", "verify", str(release / "export.json"), *trust).startswith("Verified")


@on_sqlite
def test_its_upgrade_loses_no_row_and_ends_in_a_new_ledgers_schema(known, ledger, tmp_path):
    """The schemas would differ if a migration had been edited since its release."""
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    with closing(sqlite3.connect(Path(ledger["HALTWIRE_DATA_DIR"], "haltwire.db"))) as old:
        names = {name for name, _ in old.execute(schema)}
        kept = [table for table in RECORDS.values() if table.name in names]
        counts = [old.execute(f"SELECT count(*) FROM {t.name}").fetchone()[0] for t in kept]

    with connect(ledger) as db, connect({"HALTWIRE_DATA_DIR": str(tmp_path / "new")}) as new:
        assert [len(table.select(db, "")) for table in kept] == counts
        assert db.execute(schema) == new.execute(schema)
