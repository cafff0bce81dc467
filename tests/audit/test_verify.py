"""Each story edits the test's own ledger, as someone who has the database and not the key."""

import pytest
from msgspec import Raw

from haltwire.kernel.approvals import Collect, Decide
from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.checking import Check
from haltwire.kernel.configuring import SetStop
from haltwire.kernel.events import Event
from haltwire.kernel.keeping import SaveCheckpoint
from haltwire.kernel.lifecycle import Cancel, Finish, Retire
from haltwire.kernel.verdicts import Action, Door
from haltwire.runtime.audit.signing import TrustedKeys
from haltwire.runtime.audit.verifying import Verifier
from haltwire.store.tables import EVENTS
from tests.support.wires import CHAT

IN_A = "run_id = 'a'"
EVENT_EDITS = {
    **{
        f"UPDATE events SET {change} WHERE {IN_A} AND seq = 3": "Run a, event 3: it was changed"
        for change in (
            *("at_us = 1", "kind = 'step'", "provider = 'x'", "model = 'x'", "nanos = 1"),
            *("input_tokens = 1", "output_tokens = 1", "detail_json = '['", "hash = ''"),
        )
    },
    f"DELETE FROM events WHERE {IN_A} AND seq = 2": "Run a, event 2: it is missing",
    f"DELETE FROM events WHERE {IN_A} AND seq = 10": "Run a, event 10: it is missing",
    f"DELETE FROM events WHERE {IN_A}": "Run a, event 1: it is missing",
    f"UPDATE events SET seq = 99 WHERE {IN_A} AND seq = 2;"
    f"UPDATE events SET seq = 2 WHERE {IN_A} AND seq = 3;"
    f"UPDATE events SET seq = 3 WHERE {IN_A} AND seq = 99": "Run a, event 2: it was changed",
    "INSERT INTO events VALUES ('a', 11, 0, 'step', '', '', 0, 0, 0, '{}', '')": "a, event 11",
    "INSERT INTO events VALUES ('a', -1, 0, 'step', '', '', 0, 0, 0, '{}', '')": "a, event -1",
    "INSERT INTO events VALUES ('z', 1, 0, 'step', '', '', 0, 0, 0, '{}', '')": "Run z, event 1",
    "DELETE FROM events WHERE kind = 'configured'": "Run haltwire:operator, event 2",
    "DELETE FROM runs WHERE id = 'a'": "Run a: it was deleted",
}
DERIVED_EDITS = {
    "UPDATE runs SET spent_nanos = 225000 WHERE id = 'a'": "Run a: its totals",
    "UPDATE runs SET limit_nanos = 0 WHERE id = 'a'": "`budget`",
    "UPDATE runs SET loops = 0 WHERE id = 'a'": "`loops`",
    "UPDATE runs SET key = 'bob' WHERE id = 'a'": "`key`",
    "UPDATE runs SET metadata_json = '{}' WHERE id = 'a'": "`metadata`",
    "UPDATE runs SET halt_reason = '', cancelled_us = 0 WHERE id = 'b'": "`halt_reason`",
    "UPDATE runs SET lineage = '' WHERE id = 'b'": "`lineage`",
    "UPDATE periods SET spent_nanos = 0 WHERE id LIKE 'team-month:%'": "period team-month:",
    "DELETE FROM periods WHERE id LIKE 'day:%'": "period day:",
    "UPDATE spend SET team = 'blue'": "`spend` table",
    "UPDATE spend SET calls = calls + 1": "`spend` table",
    "UPDATE approvals SET decided_by = 'eve'": "`decided_by` of approval pay",
    "UPDATE approvals SET used_us = 0": "`used_us` of approval pay",
    "UPDATE approvals SET call_json = replace(call_json, '12', '13')": "`call` of approval pay",
    "DELETE FROM approvals": "approval pay is missing",
    "UPDATE checkpoints SET payload_json = '{}'": "event 5: its checkpoint was changed",
    "DELETE FROM checkpoints": "event 5: its checkpoint is missing",
    "INSERT INTO checkpoints VALUES ('b:0', 'b', '', 0, 0, 0, 0, '{}', 0)": "no event records",
    f"DELETE FROM seals WHERE {IN_A}": "Run a, event 1: its seal was deleted",
    f"UPDATE seals SET sealed_us = 1 WHERE {IN_A}": "false signature",
}
EDIT = f"UPDATE events SET detail_json = replace(detail_json, 'reply', 'other') WHERE {IN_A}"
UNSEAL = f"DELETE FROM seals WHERE {IN_A}; UPDATE runs SET unsealed_us = 1 WHERE id = 'a'"


@pytest.fixture
async def sealed(office):
    office.open("a", metadata_json='{"customer":"acme"}')
    office.charge("a", times=3)
    pay = Check(
        "a",
        caller=OPERATOR,
        registry=office.registry,
        action=Action(tool="pay", side_effect="write"),
        call_id="pay",
        digest="digest",
        shown_arguments=Raw(b'{"amount": 12}'),
        door=Door.API,
        ttl_us=10**9,
    )
    office.write(SaveCheckpoint("a", OPERATOR, "half", '{"page":2}'), pay)
    office.write(Decide("a", "pay", True, "ada"), Collect("a", "pay"))
    office.open("b", parent_id="a")
    office.charge("b")
    office.write(Cancel("b", OPERATOR), Finish("a", OPERATOR), SetStop(OPERATOR, True))
    await office.seal()
    return office


def test_an_untouched_ledger_verifies(sealed):
    assert "3 runs (3 anchored here), 15 events (15 signed)" in sealed.audit("verify", "--strict")
    assert "2 runs" in sealed.audit("verify", "a")
    assert "1 runs" in sealed.audit("verify", "b")


async def test_no_turn_in_a_runs_life_is_a_false_alarm(haltwire, office, cli, ledger, clock):
    operator = haltwire.operator
    await operator.post("/v1/policies", name="strict", toolAllowlist=["pay"])
    run = (await operator.post("/v1/runs", policyRef="strict", budget={"loops": 2})).json["id"]
    path = f"/v1/runs/{run}"
    for tool in ("forbidden", "pay"):
        await operator.post(f"{path}/approvals", tool=tool, sideEffect="write")
    await operator.post(f"{path}/approve", decision="deny", decidedBy="ada")
    await operator.call(CHAT, run)
    await operator.post(f"{path}/steps")
    await operator.post(f"{path}/steps")
    await operator.post(f"{path}/extend", loops=5)
    cli("runs", "correct", run, "1", "--dollars", "0", **ledger)
    office.write(Retire(run, clock() + 10**12))
    await operator.post(f"{path}/approvals", tool="pay", sideEffect="write")
    await operator.post(f"{path}/finish", status="failed")
    await operator.cancel(run)

    kinds = {event["kind"] for event in (await operator.get(f"{path}/events")).json}
    assert {"halted", "extended", "correction", "reopened", "finished", "cancelled"} <= kinds
    assert len(office.db.execute("SELECT id FROM approvals")) == 3
    assert office.audit("verify").startswith("Verified")


def test_every_edit_to_a_row_fails_and_is_named(sealed):
    tables = ("events", "runs", "periods", "spend", "approvals", "checkpoints", "seals")
    for table in tables:
        sealed.sql(f"CREATE TABLE old_{table} AS SELECT * FROM {table}")

    for edit, named in (EVENT_EDITS | DERIVED_EDITS).items():
        sealed.sql(edit)
        said = sealed.audit("verify")
        assert said.startswith("error: ") and named in said, edit
        for table in (table for table in tables if f" {table} " in f"{edit} "):
            sealed.sql(f"DELETE FROM {table}; INSERT INTO {table} SELECT * FROM old_{table}")

    assert sealed.audit("verify").startswith("Verified")


def test_recomputed_hashes_do_not_match_the_seal(sealed):
    sealed.sql(EDIT)
    sealed.rehash("a")

    assert "Run a, event 1: the chain was rewritten" in sealed.audit("verify")


def test_a_cut_tail_shows_though_the_run_was_made_to_fit(sealed):
    sealed.sql(f"DELETE FROM events WHERE {IN_A} AND seq = 10")
    sealed.sql("UPDATE runs SET ending = '' WHERE id = 'a'")
    sealed.rehash("a")
    assert "Run a, event 10: it is missing" in sealed.audit("verify")

    sealed.sql(UNSEAL)
    assert "event 10: it is missing, says the anchor" in sealed.audit("verify")


@pytest.mark.parametrize("mark", [UNSEAL, "UPDATE runs SET unsealed_us = 1 WHERE id = 'a'"])
async def test_a_rewritten_chain_is_never_signed_again(sealed, mark, caplog):
    sealed.sql(f"{EDIT}; {mark}")
    sealed.rehash("a")
    sealed.write(SaveCheckpoint("a", OPERATOR, "more", "{}"))
    before = sealed.db.execute(f"SELECT * FROM seals WHERE {IN_A}")

    await sealed.seal()

    assert "Not signed" in caplog.text
    for command in ("export", "compliance", "verify"):
        assert sealed.audit(command, "a").startswith("error: Run a, event 1: the chain was rewr")
    assert sealed.db.execute(f"SELECT * FROM seals WHERE {IN_A}") == before


async def test_a_row_past_the_head_is_not_signed(sealed):
    sealed.write(SaveCheckpoint("a", OPERATOR, "more", "{}"))
    extra = Event("a", 12, 0, "step")
    extra.hash = extra.digest(sealed.run("a").chain_head)
    EVENTS.save(sealed.db, [extra])

    await sealed.seal()

    assert sealed.db.execute(f"SELECT last_seq FROM seals WHERE {IN_A}") == [(11,)]
    assert "event 12: it was added outside" in sealed.audit("verify")


async def test_a_seal_that_a_crash_kept_from_the_ledger_is_made_again(sealed):
    sealed.sql(UNSEAL)
    assert "(5 signed)" in sealed.audit("verify")

    await sealed.seal()

    assert "(15 signed)" in sealed.audit("verify")


async def test_a_strangers_key_is_not_trusted_nor_built_upon(sealed, tmp_path):
    stranger = {"HALTWIRE_SIGNING_KEY_FILE": str(tmp_path / "stranger.key")}
    sealed.sql(f"{EDIT}; {UNSEAL}")
    sealed.rehash("a")
    await sealed.seal(**stranger)
    sealed.write(SaveCheckpoint("a", OPERATOR, "more", "{}"))
    await sealed.seal()

    key = sealed.audit("key", **stranger).strip()
    assert f"{key}, which is not trusted" in sealed.audit("verify")
    assert "says the anchor" in sealed.audit("verify", "--trust", key)
    assert sealed.run("a").unsealed_us


async def test_a_run_deleted_without_a_trace_is_missed_by_the_anchors(sealed, data_dir):
    for table in ("events", "seals"):
        sealed.sql(f"DELETE FROM {table} WHERE run_id = 'haltwire:operator'")
    sealed.sql("DELETE FROM runs WHERE id = 'haltwire:operator'")

    assert "haltwire:operator, event 1: the whole run was deleted" in sealed.audit("verify")

    next(data_dir.glob("*.anchors")).unlink()
    assert "2 runs (0 anchored here)" in sealed.audit("verify")


async def test_machines_with_their_own_keys_take_turns(office, tmp_path):
    machines = [{}, {"HALTWIRE_SIGNING_KEY_FILE": str(tmp_path / "other" / "key")}]
    office.open("a")
    for machine in [*machines, *machines, machines[1]]:
        office.charge("a")
        await office.seal(**machine)

    for machine, other in (machines, reversed(machines)):
        key = office.audit("key", **other).strip()
        assert "6 events (6 signed)" in office.audit("verify", "--trust", key.upper(), **machine)
        assert "not trusted" in office.audit("verify", **machine)


async def test_after_a_key_is_lost_its_public_half_is_enough(sealed, data_dir):
    old = sealed.audit("key").strip()
    (data_dir / "signing.key").unlink()
    sealed.write(SaveCheckpoint("a", OPERATOR, "more", "{}"))
    await sealed.seal()

    assert old in sealed.audit("verify")
    assert "16 events (16 signed)" in sealed.audit("verify", "--trust", old)
    assert "64 hex digits" in sealed.audit("verify", "--trust", old[1:])


async def test_a_key_made_while_verify_starts_is_trusted(office, data_dir):
    trusted = TrustedKeys([], data_dir / "signing.key")
    office.open("a")
    await office.seal()

    found = Verifier(office.db, None, trusted).everything()

    assert (found.events, found.unsigned_events) == (1, 0)


def test_old_unsigned_events_are_a_warning_or_with_strict_a_failure(office, data_dir):
    office.open("new")
    assert "Warning" not in office.audit("verify", "--strict")

    office.now_us = 1_700_000_000 * 10**6
    office.open("old")

    assert "The oldest is in run old, from 2023-11-14" in office.audit("verify")
    assert office.audit("verify", "--strict").startswith("error: 2 events are not signed")
    assert not (data_dir / "signing.key").exists()


async def test_one_key_can_sign_two_ledgers(office, tmp_path, data_dir):
    office.open("a")
    await office.seal()
    other = {
        "HALTWIRE_SIGNING_KEY_FILE": str(data_dir / "signing.key"),
        "HALTWIRE_DATA_DIR": str(tmp_path / "other"),
        "HALTWIRE_DATABASE_URL": "",
    }

    assert "0 runs" in office.audit("verify", **other)
