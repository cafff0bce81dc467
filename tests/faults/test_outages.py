"""While the store is down nothing is forwarded, and afterwards each call is charged once."""

import asyncio
import resource
import sqlite3
from contextlib import asynccontextmanager, closing

import psutil
import psycopg
import pytest

from haltwire.runtime.views import call_of
from haltwire.store import queries
from haltwire.store.tables import EVENTS
from haltwire.testing import Reply
from tests.faults.checks import PATIENCE_S, balanced, ready, refuses_for_its_store
from tests.faults.load import callers, slow_call
from tests.faults.relay import HOLD, SETTLE
from tests.support.books import connect
from tests.support.client import until
from tests.support.databases import on_postgres, on_sqlite
from tests.support.wires import CHAT


@asynccontextmanager
async def stopped(postgres, mode="fast"):
    await asyncio.to_thread(postgres.stop, mode)
    try:
        yield
    finally:
        await asyncio.to_thread(postgres.start)


async def recovers(haltwire, provider, ledger, run):
    """It serves again unaided, and the ledger comes to the provider's bill exactly."""
    await ready(haltwire)
    assert (await haltwire.call(CHAT, run)).status == 200
    await balanced(ledger)
    with connect(ledger) as db:
        charges = [call_of(row).charge for row in EVENTS.select(db, "WHERE kind = 'charge'")]
        assert queries.run(db, run).spent_nanos == provider.bill * 10**9
    assert sum(charge.outcome == "ok" for charge in charges) == len(provider.calls)
    assert "Traceback" not in haltwire.daemon.log


async def rides_out(outage, cause, haltwire, provider, ledger):
    """One call is in flight when the store fails, and ends while it is still down."""
    run = await haltwire.new_run()
    in_flight = await slow_call(haltwire, provider, run)
    async with outage:
        await refuses_for_its_store(haltwire, provider, run, cause)
        provider.released = True
        assert (await in_flight).status == 200
    await recovers(haltwire, provider, ledger, run)


@on_postgres
@pytest.mark.parametrize("mode", ["fast", "immediate"], ids=["clean", "crash"])
async def test_postgres_restarted_under_load_loses_no_charge(
    launch, provider, ledger, postgres, mode
):
    provider.script = Reply(output_tokens=5, delay_s=0.05, gap_s=0.01)
    haltwire = await launch()
    run = await haltwire.new_run(dollars=50)

    async with callers(haltwire, run) as statuses:
        await until(lambda: statuses[200] > 24)
        async with stopped(postgres, mode):
            await until(lambda: statuses[503])
        served = statuses[200]
        await until(lambda: statuses[200] > served + 24, PATIENCE_S)

    assert statuses.keys() == {200, 503}
    await recovers(haltwire, provider, ledger, run)


@on_postgres
async def test_a_restart_between_calls_goes_unnoticed(launch, postgres):
    haltwire = await launch()
    run = await haltwire.new_run()
    await haltwire.usage(run)

    async with stopped(postgres):
        pass

    assert (await haltwire.call(CHAT, run)).status == 200
    assert (await haltwire.usage(run))["loops"] == 1


@on_postgres
async def test_nothing_is_forwarded_while_postgres_is_stopped(launch, provider, ledger, postgres):
    await rides_out(stopped(postgres), "Connection refused", await launch(), provider, ledger)


@on_postgres
async def test_a_waiting_call_is_told_that_the_store_is_down(start, provider, postgres):
    haltwire = await start()
    run = await haltwire.new_run(dollars=0.011)
    in_flight = await slow_call(haltwire, provider, run)
    waiter = asyncio.create_task(haltwire.call(CHAT, run))
    await until(lambda: run in haltwire.governor.lines.ahead_of(10**9))

    try:
        async with stopped(postgres):
            await until(waiter.done)
    finally:
        provider.released = True

    assert (await waiter).code == "store_unavailable"
    assert (await in_flight).status == 200


@on_postgres
async def test_a_database_that_stops_answering_is_given_up_and_found_again(
    launch, provider, ledger, relay
):
    @asynccontextmanager
    async def silence():
        relay.fall_silent()
        yield
        relay.mend()

    haltwire = await launch(HALTWIRE_DATABASE_URL=relay.url)
    await rides_out(silence(), "has not answered", haltwire, provider, ledger)


@on_postgres
async def test_a_database_that_stops_answering_does_not_keep_a_daemon_from_exiting(
    launch, provider, relay
):
    haltwire = await launch(HALTWIRE_DATABASE_URL=relay.url)
    run = await haltwire.new_run()
    await haltwire.usage(run)
    relay.fall_silent()
    assert (await haltwire.request("GET", f"/v1/runs/{run}")).status == 503

    await asyncio.to_thread(haltwire.daemon.stop)

    assert haltwire.daemon.process.returncode == 0
    assert "Traceback" not in haltwire.daemon.log


@on_postgres
@pytest.mark.parametrize("statement", [HOLD, SETTLE], ids=["hold", "settle"])
async def test_a_commit_whose_answer_is_lost_counts_once(
    launch, provider, ledger, relay, statement
):
    haltwire = await launch(HALTWIRE_DATABASE_URL=relay.url)
    run = await haltwire.new_run()
    relay.lose_answer_to(statement)

    assert (await haltwire.call(CHAT, run)).status == 200

    assert relay.lost_answers == 1
    await recovers(haltwire, provider, ledger, run)
    assert (await haltwire.usage(run))["loops"] == 2


@on_postgres
@pytest.mark.parametrize(
    ("statement", "status", "outcome"),
    [(HOLD, 503, "unsent"), (SETTLE, 200, "ok")],
    ids=["hold", "settle"],
)
async def test_a_commit_left_in_doubt_is_put_right_when_the_store_is_back(
    launch, provider, ledger, relay, statement, status, outcome
):
    haltwire = await launch(HALTWIRE_DATABASE_URL=relay.url)
    run = await haltwire.new_run()
    relay.lose_answer_to(statement, then_refuse=True)

    assert (await haltwire.call(CHAT, run)).status == status
    relay.mend()

    assert relay.lost_answers == 1
    await recovers(haltwire, provider, ledger, run)
    assert sorted(entry["outcome"] for entry in await haltwire.ledger(run)) == ["ok", outcome]


@on_sqlite
async def test_nothing_is_forwarded_while_the_disk_is_full(launch, provider, ledger):
    haltwire = await launch()
    process = psutil.Process(haltwire.daemon.process.pid)

    @asynccontextmanager
    async def full_disk():
        soft, hard = process.rlimit(resource.RLIMIT_FSIZE)
        process.rlimit(resource.RLIMIT_FSIZE, (4096, hard))  # Room for the log, not for a page.
        yield
        process.rlimit(resource.RLIMIT_FSIZE, (soft, hard))

    await rides_out(full_disk(), "haltwire.db: disk I/O error", haltwire, provider, ledger)


async def test_nothing_is_forwarded_while_a_stranger_locks_the_database(
    launch, provider, ledger, data_dir
):
    url = ledger.get("HALTWIRE_DATABASE_URL")

    @asynccontextmanager
    async def locked():
        db = psycopg.connect(url) if url else sqlite3.connect(data_dir / "haltwire.db", timeout=30)
        with closing(db):
            lock = "LOCK haltwire.runs, haltwire.leases IN EXCLUSIVE MODE"
            db.execute(lock if url else "BEGIN IMMEDIATE")
            yield

    cause = "lock timeout" if url else "database is locked"
    await rides_out(locked(), cause, await launch(), provider, ledger)


@on_postgres
async def test_a_long_outage_goes_on_naming_its_cause(launch, provider, ledger, postgres):
    haltwire = await launch(HALTWIRE_MAX_CALLS="4")
    run = await haltwire.new_run()

    async with stopped(postgres):
        for _ in range(8):
            await refuses_for_its_store(haltwire, provider, run, "Connection refused")

    await recovers(haltwire, provider, ledger, run)
