"""The kernel's commands, through real transactions on both databases."""

import hashlib
import json
import random
from contextlib import closing
from itertools import count

import pytest

from haltwire.kernel.accounts import Budget
from haltwire.kernel.admission import Ask
from haltwire.kernel.callers import OPERATOR, Caller
from haltwire.kernel.events import Charge, Outcome, first_broken
from haltwire.kernel.holding import Admit, Granted
from haltwire.kernel.lifecycle import Cancel, OpenRun
from haltwire.kernel.money import usd
from haltwire.kernel.pricing import Usage
from haltwire.kernel.registry import Registry, Terms
from haltwire.kernel.settling import Expire, Settle, rows_of
from haltwire.runtime.corrections import correction
from haltwire.runtime.database import open_database
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import load_settings
from haltwire.store import queries
from haltwire.store.tables import HOLDS, PERIODS, RUNS
from haltwire.store.transaction import Writer
from tests.support.books import audit, connect

CAP, CEILING = usd("0.5"), usd("3")
LOCAL = Caller("local")
REGISTRY = Registry(
    default_budget=Budget(nanos=CAP, tokens=60_000), default_terms=Terms((CEILING, 0))
)


@pytest.fixture
def writer(ledger):
    connect = open_database(load_settings(Environment(ledger)))
    with closing(Writer(connect, count(1).__next__)) as writer:
        yield writer


@pytest.fixture
def db(ledger):
    with connect(ledger) as db:
        yield db


def admit(hold_id, run_id="run", holder="me", wanted=1000, input_nanos=1000):
    return Admit(
        hold_id=hold_id,
        holder=holder,
        caller=LOCAL,
        run_id=run_id,
        registry=REGISTRY,
        period_id="day:1970-01-01:local",
        provider="openai",
        model="model",
        ask=Ask(input_tokens=10, input_nanos=input_nanos, output_picos=10**7, wanted=wanted),
    )


def settle(hold, share=0.5):
    usage = Usage(input=hold.input_tokens, output=int(hold.output_tokens * share))
    charge = Charge(Outcome.OK, int(hold.nanos * share), usage)
    return Settle(rows_of(hold), charge)


@pytest.mark.parametrize("seed", range(8))
def test_the_books_balance_through_any_interleaving_of_holds_settles_cancels_and_crashes(
    writer, db, seed
):
    chance, ids = random.Random(seed), map(str, count())
    runs = [f"run-{n}" for n in range(10)]
    flying, bills = [], dict.fromkeys(runs, 0)
    for run, parent in zip(runs, ["", "", "", "", "", *runs[:3], runs[5], runs[5]], strict=True):
        writer.run_all([OpenRun(run, LOCAL, REGISTRY, parent_id=parent)])

    def random_commands():
        roll = chance.random()
        if roll < 0.5 or not flying:
            size = {
                "wanted": chance.choice([10, 4000, 64_000]),
                "input_nanos": chance.getrandbits(24),
            }
            return [admit(next(ids), chance.choice(runs), chance.choice("abc"), **size)]
        if roll < 0.93:  # A call ends. Its holder may have been taken for dead meanwhile.
            command = settle(flying.pop(chance.randrange(len(flying))), chance.random())
            bills[command.held.run_ids[0]] += command.charge.nanos
            return [] if chance.random() < 0.1 else [command]  # Or it dies, billed and silent.
        if roll < 0.94:
            return [Cancel(chance.choice(runs), OPERATOR)]
        return [Expire(hold) for hold in queries.open_holds(db, chance.choice("abc"))]

    for _ in range(60):
        batch = [command for _ in range(chance.randint(1, 8)) for command in random_commands()]
        if not batch:
            continue
        if chance.random() < 0.2:
            writer.run(batch)  # Committed, but the answer is lost.
        results = writer.run(batch)
        assert not any(isinstance(result, Exception) for result in results)
        flying += [result.hold for result in results if isinstance(result, Granted)]

        audit(db, settled=False)
        for run in RUNS.select(db, ""):
            assert bills[run.id] <= run.spent_nanos + run.held_nanos <= CAP
            assert run.input_tokens + run.output_tokens + run.held_tokens <= run.limit_tokens
        assert all(day.spent_nanos + day.held_nanos <= CEILING for day in PERIODS.select(db, ""))

    writer.run_all(list(map(Expire, HOLDS.select(db, ""))))
    audit(db)
    assert sum(bills.values()) > usd(1)


def test_a_late_settle_corrects_an_expired_hold_once(writer, db):
    (granted,) = writer.run([admit("call")])
    hold = granted.hold

    writer.run([Expire(hold), Expire(hold)])
    assert queries.run(db, "run").spent_nanos == hold.nanos
    writer.run([settle(hold), settle(hold)])

    run = queries.run(db, "run")
    assert (run.spent_nanos, run.held_nanos) == (hold.nanos // 2, 0)
    assert [event.kind for event in queries.events(db, run)] == ["opened", "charge", "correction"]


def test_a_correction_applies_once_and_a_late_settle_still_has_the_last_word(writer, db):
    (granted,) = writer.run([admit("call")])
    writer.run([Expire(granted.hold)])
    command = correction(queries.events(db, queries.run(db, "run")), 1, 7, "the bill")

    writer.run([command, command])
    assert (queries.run(db, "run").spent_nanos, queries.run(db, "run").chain_length) == (7, 3)

    writer.run([settle(granted.hold)])
    assert queries.run(db, "run").spent_nanos == granted.hold.nanos // 2
    audit(db)


def test_one_bad_command_does_not_fail_its_batch(writer, db):
    too_large = OpenRun("bad", LOCAL, REGISTRY, Budget(nanos=2**70))

    first, bad, last = writer.run([admit("a"), too_large, admit("b")])

    assert isinstance(bad, Exception)
    assert (first.hold.step, last.hold.step) == (1, 2)
    assert queries.run(db, "bad") is None


def test_a_batch_too_large_for_one_statement_is_written_whole(writer, db):
    granted = writer.run_all([admit(f"call-{n}", run_id=f"run-{n}") for n in range(70)])
    assert len(HOLDS.select(db, "")) == 70

    writer.run_all([settle(each.hold) for each in granted])

    runs = RUNS.load(db, [each.hold.run_id for each in granted])
    assert [run.spent_nanos for run in runs] == [granted[0].hold.nanos // 2] * 70
    audit(db)


def test_an_agent_that_spins_on_a_refusal_is_recorded_once(writer, db):
    writer.run([admit(str(n), input_nanos=usd(9)) for n in range(50)])

    kinds = [event.kind for event in queries.events(db, queries.run(db, "run"))]
    assert kinds == ["opened", "refused"]


@pytest.mark.parametrize(
    ("edit", "broken_at"),
    [
        ("UPDATE events SET nanos = nanos - 1 WHERE seq = 3", 3),
        ("UPDATE events SET model = 'cheaper' WHERE seq = 2", 2),
        ("UPDATE events SET detail_json = '{}' WHERE seq = 1", 1),
        ("UPDATE events SET at_us = 0 WHERE seq = 4", 4),
        ("DELETE FROM events WHERE seq = 2", 2),
        ("DELETE FROM events WHERE seq = 4", 4),
    ],
)
def test_an_edit_to_the_record_shows(writer, db, edit, broken_at):
    writer.run([settle(granted.hold) for granted in writer.run([admit(id) for id in "abc"])])
    run = queries.run(db, "run")
    assert first_broken(run, queries.events(db, run)) is None

    db.execute(edit)

    assert first_broken(run, queries.events(db, run)) == broken_at


def test_the_hash_is_the_documented_one(writer, db):
    writer.run([OpenRun("é", LOCAL, REGISTRY, Budget(loops=1))])

    (event,) = queries.events(db, queries.run(db, "é"))

    detail = '{"key":"local","name":"","budget":{"nanos":0,"tokens":0,"loops":1,"seconds":0}}'
    fields = ["", "é", 1, 1, "opened", "", "", 0, 0, 0, detail]
    text = json.dumps(fields, separators=(",", ":"), ensure_ascii=False)
    assert event.hash == hashlib.sha256(text.encode()).hexdigest()
