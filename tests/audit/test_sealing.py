import asyncio
import shutil
from contextlib import closing

from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.events import Event
from haltwire.kernel.lifecycle import OpenRun
from haltwire.kernel.sealing import AddSeals
from haltwire.runtime.audit.anchors import anchors_file
from haltwire.runtime.audit.notary import EVENTS_AT_ONCE, Notary
from haltwire.runtime.audit.sealer import RUNNING_WAIT_S, RUNS_AT_ONCE
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.store.migrate import MIGRATIONS, migrate
from haltwire.store.sqlite import Sqlite
from haltwire.store.tables import EVENTS, marks
from tests.riskkernel.datafile import OLD, DataFile, ago
from tests.support.client import until
from tests.support.wires import CHAT


async def test_a_stopped_run_is_sealed_first_and_the_rest_later(haltwire, office, clock, data_dir):
    running, stopped = await haltwire.new_run(), await haltwire.new_run()
    await haltwire.cancel(stopped)
    updated_us = office.run(stopped).updated_us

    await until(lambda: not office.run(stopped).unsealed_us)
    assert office.run(running).unsealed_us
    assert office.run(stopped).updated_us == updated_us
    assert (data_dir / "signing.key").stat().st_mode & 0o777 == 0o600

    clock.advance(RUNNING_WAIT_S)
    await until(lambda: not office.run(running).unsealed_us)

    await haltwire.call(CHAT, running)
    await haltwire.stop()
    assert "4 events (4 signed)" in office.audit("verify")


async def test_a_backlog_is_sealed_past_a_run_that_cannot_be(office):
    office.open("altered")
    office.sql("UPDATE events SET at_us = 0")
    office.open("long")
    office.charge("long", times=EVENTS_AT_ONCE + 10)
    office.write(*(OpenRun(f"r{n}", OPERATOR, office.registry) for n in range(RUNS_AT_ONCE + 5)))

    await office.seal()

    assert office.db.execute("SELECT id FROM runs WHERE unsealed_us > 0") == [("altered",)]
    assert "2,011 events (2,011 signed)" in office.audit("verify", "long")


async def test_the_loser_of_a_race_to_seal_changes_nothing(office):
    notary = Notary(load_settings(Environment(office.environment)))
    office.open("a")
    slow = notary.prepare(office.db, [office.run("a")], 1)
    office.charge("a")
    quick = notary.prepare(office.db, [office.run("a")], 2)
    office.charge("a")

    office.write(AddSeals(quick.sealings), AddSeals(slow.sealings))

    assert "3 events (2 signed)" in office.audit("verify")
    await office.seal()
    assert "3 events (3 signed)" in office.audit("verify")


async def test_a_file_that_is_no_key_is_named_and_kept(office, data_dir, caplog):
    (data_dir / "signing.key").write_text("my notes")
    office.open("a")

    await office.seal()

    assert "signing.key is not an Ed25519 private key" in caplog.text
    assert "signing.key is not an Ed25519 private key" in office.audit("export", "a")
    assert (data_dir / "signing.key").read_text() == "my notes"


async def test_no_false_alarm_while_workers_write_or_after_a_kill(office, spawn, ledger):
    daemon = spawn(**ledger)
    other = spawn(**ledger)

    def work(daemon):
        for _ in range(15):
            run = daemon.create_run(dollars=1)
            daemon.request(f"/v1/runs/{run}/steps", {})
            daemon.request("/v1/chat/completions", CHAT.body())
            daemon.request(f"/v1/runs/{run}/cancel", {})

    working = asyncio.gather(*(asyncio.to_thread(work, each) for each in (daemon, other)))
    while not (working.done() and office.db.execute("SELECT 1 FROM seals")):
        assert office.audit("verify").startswith("Verified")
        await asyncio.sleep(0.02)
    await working
    daemon.kill()
    other.kill()

    assert "31 runs" in office.audit("verify", "--strict")


def test_a_ledger_of_the_first_release_verifies_and_can_be_signed(cli, data_dir, tmp_path):
    (tmp_path / "first").mkdir()
    shutil.copy(MIGRATIONS / "0001_ledger.sql", tmp_path / "first")
    opening = '{"key":"api","name":"n","budget":{"nanos":9,"tokens":0,"loops":0,"seconds":0}}'
    entry = (
        '{"id":"c","step":1,"period_id":"day:1970-01-01:api","held_nanos":8,'
        '"charge":{"outcome":"ok","nanos":7}}'
    )
    events = [
        Event("old", 1, 5, "opened", detail_json=opening),
        Event("old", 2, 6, "charge", "openai", "gpt-4o", 2, 3, 7, entry),
    ]
    head = ""
    for event in events:
        head = event.hash = event.digest(head)
    run = ("old", 9, 0, 7, 2, 3, 0, 0, 0, "api", "n", '{"a":"b"}', 0, 0, 5, 6, 1, "", 0, "", "", 0)
    with closing(Sqlite(data_dir / "haltwire.db")) as db:
        migrate(db, tmp_path / "first")
        EVENTS.save(db, events)
        db.execute(f"INSERT INTO runs VALUES {marks(24)}", [*run, 2, head])
        db.execute("INSERT INTO periods VALUES ('day:1970-01-01:api', 0, 0, 7, 2, 3, 0, 0, 0)")

    assert "2 events (0 signed)" in cli("audit", "verify")
    cli("audit", "export", "old")
    assert "2 events (2 signed)" in cli("audit", "verify", "--strict")


async def test_anchors_that_cannot_be_used_are_logged_and_nothing_is_signed(office, caplog):
    anchors_file(load_settings(Environment(office.environment))).mkdir()
    office.open("a")

    await office.seal()

    assert "The anchors beside the signing key cannot be used" in caplog.text
    assert office.run("a").unsealed_us


async def test_imported_runs_verify_before_and_after_they_are_signed(office, cli, ledger, tmp_path):
    with closing(DataFile(tmp_path / "riskkernel.db")) as old:
        old.add("runs", usage_loops=1, budget_seconds=60, metadata='{"team": "a"}')
        old.add("cost_ledger", 3)
        old.add("tool_calls")
        old.add("checkpoints", name="first", payload='{"at":1}')
        old.add("approvals", id="yes", status="approved", decided_by="cli", decided_at=OLD)
        old.add("approvals", id="stale")
        old.add("approvals", id="open", created_at=(asked := ago(seconds=5)))
        old.add("runs", id="halted", status="halted", halt_reason="token_budget_exceeded")
        old.add("runs", id="idle")
        for _ in range(2):
            cli("import", str(old.path), **ledger)
            assert office.audit("verify").startswith("Verified")
            await office.seal()
            assert "3 runs (3 anchored here)" in office.audit("verify", "--strict")

            old.add("cost_ledger")
            old.add("approvals", id="open", status="denied", created_at=asked, decided_at=asked)
            old.add("runs", id="idle", status="cancelled", updated_at=asked)
